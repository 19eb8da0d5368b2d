/* Filling a job from a bundle, for rerun and rebuild. */
#ifndef KB_JOB_REPLAY_H
#define KB_JOB_REPLAY_H

#include "job/job.h"
#include "spec/settings.h"

/* KB_EUNVOUCHED unless the bundle's code may be executed. */
kb_status kb_replay_check_vouched(const kb_bundle *bundle, kb_error *err);

/* Give a run the bundle's plan. */
void kb_replay_follow(kb_execution *run, const kb_bundle *bundle);

/* Open a job that has its device, give it the bundle's plan, and stage the sources. No stored code comes along. */
kb_status kb_replay_open(kb_job *job, const kb_bundle *bundle, const kb_settings *settings, kb_error *err);

#endif
