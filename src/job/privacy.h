/* Keeping a reviewer's keys and bundles from the code, and their identity out of an attestation. */
#ifndef KB_JOB_PRIVACY_H
#define KB_JOB_PRIVACY_H

#include "job/job.h"

/* Cover the options' private files, and the bundles beside those and in the output folder. */
void kb_privacy_hide(kb_job *job);

/* Replace an artifact with a scrubbed copy. It is left out if it is too large to search, or needs that and is no text.
 */
kb_status kb_privacy_scrub_artifact(kb_job *job, const char *path, kb_error *err);

/* Take what else tells of the reviewer out of a rerun that has been executed, before it is described. */
kb_status kb_privacy_withhold(kb_job *job, kb_error *err);

#endif
