/* The native runner's part of a recipe: a CUDA or C kernel and its reference, which kbundle compiles and calls. */
#ifndef KB_MODEL_RUNNERS_NATIVE_RECIPE_H
#define KB_MODEL_RUNNERS_NATIVE_RECIPE_H

#include "base/text.h"
#include "model/workload.h"

typedef struct {
	kb_texts files, flags, libraries; /* there are no files if there is no such code */
	kb_axes axes;                     /* in a spec, values that replace the workload's on this kind of device */
} kb_native_code;

typedef struct {
	const char *input;
	bool is_overwritten;
	const char *output; /* the one that lies in the input's memory, or NULL */
} kb_in_place;
typedef KB_ARRAY(kb_in_place) kb_in_places;

typedef struct {
	kb_native_code reference, cuda, cpu;
	enum { KB_REFERENCE_UNSET, KB_REFERENCE_CPU, KB_REFERENCE_CUDA } reference_device;
	kb_in_places in_place;
	kb_texts fixed; /* the inputs that kb_setup may prepare, such as weights */
} kb_native_recipe;

static inline bool kb_input_is_overwritten(const kb_native_recipe *native, const char *name)
{
	KB_EACH (entry, native->in_place)
		if (kb_text_equal(entry->input, name))
			return entry->is_overwritten;
	return false;
}

/* The number of the first input in whose memory this output lies, or -1. */
static inline int kb_output_host(const kb_native_recipe *native, const kb_operands *inputs, const char *output)
{
	KB_EACH (input, *inputs)
		KB_EACH (entry, native->in_place)
			if (kb_text_equal(entry->input, input->name) && kb_text_equal(entry->output, output))
				return (int)(input - inputs->items);
	return -1;
}

#endif
