/* Taking what would name this machine or its user out of text that will be published. */
#ifndef KB_SANDBOX_SCRUB_H
#define KB_SANDBOX_SCRUB_H

#include "sandbox/mounts.h"

/* The scratch, home and renamed folders, and the UUIDs of GPUs. This is safe for text that is parsed later. */
void kb_scrub_paths(kb_buf *text, const kb_sandbox *sandbox);

/* The user's and the host's names too, where they stand as words. */
void kb_scrub_prose(kb_buf *text, const kb_sandbox *sandbox);

bool kb_text_names_home(const kb_buf *text);

#endif
