/* Rerunning a collection's parts on this machine. */
#ifndef KB_REVIEW_EXECUTOR_H
#define KB_REVIEW_EXECUTOR_H

#include "base/json.h"
#include "device/calibrate.h"
#include "device/probe.h"
#include "job/cache.h"
#include "review/checkpoint.h"
#include "review/schedule.h"

/* Starts with the first four. */
typedef struct {
	const kb_bundle *collection;
	const kb_options *options;
	const json_t *settings;
	const kb_checkpoint *checkpoint;
	kb_probe probe;
	kb_reading reading;
	kb_cache *caches; /* one for each place in a part, which mostly has the same implementation from part to part */
	size_t cache_count;
} kb_executor;

/* Find out, compiling nothing, whether a member could run here. */
kb_status kb_executor_try(kb_refusal *out, kb_executor *executor, size_t member, kb_error *err);

/* Build the part's members, alternate their launches, and enter the part in the checkpoint in place of any earlier one.
 */
kb_status kb_executor_run(kb_executor *executor, const kb_task *part, kb_error *err);

void kb_executor_dispose(kb_executor *executor);

#endif
