/* Many cases in one command: what they share, and going on past one that fails. */
#ifndef KB_REVIEW_BATCH_H
#define KB_REVIEW_BATCH_H

#include "base/json.h"
#include "device/calibrate.h"
#include "job/cache.h"
#include "job/run.h"

/* Starts with `given` and `total`. */
typedef struct {
	const kb_options *given;
	size_t total, done;
	kb_options options; /* for the cases: as given, but each warning is passed on once */
	kb_cache cache;
	kb_reading reading;
	json_t *warned;
} kb_batch;

kb_status kb_batch_open(kb_batch *batch, kb_error *err);

/* Report that the case with this name is next. */
void kb_batch_announce(const kb_batch *batch, const char *name);

/* Count a case that ended with `rc`, and send an error to the outlet. Fails only when the work is cancelled. */
kb_status kb_batch_count(kb_batch *batch, kb_outlet *outlet, kb_status rc, kb_error *err);

void kb_batch_dispose(kb_batch *batch);

/* The two kinds: a spec with a matrix, and a folder of generated candidates. */
kb_status kb_run_matrix(kb_outlet *outlet, const kb_case *whole, const kb_options *options, kb_error *err);
kb_status kb_run_candidates(kb_outlet *outlet, const char *path, json_t *settings, const kb_options *options,
                            kb_error *err);

#endif
