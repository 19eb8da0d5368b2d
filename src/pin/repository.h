/* Opening the git checkout that holds a spec. */
#ifndef KB_PIN_REPOSITORY_H
#define KB_PIN_REPOSITORY_H

#include "base/file.h"

#include <git2.h>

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
void kb_repository_dispose(kb_repository *repository);

/* The remote's address without user, password or query. Empty if there is none, or only a local path. */
void kb_repository_url(kb_buf *out, const kb_repository *repository);

/* The names and addresses of the user and of HEAD's author. */
void kb_repository_people(kb_list *out, const kb_repository *repository);

void kb_error_from_git(kb_error *err, const char *what);
#define kb_fail_git(err, what) (kb_error_from_git(err, what), KB_EINPUT)

#endif
