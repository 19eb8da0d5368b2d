/* What is computed: a name and axes, with tensors (native) or a problem and its type (torch). Faults are KB_EINPUT. */
#ifndef KB_MODEL_WORKLOAD_H
#define KB_MODEL_WORKLOAD_H

#include "base/fields.h"
#include "base/json.h"

#define KB_SHAPE_MAX 8
#define KB_TENSORS_MAX 64
#define KB_AXES_MAX 64

#define KB_DTYPE_FIELD(default_) \
	{ \
		.key = "dtype", .type = KB_FIELD_TEXT, .fallback = (default_), .choices = "fp32, fp16, bf16" \
	}

extern const kb_field kb_input_fields[], kb_output_fields[];
/* bundle.json's "workload". */
extern const kb_field kb_workload_fields[];

/* Check what the tables cannot, and fill in the distributions' default parameters. */
kb_status kb_workload_check(json_t *workload, kb_error *err);

/* An entry of a shape, looked up if it names an axis. NULL if there is no such axis. */
const json_t *kb_workload_size(const json_t *workload, const json_t *size);

/* The sizes of a checked tensor, with axes looked up. Returns its rank. */
size_t kb_workload_shape(int64_t shape[KB_SHAPE_MAX], const json_t *workload, const json_t *tensor);

/* The names of a checked input's parameters; the second may be NULL. */
const char *const *kb_workload_parameters(const json_t *input);

/* The default for both atol and rtol, which follows the least precise output. */
double kb_workload_tolerance(const json_t *workload);

#endif
