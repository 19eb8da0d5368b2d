/* Verifying files that are about to be signed, so that nothing is written that would not verify. */
#ifndef KB_VERIFY_VERIFY_H
#define KB_VERIFY_VERIFY_H

#include "archive/fileset.h"

/* Make the checks that follow the signature's. `out` starts as {0}, has no files, and is disposed of either way. */
kb_status kb_payload_check(kb_bundle *out, const kb_fileset *files, kb_error *err);

#endif
