/* The command line that puts bubblewrap around a program. */
#ifndef KB_SANDBOX_BUBBLEWRAP_H
#define KB_SANDBOX_BUBBLEWRAP_H

#include "sandbox/mounts.h"

/*
 * Add everything up to the program's own words. `folder` is where it starts, as it sees that. `own` is the host's
 * folder with its outputs, tmp and shm.
 */
void kb_bubblewrap_add(kb_list *argv, const kb_sandbox *self, const kb_list *environment, const char *folder,
                       const char *own);

/*
 * The words that start a program with no network, no variables and none of the user's files but the `readable` folders,
 * which end with NULL. `writable` may be empty.
 */
void kb_bubblewrap_confine(kb_list *argv, const char *bwrap, const char *const *readable, const char *writable);

#endif
