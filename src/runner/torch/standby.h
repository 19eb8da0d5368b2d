/*
 * Getting the Python harness's processes ready side by side, and running them one at a time.
 *
 * A process imports PyTorch and waits. A launch may then be told to load: to do all that needs neither the GPU nor a
 * candidate's code. A process that waits is stopped, and has no CUDA context. Nothing that goes wrong before its turn
 * counts against the case: it is discarded, and another does the same task from the start, alone.
 */
#ifndef KB_RUNNER_TORCH_STANDBY_H
#define KB_RUNNER_TORCH_STANDBY_H

#include "runner/torch/task.h"

typedef struct kb_standby kb_standby;

/* NULL if memory ran out. */
kb_standby *kb_standby_new(kb_execution *run);

/* Unless this task's process is ready, get it ready with those of the tasks that follow. All are stopped on return. */
kb_status kb_standby_ready(kb_standby *self, kb_torch_task task, kb_error *err);

/* Give the task its turn, in a new process if none is ready, and judge it as kb_step_run would. */
kb_status kb_standby_run(kb_standby *self, kb_torch_task task, kb_error *err);

/* Learn from a process that has run the problem: the memory that it took, and whether others may load at once. */
void kb_standby_learn(kb_standby *self, double peak_bytes, bool loads_alone);

/* Kill those that still wait. Accepts NULL. */
void kb_standby_free(kb_standby *self);

#endif
