/* A program of the user's own that may need their terminal, as ssh-keygen does to ask for a passphrase. */
#ifndef KB_PROCESS_ATTENDED_H
#define KB_PROCESS_ATTENDED_H

#include "kbundle.h"

/* Run it with this process's environment and streams, and wait. Never for a bundle's code. KB_ETOOL unless it succeeds.
 */
kb_status kb_process_attend(char *const *argv, kb_error *err);

#endif
