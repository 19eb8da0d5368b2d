/* One process of the Python harness: its request, and its report or failure. */
#ifndef KB_RUN_TORCH_PROCESS_H
#define KB_RUN_TORCH_PROCESS_H

#include "run/job.h"

typedef struct {
	const char *name;
	bool is_reference;          /* eager Model, whatever the recipe times */
	int first_trial, end_trial; /* equal for a timed launch */
	int launch;
} kb_torch_task;

/* Run the harness. The caller releases `*report` either way. */
kb_status kb_torch_run(json_t **report, kb_job *job, const kb_torch_task *task, kb_error *err);

#endif
