/* One process of the Python harness: its report, or its failure. */
#ifndef KB_RUNNER_TORCH_REPORT_H
#define KB_RUNNER_TORCH_REPORT_H

#include "base/json.h"
#include "job/job.h"
#include "runner/torch/task.h"

/* Run the harness. The caller releases `*report` either way. */
kb_status kb_torch_run(json_t **report, kb_job *job, kb_torch_task task, kb_error *err);

#endif
