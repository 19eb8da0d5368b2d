/* Many cases in one command: what they share, and going on past one that fails. */
#ifndef KB_REVIEW_BATCH_H
#define KB_REVIEW_BATCH_H

#include "base/index.h"
#include "device/calibrate.h"
#include "job/cache.h"
#include "job/outlet.h"

/* Starts with `given` and `total`. */
typedef struct {
	const kb_options *given;
	size_t total, done;
	kb_options options; /* for the cases: as given, but each warning is passed on once */
	kb_cache cache;
	kb_reading reading;
	kb_index warned;
} kb_batch;

kb_status kb_batch_open(kb_batch *batch, kb_error *err);

/* Report that the case with this name is next. */
void kb_batch_announce(const kb_batch *batch, const char *name);

/* Count a case that ended with `rc`, and send an error to the outlet. Fails only when the work is cancelled. */
kb_status kb_batch_count(kb_batch *batch, kb_outlet *outlet, kb_status rc, kb_error *err);

void kb_batch_dispose(kb_batch *batch);

#endif
