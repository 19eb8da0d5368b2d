/* Rerunning a collection's tasks on this machine. */
#ifndef KB_REVIEW_EXECUTOR_H
#define KB_REVIEW_EXECUTOR_H

#include "device/calibrate.h"
#include "job/cache.h"
#include "review/checkpoint.h"

/* Starts with the first five. */
typedef struct {
	const kb_bundle *collection;
	kb_job_options options;
	const char *compression;
	const kb_settings *settings;
	const kb_checkpoint *checkpoint;
	kb_probe probe;
	kb_reading reading;
	kb_cache *caches; /* one for each place in a task, which mostly has the same implementation from task to task */
	size_t cache_count;
} kb_executor;

/* Find out, compiling nothing, whether a member could run here. */
kb_status kb_executor_try(kb_refusal *out, kb_executor *executor, size_t member, kb_error *err);

/* Build the task's members, alternate their launches, and enter the task in the checkpoint in place of any earlier one.
 */
kb_status kb_executor_run(kb_executor *executor, const kb_task *task, kb_error *err);

void kb_executor_dispose(kb_executor *executor);

#endif
