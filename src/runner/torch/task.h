/* What one process of the Python harness is asked to do, and the order in which a run asks. */
#ifndef KB_RUNNER_TORCH_TASK_H
#define KB_RUNNER_TORCH_TASK_H

#include "runner/execution.h"

typedef enum {
	KB_TASK_LOAD,       /* only import the candidate, for a build */
	KB_TASK_FIRST_CALL, /* one untimed call, where nothing is checked */
	KB_TASK_REFERENCE,  /* trials of eager Model, whatever the recipe times */
	KB_TASK_CHECK,      /* the same trials of what is timed */
	KB_TASK_LAUNCH
} kb_torch_task_kind;

/* What does not apply to its kind is 0. */
typedef struct {
	kb_torch_task_kind kind;
	int first_trial, end_trial;
	int launch;
} kb_torch_task;

#define KB_TASK_NAME_SIZE 40

/* For messages and its log. Returns `out`. */
char *kb_torch_task_name(char out[KB_TASK_NAME_SIZE], kb_torch_task task);

bool kb_torch_task_equal(kb_torch_task a, kb_torch_task b);

/* Move on to the task that follows if all goes well. False after the last. */
bool kb_torch_task_advance(kb_torch_task *task, int64_t launches);

/* Start its process in a slot of the sandbox. It imports PyTorch, and then waits to be told what to do. */
kb_status kb_torch_task_start(kb_process *out, kb_execution *run, kb_torch_task task, int slot, kb_error *err);

/* kb_step_finish for that process. */
kb_status kb_torch_task_finish(kb_execution *run, kb_torch_task task, int slot, kb_process *process, kb_status rc,
                               kb_error *err);

#endif
