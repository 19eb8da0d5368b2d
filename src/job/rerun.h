/* The steps of kb_rerun, so that the launches of several can alternate. A job starts with `options` and `stored`. */
#ifndef KB_JOB_RERUN_H
#define KB_JOB_RERUN_H

#include "base/json.h"
#include "job/job.h"

bool kb_bundle_is_runnable(const kb_bundle *bundle);

/* Those of the options, which may be only what a rerun can change. */
kb_status kb_rerun_settings(json_t **out, const kb_options *options, kb_error *err);

/* Choose the device, and compile nothing. `*blocked` stays NULL if the run may go ahead. */
kb_status kb_rerun_admit(kb_comparison **blocked, kb_job *job, const kb_bundle *bundle, kb_error *err);

/* Before and after the calls of kb_job_launch. The caller frees `*out` even on failure. */
kb_status kb_rerun_begin(kb_job *job, const kb_bundle *bundle, const json_t *settings, kb_error *err);
kb_status kb_rerun_end(kb_comparison **out, kb_job *job, const kb_bundle *bundle, kb_error *err);

#endif
