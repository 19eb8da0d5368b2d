/* What one launch of a benchmark program printed or wrote: reading its times, and keeping it for the bundle. */
#ifndef KB_RUNNER_COMMAND_OUTPUT_H
#define KB_RUNNER_COMMAND_OUTPUT_H

#include "runner/execution.h"

/* Starts as {0}. */
typedef struct {
	kb_exit ending;
	char path[PATH_MAX]; /* of the recipe's output file below the sandbox's root; empty if it has none */
	kb_buf file;
} kb_launch_output;

/* Before the launch. What an earlier launch or the sources left in the output file is not this launch's result. */
kb_status kb_launch_output_clear(kb_launch_output *out, const kb_execution *run, kb_error *err);

/* After it. KB_EINPUT if the program did not write the file. */
kb_status kb_launch_output_load(kb_launch_output *output, const kb_execution *run, kb_error *err);

/* Add its samples to the run, or to the run's cases. KB_EINPUT if they cannot be read. */
kb_status kb_launch_output_read(kb_execution *run, kb_launch_output *output, int launch, kb_error *err);

/* Put it among the logs, under the launch's `name`. */
kb_status kb_launch_output_keep(kb_execution *run, const kb_launch_output *output, const char *name, kb_error *err);

void kb_launch_output_dispose(kb_launch_output *output);

#endif
