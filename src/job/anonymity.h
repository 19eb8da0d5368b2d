/* What --anonymous does besides leaving out the proof. */
#ifndef KB_JOB_ANONYMITY_H
#define KB_JOB_ANONYMITY_H

#include "base/json.h"
#include "job/job.h"

/* Take "authors" out of the spec at `source`, a bundle path, in the job's bag. */
kb_status kb_anonymity_strip_spec(const kb_job *job, const char *source, kb_error *err);

/* Warn of each file that still holds one of the job's identities, or one of these authors. */
kb_status kb_anonymity_warn(const kb_job *job, const json_t *authors, kb_error *err);

#endif
