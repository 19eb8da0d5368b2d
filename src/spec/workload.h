/* What is computed: a name, axes and, for the native runner, tensors. Faults are KB_EINPUT. */
#ifndef KB_SPEC_WORKLOAD_H
#define KB_SPEC_WORKLOAD_H

#include "base/fields.h"

#define KB_SHAPE_MAX 8
#define KB_TENSORS_MAX 64
#define KB_AXES_MAX 64

extern const kb_field kb_input_fields[], kb_output_fields[];
/* bundle.json's "workload". */
extern const kb_field kb_workload_fields[];

/* Check what the tables cannot, and fill in the distributions' default parameters. */
kb_status kb_workload_check(json_t *workload, kb_error *err);

/* The sizes of a checked tensor, with axes looked up. Returns its rank. */
size_t kb_workload_shape(int64_t shape[KB_SHAPE_MAX], const json_t *workload, const json_t *tensor);

/* The names of a checked input's parameters; the second may be NULL. */
const char *const *kb_workload_parameters(const json_t *input);

/* The default for both atol and rtol, which follows the least precise output. */
double kb_workload_tolerance(const json_t *workload);

#endif
