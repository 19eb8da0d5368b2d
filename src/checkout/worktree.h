/* What a working tree says of one file, without the index, which libgit2 cannot read in every checkout. */
#ifndef KB_CHECKOUT_WORKTREE_H
#define KB_CHECKOUT_WORKTREE_H

#include "kbundle.h"

#include <git2.h>

/* Paths start at the top of `git`'s own working tree. */

/* Whether files may be missing because they are outside a sparse checkout. */
bool kb_worktree_is_sparse(git_repository *git);

/* Whether the regular file is this blob, as it is or as git add would store it. */
bool kb_worktree_has_blob(git_repository *git, const char *path, const git_oid *id);

bool kb_worktree_ignores(git_repository *git, const char *path);
bool kb_worktree_uses_lfs(git_repository *git, const char *path);

#endif
