/* Judging whether a launch's samples time what the output needed. doc/checks.md gives the reasons for the bounds. */
#ifndef KB_RUNNER_AUDIT_H
#define KB_RUNNER_AUDIT_H

#include "job/job.h"

/* The launch that makes the audit's trials after its samples. */
#define KB_AUDITED_LAUNCH 0

/* Draw the seed that no author could know, into the job's "audit". */
kb_status kb_audit_start(kb_job *job, kb_error *err);
const char *kb_audit_seed(const kb_job *job);

/* Enter the name of a check that has passed in the job's "audit". */
kb_status kb_audit_note(kb_job *job, const char *check, kb_error *err);

/* Judge the outputs folder's audit.json. Inputs that were overwritten are only warned of if the job `may_overwrite`. */
kb_status kb_audit_judge(kb_job *job, bool may_overwrite, kb_error *err);

/* Pass on how the comparison for the fresh seed ended, with its context. */
kb_status kb_audit_conclude(kb_job *job, kb_status rc, kb_error *err);

/* KB_ERUN if the samples of the launch that has just ended add up to more than it took. */
kb_status kb_audit_check_clock(kb_job *job, size_t launch, kb_error *err);

#endif
