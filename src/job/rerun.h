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

/* Before and after the calls of kb_job_launch. `*ended` is for kb_rerun_judge, and owns nothing. */
kb_status kb_rerun_begin(kb_job *job, const kb_bundle *bundle, const kb_settings *settings, kb_error *err);
kb_status kb_rerun_end(kb_result *ended, kb_job *job, bool is_attested, kb_error *err);

/*
 * Compare it with the bundle that it began with, or with any other of that one's program key. If the destination has a
 * key, an attestation is written. The caller frees `*out` even on failure.
 */
kb_status kb_rerun_judge(kb_comparison **out, kb_job *job, const kb_result *ended, const kb_bundle *bundle,
                         kb_destination destination, kb_error *err);

/* It is the same for the cases that one launch of a program reports. It is empty for a bundle that is no such case. */
kb_status kb_rerun_program_key(char out[KB_ID_SIZE], const kb_bundle *bundle, kb_error *err);

#endif
