/* Finding the bundle that an interrupted run has made already. */
#ifndef KB_RUN_RESUME_H
#define KB_RUN_RESUME_H

#include "run/job.h"

/*
 * Look where the staged job would write, for a bundle of its sources, plan and device that ran with this
 * version of PyTorch. `out` stays empty if there is none. KB_ERUN if that bundle holds a failure.
 */
kb_status kb_resume_find(kb_written *out, const kb_job *job, const char *pytorch, kb_error *err);

#endif
