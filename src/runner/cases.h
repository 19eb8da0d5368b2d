/* A program that reports several cases. Each has its own samples, and becomes its own bundle. */
#ifndef KB_RUNNER_CASES_H
#define KB_RUNNER_CASES_H

#include "base/json.h"
#include "formats/program.h"
#include "job/job.h"

/* Add a launch to the job's cases, which the first launch names. KB_EINPUT if it has none. */
kb_status kb_cases_add_launch(kb_job *job, const kb_program_cases *launch, kb_error *err);

/* Give a job that has run its launches the samples, or else the failure, of the case with this name. */
kb_status kb_cases_take(kb_job *job, const char *name, kb_error *err);

/* Make the job's plan that of one of its cases. `names` is the set of bundle names so far. */
kb_status kb_cases_plan(kb_job *job, const json_t *plan, const kb_program_case *chosen, json_t *names, kb_error *err);

#endif
