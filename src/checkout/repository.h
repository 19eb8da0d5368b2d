/* Opening the git checkout that holds a spec, or a clone that the user names. */
#ifndef KB_CHECKOUT_REPOSITORY_H
#define KB_CHECKOUT_REPOSITORY_H

#include "model/pin.h"

#include <git2.h>
#include <limits.h>

/* Starts as {0}. */
typedef struct {
	bool started;
	git_repository *git;   /* NULL if there is no repository */
	git_commit *head;      /* NULL if there is no commit either */
	char top[PATH_MAX];    /* the working tree, with no link in its path */
	char folder[PATH_MAX]; /* the folder that was asked for, below `top`; "" for `top` itself */
} kb_repository;

/* Unless `lenient` is set, it is an error if there is no repository or no commit. */
kb_status kb_repository_open(kb_repository *out, const char *folder, bool lenient, kb_error *err);
/* Take `folder` as one that is in no repository, whether it is or not. */
kb_status kb_repository_none(kb_repository *out, const char *folder, kb_error *err);
/* Open a clone to read its commits. It may be bare, and `head` may be NULL. Errors name the folder. */
kb_status kb_clone_open(kb_repository *out, const char *folder, kb_error *err);
void kb_repository_dispose(kb_repository *repository);

/*
 * A pin with no files yet. With a `commit` it has the remote's address too, without user, password or query,
 * unless that is a local path.
 */
kb_pin kb_repository_pin(const kb_repository *repository, const git_commit *commit, const char *name, kb_arena *arena);

/* Append an object's body. */
kb_status kb_git_object_read(kb_buf *out, git_repository *git, const git_oid *id, kb_error *err);

/* Whether HEAD, which must exist, is on a remote branch as last fetched. */
bool kb_repository_is_pushed(const kb_repository *repository);

/* What would tell whose it is: the names and addresses of the user and of HEAD's author, HEAD's id and the remote. */
void kb_repository_identities(kb_list *out, const kb_repository *repository);

void kb_error_from_git(kb_error *err, const char *what);
#define kb_fail_git(err, what) (kb_error_from_git(err, what), KB_EINPUT)

#endif
