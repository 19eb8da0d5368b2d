/*
 * The last build of one command, for the next case to start from. It is taken before any launch, serves only the
 * same sources, build recipe and toolchain, and is gone when the command ends.
 */
#ifndef KB_JOB_CACHE_H
#define KB_JOB_CACHE_H

#include "archive/fileset.h"
#include "base/buf.h"
#include "base/json.h"
#include "job/job.h"

#include <limits.h>

/* Starts as {0}. */
struct kb_cache {
	char folder[PATH_MAX]; /* also holds each job's scratch folder, so that a build's own paths stay true */
	char key[KB_ID_SIZE];  /* empty if it holds nothing */
	json_t *code;
	kb_fileset logs;
	kb_buf commands;
	double seconds;
	const char *status;
	kb_error failure; /* unless the status is "passed" */
};

kb_status kb_cache_open(kb_cache *out, kb_error *err);
void kb_cache_dispose(kb_cache *cache);

/* The digest of everything that a staged job's build can depend on. */
kb_status kb_cache_key(char out[KB_ID_SIZE], const kb_job *job, kb_error *err);

/* Keep the build that has just ended with `rc`, which is KB_OK or KB_ERUN, and pass that on. */
kb_status kb_cache_store(kb_job *job, const char *key, kb_status rc, kb_error *err);

/* Make the job as it would be after that build, and return what the build did. */
kb_status kb_cache_restore(kb_job *job, kb_error *err);

#endif
