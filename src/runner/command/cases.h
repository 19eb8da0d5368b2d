/* A program that reports several cases. Each has its own samples, and becomes its own bundle. */
#ifndef KB_RUNNER_COMMAND_CASES_H
#define KB_RUNNER_COMMAND_CASES_H

#include "runner/execution.h"

/* Add a launch to the run's cases, which the first launch names. KB_EINPUT if it has none. */
kb_status kb_cases_add_launch(kb_execution *run, const kb_program_cases *launch, kb_error *err);

/* The workload's "flops" and "bytes" may use the axes that the program reports. KB_EINPUT if they fit none of its
 * cases. */
kb_status kb_cases_check_work(const kb_execution *run, kb_error *err);

/* After the launches, give the result the samples, or else the failure, of the case that its plan names. */
kb_status kb_cases_select(kb_execution *run, kb_error *err);

#endif
