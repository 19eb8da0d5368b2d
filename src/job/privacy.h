/* Keeping a reviewer's identity out of an attestation. */
#ifndef KB_JOB_PRIVACY_H
#define KB_JOB_PRIVACY_H

#include "base/error.h"
#include "model/result.h"
#include "runner/workspace.h"

/* Replace an artifact with a scrubbed copy. It is left out if it is too large to search, or is binary and names them.
 */
kb_status kb_privacy_scrub_artifact(kb_workspace *space, const char *path, kb_listener listener, kb_error *err);

/* Take what else tells of the reviewer out of a rerun's result, before its record is made. */
void kb_privacy_withhold(kb_result *result);

#endif
