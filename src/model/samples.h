/* Raw timings, launch by launch, and samples.json. */
#ifndef KB_MODEL_SAMPLES_H
#define KB_MODEL_SAMPLES_H

#include "base/json.h"

#define KB_SAMPLES_MAX 2000000

/* Starts as {0}. Every finished launch has at least one sample. */
typedef struct {
	uint64_t *ns;
	size_t count, capacity;
	size_t *ends; /* launch i is ns[ends[i - 1]] up to ns[ends[i]] */
	size_t launches, ends_capacity;
} kb_samples;

kb_status kb_samples_add(kb_samples *samples, uint64_t ns, kb_error *err);
kb_status kb_samples_end_launch(kb_samples *samples, kb_error *err);
const uint64_t *kb_samples_launch(size_t *count, const kb_samples *samples, size_t launch);

/* Faults are KB_EINPUT. */
kb_status kb_samples_read(kb_samples *out, const json_t *document, kb_error *err);
void kb_samples_write(kb_buf *out, const kb_samples *samples);
void kb_samples_dispose(kb_samples *samples);

#endif
