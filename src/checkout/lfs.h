/* Finding the real file that a Git LFS pointer stands for. */
#ifndef KB_CHECKOUT_LFS_H
#define KB_CHECKOUT_LFS_H

#include "proof/pointer.h"

#include <git2.h>

/* Add the file at `relative` below `folder` to an empty set, and say whether it is the one pointed to. */
bool kb_pointer_try(kb_fileset *found, const kb_pointer *pointer, const char *folder, const char *relative);

/* The same with the repository's own store of objects. KB_EINPUT, naming `path`, if it lacks the file. */
kb_status kb_pointer_fetch(kb_fileset *found, const kb_pointer *pointer, git_repository *git, const char *path,
                           kb_error *err);

#endif
