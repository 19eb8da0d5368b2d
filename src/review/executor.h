/* Rerunning a collection's tasks on this machine. */
#ifndef KB_REVIEW_EXECUTOR_H
#define KB_REVIEW_EXECUTOR_H

#include "base/index.h"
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
	kb_index entered; /* the paths of the tasks that it has done */
} kb_executor;

/* Find out, compiling nothing, whether a member could run here. */
kb_status kb_executor_try(kb_refusal *out, kb_executor *executor, size_t member, kb_error *err);

/*
 * Build the first task's members, alternate their launches, and enter that task in the checkpoint in place of any
 * earlier one. Any of the other tasks whose cases those same launches report is entered too.
 */
kb_status kb_executor_run(kb_executor *executor, const kb_task *const *tasks, size_t count, kb_error *err);
bool kb_executor_has_entered(const kb_executor *executor, const kb_task *task);

void kb_executor_dispose(kb_executor *executor);

#endif
