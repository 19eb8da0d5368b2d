/* The first step of a job, which needs no GPU. */
#ifndef KB_JOB_BUILD_H
#define KB_JOB_BUILD_H

#include "job/cache.h"

typedef struct {
	double seconds;
	bool was_cached; /* then those were spent earlier */
} kb_build_time;

/* Record the toolchain, make the recipe's build steps and the runner's, and keep the machine code. `cache` may be NULL.
 */
kb_status kb_build(kb_build_time *out, kb_execution *run, kb_cache *cache, kb_error *err);

#endif
