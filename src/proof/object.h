/* The commit and tree objects of a bundle. Faults are KB_ECLAIM. */
#ifndef KB_PROOF_OBJECT_H
#define KB_PROOF_OBJECT_H

#include "archive/fileset.h"

enum {
	KB_MODE_TREE = 040000,
	KB_MODE_FILE = 0100644,
	KB_MODE_EXECUTABLE = 0100755,
	KB_MODE_LINK = 0120000,
	KB_MODE_SUBMODULE = 0160000,
};

typedef struct {
	unsigned mode;
	char id[KB_SHA1_HEX + 1];
} kb_tree_entry;

/* Starts as {0}, and borrows the fileset. */
typedef struct {
	struct kb_object *objects; /* sorted by id */
	size_t count;
} kb_objects;

/* Hash and parse every file under data/git/. */
kb_status kb_objects_load(kb_objects *out, const kb_fileset *files, kb_error *err);
/* The id of a commit's top tree. */
kb_status kb_objects_root(char tree[KB_SHA1_HEX + 1], const kb_objects *objects, const char *commit, kb_error *err);
/* Follow `path` from a commit, through submodules too. */
kb_status kb_objects_resolve(kb_tree_entry *out, const kb_objects *objects, const char *commit, const char *path,
                             kb_error *err);
void kb_objects_dispose(kb_objects *objects);

#endif
