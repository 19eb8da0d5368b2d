/* Tensors as files of raw elements: making the inputs and comparing the outputs. */
#ifndef KB_RUNNER_TENSOR_H
#define KB_RUNNER_TENSOR_H

#include "base/digest.h"
#include "base/stream.h"
#include "model/workload.h"
#include "runner/native/harness/kbundle_kernel.h"

kb_dtype kb_dtype_parse(const char *name); /* KB_FP32 for any unknown name */

/* A checked tensor of a workload. Its `data` is NULL and its name is borrowed. */
kb_tensor kb_tensor_describe(const kb_workload *workload, const kb_operand *operand);

/* Write an input and `extra` further elements, which are the same on every machine, and give their SHA-256. */
kb_status kb_input_generate(char sha256[KB_SHA256_HEX + 1], kb_sink sink, const kb_workload *workload,
                            const kb_operand *input, int64_t extra, const char *seed, kb_error *err);

/* Starts as {0}. */
typedef struct {
	double max_absolute, max_relative; /* over the finite elements */
	double reference_squares;          /* their sum in the reference */
	int64_t wrong;                     /* elements out of tolerance */
	int64_t first_wrong;
	double first_got, first_expected;
	bool reference_has_nan, zeros_fail;
} kb_agreement;

/*
 * Both sources must hold exactly the tensor. Integers must be equal. Unless both tolerances are 0, an fp8 element may
 * also be the value next to the reference's.
 */
kb_status kb_output_compare(kb_agreement *out, kb_tensor tensor, kb_source got, kb_source expected, double atol,
                            double rtol, kb_error *err);

#endif
