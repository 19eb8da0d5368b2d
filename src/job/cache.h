/*
 * The last build of one command, for the next case to start from. It is taken before any launch, serves only the
 * same sources, build recipe and toolchain, and is gone when the command ends.
 */
#ifndef KB_JOB_CACHE_H
#define KB_JOB_CACHE_H

#include "runner/execution.h"

/* Starts as {0}. */
typedef struct {
	char folder[PATH_MAX]; /* also holds each job's scratch folder, so that a build's own paths stay true */
	char key[KB_ID_SIZE];  /* empty if it holds nothing */
	kb_list code;          /* the paths of the machine code */
	kb_fileset logs;
	kb_buf commands;
	double seconds;
	kb_run_status status;
	kb_error failure; /* unless it passed */
} kb_cache;

kb_status kb_cache_open(kb_cache *out, kb_error *err);
void kb_cache_dispose(kb_cache *cache);

/* The digest of everything that a staged run's build can depend on. */
kb_status kb_cache_key(char out[KB_ID_SIZE], const kb_execution *run, kb_error *err);

/* Keep the build that has just ended with `rc`, which is KB_OK or KB_ERUN, and pass that on. */
kb_status kb_cache_store(kb_cache *cache, const kb_execution *run, const char *key, kb_status rc, kb_error *err);

/* Make the run as it would be after that build, and return what the build did. */
kb_status kb_cache_restore(kb_execution *run, const kb_cache *cache, kb_error *err);

#endif
