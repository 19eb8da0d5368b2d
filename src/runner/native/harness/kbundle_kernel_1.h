/*
 * What a kernel for the native runner exports, and what it is given. For C, C++ and CUDA.
 *
 * kbundle puts this header on the include path. Published bundles are compiled against it years later, so
 * it only ever grows.
 */
#ifndef KBUNDLE_KERNEL_H
#define KBUNDLE_KERNEL_H

#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

#define KB_RANK_MAX 8

typedef enum { KB_FP32, KB_FP16, KB_BF16, KB_FP64, KB_INT32, KB_INT64 } kb_dtype;

/* Contiguous and row-major. */
typedef struct {
	const char *name;
	void *data; /* device memory for CUDA code, aligned to 256 bytes */
	kb_dtype dtype;
	int rank;
	int64_t shape[KB_RANK_MAX];
	int64_t count; /* of elements */
} kb_tensor;

typedef struct {
	const char *name;
	int64_t value;
} kb_axis;

typedef struct {
	const kb_tensor *inputs, *outputs; /* in the order of the spec */
	int input_count, output_count;
	const kb_axis *axes;
	int axis_count;
	void *stream; /* the cudaStream_t to launch on; NULL on the CPU */
	void *state;  /* yours: what kb_setup stores here, kb_launch finds */
} kb_call;

/* Each returns 0 on success. */
#pragma GCC visibility push(default)
int kb_launch(kb_call *call);    /* timed: write every output element, and leave the inputs as they are */
int kb_setup(kb_call *call);     /* optional and untimed: called once before the first kb_launch */
int kb_reference(kb_call *call); /* in the reference's files: compute the expected outputs */
#pragma GCC visibility pop

/* The value of a workload axis, or -1 if there is none of that name. */
static inline int64_t kb_axis_value(const kb_call *call, const char *name)
{
	for (int i = 0; i < call->axis_count; i++)
		if (strcmp(call->axes[i].name, name) == 0)
			return call->axes[i].value;
	return -1;
}

static inline size_t kb_dtype_size(kb_dtype dtype)
{
	return dtype == KB_FP16 || dtype == KB_BF16 ? 2 : dtype == KB_FP32 || dtype == KB_INT32 ? 4 : 8;
}

/* Sixteen-bit floats, which have 10 fraction bits for fp16 and 7 for bf16. Rounding is to nearest even. */
static inline uint16_t kb_half_encode(double value, int fraction_bits)
{
	int bias = (1 << (14 - fraction_bits)) - 1, infinity = (2 * bias + 1) << fraction_bits;
	int exponent = ilogb(value), bits = infinity;

	if (isnan(value))
		return 0x7fff;
	if (exponent < 1 - bias)
		exponent = 1 - bias;
	/* A fraction that rounds up to the next power of two carries into the exponent. */
	if (exponent <= bias)
		bits = ((exponent + bias - 1) << fraction_bits) +
		       (int)rint(ldexp(fabs(value), fraction_bits - exponent));
	return (uint16_t)(bits | (signbit(value) ? 0x8000 : 0));
}

static inline double kb_half_decode(uint16_t bits, int fraction_bits)
{
	int bias = (1 << (14 - fraction_bits)) - 1, exponent = (bits & 0x7fff) >> fraction_bits;
	int fraction = bits & ((1 << fraction_bits) - 1);
	double value = ldexp((double)fraction, 1 - bias - fraction_bits);

	if (exponent == 2 * bias + 1)
		value = fraction != 0 ? NAN : INFINITY;
	else if (exponent > 0)
		value = ldexp((double)(fraction + (1 << fraction_bits)), exponent - bias - fraction_bits);
	return bits & 0x8000 ? -value : value;
}

/* Read and write one element of a tensor in host memory, whatever its type. */
static inline double kb_get(const kb_tensor *tensor, int64_t index)
{
	switch (tensor->dtype) {
	case KB_FP32:
		return ((const float *)tensor->data)[index];
	case KB_FP64:
		return ((const double *)tensor->data)[index];
	case KB_INT32:
		return ((const int32_t *)tensor->data)[index];
	case KB_INT64:
		return (double)((const int64_t *)tensor->data)[index];
	default:
		return kb_half_decode(((const uint16_t *)tensor->data)[index], tensor->dtype == KB_FP16 ? 10 : 7);
	}
}

static inline void kb_set(const kb_tensor *tensor, int64_t index, double value)
{
	switch (tensor->dtype) {
	case KB_FP32:
		((float *)tensor->data)[index] = (float)value;
		break;
	case KB_FP64:
		((double *)tensor->data)[index] = value;
		break;
	case KB_INT32:
		((int32_t *)tensor->data)[index] = (int32_t)value;
		break;
	case KB_INT64:
		((int64_t *)tensor->data)[index] = (int64_t)value;
		break;
	default:
		((uint16_t *)tensor->data)[index] = kb_half_encode(value, tensor->dtype == KB_FP16 ? 10 : 7);
	}
}

#ifdef __cplusplus
}
#endif

#endif
