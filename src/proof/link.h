/* Where a symbolic link of a repository leads. */
#ifndef KB_PROOF_LINK_H
#define KB_PROOF_LINK_H

#include "kbundle.h"

#include <limits.h>

#define KB_LINKS_MAX 16 /* on the way to one file */

/*
 * The path, from the repository's top, of `rest` behind the link at `path`; `rest` may be NULL. False if the
 * target leaves the repository, or has ".." after a name, which might be a link itself.
 */
bool kb_link_follow(char out[PATH_MAX], const char *path, const char *target, const char *rest);

#endif
