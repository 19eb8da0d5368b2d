/* Reading a commit's files from a repository, whatever its working tree holds. Faults are KB_EINPUT. */
#ifndef KB_CHECKOUT_COMMIT_H
#define KB_CHECKOUT_COMMIT_H

#include "archive/fileset.h"

#include <git2.h>

bool kb_commit_has(const git_commit *commit, const char *path); /* `commit` may be NULL */

/* The names in a folder of the commit, of which there are none if it lacks the folder. "" is the top. */
kb_status kb_commit_list(kb_list *names, const git_commit *commit, const char *folder, kb_error *err);

/* Add the paths of the licence files that lie in `folder`, or failing that at the top. */
kb_status kb_commit_licences(kb_list *paths, const git_commit *commit, const char *folder, kb_error *err);

/* Starts as {0}. */
typedef struct {
	kb_buf data;
	bool executable;
} kb_blob;

/*
 * Read a regular file, through submodules too; KB_ECLAIM if the commit has none there. Unless `proof` is NULL,
 * the commits and trees on the way are added to it at their bundle paths; if it is, links are followed too.
 */
kb_status kb_commit_read(kb_blob *out, kb_fileset *proof, const git_commit *commit, const char *path, kb_error *err);

/*
 * Go back from `start` to the commit that gave `path` the content, or the absence, that it has there. This
 * follows a file that was moved unchanged, and updates `path` for that. The caller frees `*out`.
 */
kb_status kb_commit_find_writer(git_commit **out, char path[PATH_MAX], const git_commit *start, kb_error *err);

#endif
