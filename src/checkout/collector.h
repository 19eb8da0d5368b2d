/* Putting one repository's sources and their proof into a bag, and entering them in its pin. */
#ifndef KB_CHECKOUT_COLLECTOR_H
#define KB_CHECKOUT_COLLECTOR_H

#include "archive/fileset.h"
#include "base/buf.h"
#include "base/json.h"
#include "checkout/lfs.h"

#include <git2.h>

typedef struct {
	const kb_options *options;
	const char *bag;
	json_t *pin, *executable;
	size_t proven; /* so far; a tree or a link belongs to the proof if this rose below it */
} kb_collector;

/* A source is `bytes`, or else the one file of `file`, or else, by reference, just the file of `pointer`. */
typedef struct {
	const char *path;
	const kb_buf *bytes;
	kb_fileset *file;
	const kb_pointer *pointer; /* not NULL for a file in Git LFS */
	bool executable, proven;
} kb_source_file;

kb_status kb_collect_source(kb_collector *collector, const kb_source_file *source, kb_error *err);
kb_status kb_collect_object(kb_collector *collector, git_repository *git, const git_oid *id, kb_error *err);
kb_status kb_collect_link(kb_collector *collector, const char *path, const char *target, kb_error *err);

#endif
