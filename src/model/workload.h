/*
 * What a kernel computes: a name and sizes, with declared tensors or with a problem's source that makes them. Runs can
 * be compared only if their workloads are equal. Faults are KB_EINPUT.
 */
#ifndef KB_MODEL_WORKLOAD_H
#define KB_MODEL_WORKLOAD_H

#include "base/fields.h"
#include "model/axes.h"

#define KB_SHAPE_MAX 8
#define KB_TENSORS_MAX 64
#define KB_AXES_MAX 64

/* A named size, such as n = 512. */
/* One dimension of a tensor: the name of an axis, or else a number. */
typedef struct {
	const char *axis;
	int64_t size;
} kb_extent;

typedef enum { KB_DISTRIBUTION_NONE, KB_UNIFORM, KB_NORMAL, KB_CONSTANT, KB_DISTRIBUTIONS } kb_distribution;

/* An input or output tensor. Only a declared input has a distribution. */
typedef struct {
	const char *name, *dtype;
	KB_ARRAY(kb_extent) shape;
	kb_distribution distribution;
	kb_maybe_number parameters[KB_DISTRIBUTIONS][2]; /* as kb_parameter_names calls them */
} kb_operand;
typedef KB_ARRAY(kb_operand) kb_operands;

typedef struct {
	kb_operands inputs, outputs;
} kb_tensors;

typedef enum {
	KB_PRECISION_NONE,
	KB_PRECISION_FP32,
	KB_PRECISION_FP16,
	KB_PRECISION_BF16,
	KB_PRECISION_FP8_E4M3,
	KB_PRECISION_FP8_E5M2
} kb_precision;

/* Only a spec may name the forward pass. In a workload that is stored, it is unset. */
typedef enum { KB_TIMED_UNSET, KB_TIMED_BACKWARD, KB_TIMED_BOTH, KB_TIMED_FORWARD } kb_timed_pass;

typedef struct {
	const char *name; /* NULL for an imported run whose workload is unknown */
	kb_axes axes;
	kb_pairs parameters; /* the axes whose values are text */
	kb_tensors declared;
	kb_precision dtype;     /* that a problem is cast to */
	kb_timed_pass pass;     /* of a problem */
	const char *definition; /* the digest of the problem's source */
	/* What one call does, as expressions of the axes, or NULL. These do not make it another workload. */
	const char *flops, *bytes;
} kb_workload;

extern const char *const kb_precision_names[], *const kb_distribution_names[], *const kb_pass_names[];
extern const char *const kb_dtype_names[];                        /* from index 1, in the order of kbundle_kernel.h */
extern const char *const kb_parameter_names[KB_DISTRIBUTIONS][2]; /* the second may be NULL */
extern const kb_conversion kb_axes_conversion;
/* A declared tensor has one of kbundle's types, and an observed one any of PyTorch's. */
extern const kb_field kb_workload_fields[], kb_input_fields[], kb_output_fields[], kb_observed_fields[];
/* The two parts of kb_workload_fields: what tells one workload from another, and "flops" and "bytes". */
extern const kb_field kb_workload_identity_fields[], kb_workload_work_fields[];

/*
 * Check what the tables cannot, and fill in the distributions' default parameters. Of "flops" and "bytes" only the
 * syntax is checked, since a program's output may yet add axes.
 */
kb_status kb_workload_check(kb_workload *workload, kb_error *err);

/* Check that "flops" and "bytes" have values, once all the axes are known. */
kb_status kb_workload_check_work(const kb_workload *workload, kb_error *err);

const kb_operand *kb_operands_find(const kb_operands *operands, const char *name);

/* These look the axes up in a checked workload. */
int64_t kb_extent_size(const kb_extent *extent, const kb_workload *workload);
double kb_operand_count(const kb_operand *operand, const kb_workload *workload);
double kb_operands_bytes(const kb_operands *operands, const kb_workload *workload);

/* Such as "forward and backward passes". */
const char *kb_pass_words(kb_timed_pass pass);

/* Whether it has a type that the first release did not know. */
bool kb_workload_has_later_dtype(const kb_workload *workload);

/* The default for both atol and rtol, which follows the least precise output. */
double kb_workload_tolerance(const kb_workload *workload);

#endif
