/* Rerunning a collection's parts on this machine. */
#ifndef KB_REVIEW_EXECUTOR_H
#define KB_REVIEW_EXECUTOR_H

#include "job/cache.h"
#include "review/checkpoint.h"

/* Starts with the first four. */
typedef struct {
	const kb_bundle *collection;
	const kb_options *options;
	const json_t *settings;
	const kb_ledger *ledger;
	kb_probe probe;
	kb_reading reading;
	kb_cache *caches; /* one for each place in a part, which mostly has the same implementation from part to part */
	size_t cache_count;
} kb_bench;

/* Find out, compiling nothing, whether a member could run here. */
kb_status kb_bench_try(kb_refusal *out, kb_bench *bench, size_t member, kb_error *err);

/* Build the part's members, alternate their launches, and enter the part in the ledger in place of any earlier one. */
kb_status kb_bench_run(kb_bench *bench, const kb_part *part, kb_error *err);

void kb_bench_dispose(kb_bench *bench);

#endif
