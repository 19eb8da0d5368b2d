/* The steps of kb_rerun, so that the launches of several can alternate. */
#ifndef KB_JOB_RERUN_H
#define KB_JOB_RERUN_H

#include "job/job.h"
#include "pack/payload.h"
#include "spec/settings.h"

bool kb_bundle_is_runnable(const kb_bundle *bundle);

/* kb_settings_read, but only of what a rerun may change. */
kb_status kb_rerun_settings(kb_settings *out, const char *protocol, const char *const *pairs, kb_error *err);

/* Choose the device, and compile nothing. `*blocked` stays NULL if the run may go ahead. */
kb_status kb_rerun_admit(kb_comparison **blocked, kb_job *job, const kb_bundle *bundle, const kb_settings *settings,
                         kb_error *err);

/*
 * Before and after the calls of kb_job_launch. If the destination has a key, an attestation is written. The caller
 * frees
 * `*out` even on failure.
 */
kb_status kb_rerun_begin(kb_job *job, const kb_bundle *bundle, const kb_settings *settings, kb_error *err);
kb_status kb_rerun_end(kb_comparison **out, kb_job *job, const kb_bundle *bundle, kb_destination destination,
                       kb_error *err);

#endif
