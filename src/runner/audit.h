/*
 * The audit asks whether a launch's samples time all the work that the output needed. The harness only reports, and
 * this judges. doc/checks.md gives the reasons for the bounds.
 */
#ifndef KB_RUNNER_AUDIT_H
#define KB_RUNNER_AUDIT_H

#include "runner/execution.h"

/* The launch that makes the audit's trials after its samples. */
#define KB_AUDITED_LAUNCH 0

/* Draw the result's fresh seed, which no author could know. */
kb_status kb_audit_start(kb_result *result, kb_error *err);

/*
 * Judge the outputs folder's audit.json. `how_to_declare` tells an author how to say that inputs are overwritten. If it
 * is NULL they may be, with a warning.
 */
kb_status kb_audit_judge(kb_execution *run, const char *how_to_declare, kb_error *err);

/* Pass on how the comparison for the fresh seed ended, with its context. */
kb_status kb_audit_conclude(kb_result *result, kb_status rc, kb_error *err);

/* Enter a check that has passed in the result. Returns KB_OK. */
kb_status kb_audit_pass(kb_result *result, const char *check);

/* KB_ERUN if the samples of the launch that has just ended add up to more than it took. */
kb_status kb_audit_check_clock(kb_execution *run, size_t launch, kb_error *err);

#endif
