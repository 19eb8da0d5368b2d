/* Finding the bundles that an interrupted run has made already. */
#ifndef KB_JOB_RESUME_H
#define KB_JOB_RESUME_H

#include "job/job.h"
#include "job/run.h"

/*
 * Give a staged job's plan its "resumeKey", and look where the job would write for all the bundles of that key and
 * device. If they are there they go to the outlet, and `*found` is set.
 */
kb_status kb_resume(bool *found, kb_outlet *outlet, kb_job *job, kb_error *err);

#endif
