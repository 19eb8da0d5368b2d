/* The kernel of one launch with its tensors, shared by the harness's parts. Each ends the process on any fault. */
#ifndef KB_HARNESS_LAUNCH_H
#define KB_HARNESS_LAUNCH_H

#include "backend.h"
#include "kbundle_kernel.h"

#include <stdio.h>

enum { ITEMS_MAX = 64 };

/*
 * What the inputs hold is known by a number. STORED follows from the bundle's seed. All others are windows into a pool
 * that follows from the fresh seed: FRESH is the one at its start, and each higher number has an offset of its own.
 */
enum { STORED = -1, FRESH = 0 };

typedef int (*entry_point)(kb_call *call);

typedef struct {
	const char *input_folder, *output_folder, *name;
	entry_point function;
	kb_call call; /* the kernel may change this one */
	kb_tensor inputs[ITEMS_MAX], outputs[ITEMS_MAX];
	int input_count, output_count;
	int64_t number, method, warmup, samples;
	uint64_t fresh_seed;
	void *pristine[ITEMS_MAX]; /* a copy of each input that the kernel may overwrite */
	bool fixed[ITEMS_MAX];     /* the input never gets other content */
} launch;

static inline size_t size_of(const kb_tensor *tensor)
{
	return (size_t)tensor->count * kb_dtype_size(tensor->dtype);
}

/* files.c */

FILE *open_file(const char *folder, const char *name, const char *ending, const char *mode);
void close_file(FILE *file, const char *name);
/* Where an input's next content goes, so that restoring it does not undo that. */
void *content_place(const launch *self, int index);
/* The bytes of a pool that come before this content. A window wraps around at the pool's end. */
size_t window_start(const launch *self, int index, int64_t content, size_t pool_size);
void *load_pool(size_t *size, const launch *self, int index);
void load_inputs(const launch *self, int64_t content);
bool input_is_intact(const launch *self, int index);
/* As NAME.CONTENT, from where they are, or from `copies` unless that is NULL. */
void save_outputs(const launch *self, int64_t content, void *const *copies);

/* calls.c */

void poison_outputs(const launch *self, bool is_reference);
void call_untimed(launch *self, entry_point function, const char *name);
uint64_t call_timed_ns(launch *self);
/* Between backend_fence_begin and its end. */
uint64_t call_fenced_ns(uint64_t *tail_ns, launch *self);

/* audit.c */

/* The first half needs the stored content in the inputs, as the kernel has left it. */
FILE *audit_begin(const launch *self);
void audit_end(FILE *report, launch *self);

#endif
