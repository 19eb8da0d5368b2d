/* The kernel of one launch with its tensors, shared by the harness's parts. Each ends the process on any fault. */
#ifndef KB_HARNESS_LAUNCH_H
#define KB_HARNESS_LAUNCH_H

#include "backend.h"
#include "kbundle_kernel.h"

#include <stdio.h>

enum { ITEMS_MAX = 64 };

/* The endings of tensors' files, for the bundle's seed and for the verifier's own. */
#define STORED ".bin"
#define FRESH ".fresh"

typedef int (*entry_point)(kb_call *call);

typedef struct {
	const char *input_folder, *output_folder, *name;
	entry_point function;
	kb_call call; /* the kernel may change this one */
	kb_tensor inputs[ITEMS_MAX], outputs[ITEMS_MAX];
	int input_count, output_count;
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
/* Each input starts `shift` elements into its file, and wraps around. */
void load_inputs(const launch *self, const char *ending, int shift);
bool input_is_intact(const launch *self, int index);
void save_outputs(const launch *self, const char *ending);

/* calls.c */

void poison_outputs(const launch *self, bool is_reference);
void call_untimed(launch *self, entry_point function, const char *name);
uint64_t call_timed_ns(launch *self);
/* Between backend_fence_begin and its end. */
uint64_t call_fenced_ns(uint64_t *tail_ns, launch *self);

/* audit.c */

void audit(launch *self);

#endif
