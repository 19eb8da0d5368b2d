/* One process of the Python harness: its report, or its failure. */
#ifndef KB_JOB_TORCH_PROCESS_H
#define KB_JOB_TORCH_PROCESS_H

#include "job/torch_task.h"

/* Run the harness. The caller releases `*report` either way. */
kb_status kb_torch_run(json_t **report, kb_job *job, kb_torch_task task, kb_error *err);

#endif
