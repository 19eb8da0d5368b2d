#include "runner/tensor.h"

#include "archive/key.h"
#include "base/error.h"

#include <endian.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(KB_SHAPE_MAX == KB_RANK_MAX, "a spec's shapes must fit the harness");

enum { BATCH = 8192, WORDS = 1024, CHACHA_BLOCK = 64 };

typedef union {
	float fp32[BATCH];
	double fp64[BATCH];
	uint16_t half[BATCH];
	int32_t int32[BATCH];
	int64_t int64[BATCH];
	uint8_t bytes[BATCH];
} batch;

kb_dtype kb_dtype_parse(const char *name)
{
	for (size_t i = 1; kb_dtype_names[i] != NULL; i++)
		if (strcmp(name, kb_dtype_names[i]) == 0)
			return (kb_dtype)(i - 1);
	return KB_FP32;
}

kb_tensor kb_tensor_describe(const kb_workload *workload, const kb_operand *operand)
{
	kb_tensor out = {.name = operand->name,
	                 .dtype = kb_dtype_parse(operand->dtype),
	                 .count = (int64_t)kb_operand_count(operand, workload)};

	KB_EACH (extent, operand->shape)
		out.shape[out.rank++] = kb_extent_size(extent, workload);
	return out;
}

static bool is_integer(kb_dtype dtype)
{
	return dtype == KB_INT32 || dtype == KB_INT64 || dtype >= KB_INT8;
}

static int64_t batch_size(const kb_tensor *tensor, int64_t done)
{
	return tensor->count - done < BATCH ? tensor->count - done : BATCH;
}

/*
 * What follows defines the inputs of every bundle, so it never changes; kbundle(5) spells it out. It uses
 * only operations that IEEE 754 rounds exactly, and is compiled with -ffp-contract=off.
 */
typedef struct generator {
	uint8_t key[crypto_stream_chacha20_KEYBYTES];
	uint64_t block, words[WORDS];
	size_t left;
	double (*draw)(struct generator *self);
	double first, second; /* the distribution's parameters */
} generator;

static uint64_t next_word(generator *self)
{
	static const uint8_t nonce[crypto_stream_chacha20_NONCEBYTES];
	uint8_t *bytes = (uint8_t *)self->words;

	if (self->left == 0) {
		memset(bytes, 0, sizeof self->words);
		crypto_stream_chacha20_xor_ic(bytes, bytes, sizeof self->words, nonce, self->block, self->key);
		self->block += sizeof self->words / CHACHA_BLOCK;
		self->left = WORDS;
	}
	return le64toh(self->words[WORDS - self->left--]);
}

static double next_unit(generator *self)
{
	return (double)(next_word(self) >> 11) * 0x1p-53;
}

/* libm's log differs in its last bit from one version to the next. */
static double portable_log(double x)
{
	int exponent;
	double fraction = frexp(x, &exponent), z = (fraction - 1) / (fraction + 1), sum = 0;

	for (int k = 35; k >= 1; k -= 2)
		sum = sum * (z * z) + 1.0 / k;
	return 2 * z * sum + exponent * 0.6931471805599453;
}

static double draw_uniform(generator *self)
{
	return self->first + (self->second - self->first) * next_unit(self);
}

static double draw_integer(generator *self)
{
	int64_t low = (int64_t)self->first;

	return (double)(low + (int64_t)(next_word(self) % (uint64_t)((int64_t)self->second - low)));
}

/* Marsaglia's polar method. */
static double draw_normal(generator *self)
{
	for (;;) {
		double u = 2 * next_unit(self) - 1, v = 2 * next_unit(self) - 1, s = u * u + v * v;

		if (s > 0 && s < 1)
			return self->first + self->second * (u * sqrt(-2 * portable_log(s) / s));
	}
}

static double draw_constant(generator *self)
{
	return self->first;
}

static void generator_start(generator *out, const kb_operand *input, kb_dtype dtype, const char *seed)
{
	char label[128];

	memset(out, 0, sizeof *out);
	snprintf(label, sizeof label, "kbundle input %s %s", seed, input->name);
	crypto_hash_sha256(out->key, (const uint8_t *)label, strlen(label));
	out->first = input->parameters[input->distribution][0].value;
	out->second = input->parameters[input->distribution][1].value;
	if (input->distribution == KB_UNIFORM)
		out->draw = is_integer(dtype) ? draw_integer : draw_uniform;
	else
		out->draw = input->distribution == KB_NORMAL ? draw_normal : draw_constant;
}

kb_status kb_input_generate(char sha256[KB_SHA256_HEX + 1], kb_sink sink, const kb_workload *workload,
                            const kb_operand *input, int64_t extra, const char *seed, kb_error *err)
{
	kb_tensor tensor = kb_tensor_describe(workload, input);
	generator source;
	batch elements;
	kb_hash hash;

	KB_PASS(kb_sodium_start(err));
	generator_start(&source, input, tensor.dtype, seed);
	kb_hash_begin_sha256(&hash);
	tensor.data = &elements;
	tensor.count += extra;
	for (int64_t done = 0, count; (count = batch_size(&tensor, done)) > 0; done += count) {
		size_t len = (size_t)count * kb_dtype_size(tensor.dtype);

		for (int64_t i = 0; i < count; i++)
			kb_set(&tensor, i, source.draw(&source));
		kb_hash_add(&hash, &elements, len);
		KB_PASS(kb_cancel_check(err));
		KB_PASS(sink.write(&elements, len, sink.context, err));
	}
	return kb_hash_end(sha256, &hash, err);
}

/* A NaN never agrees, and an infinity only with itself. */
static bool agrees(double got, double expected, double atol, double rtol)
{
	return got == expected || (isfinite(expected) && fabs(got - expected) <= atol + rtol * fabs(expected));
}

/*
 * Two honest results on either side of a rounding boundary are a whole step apart in fp8, which is up to a quarter of
 * their value. A tolerance that wide would be worthless for the other outputs, so the step is allowed instead.
 */
static bool are_fp8_neighbours(kb_dtype dtype, uint8_t got, uint8_t expected)
{
	int infinite = dtype == KB_FP8_E4M3 ? 0x7f : 0x7c, a = got & 0x7f, b = expected & 0x7f;

	return (dtype == KB_FP8_E4M3 || dtype == KB_FP8_E5M2) && a < infinite && b < infinite &&
	       abs((got & 0x80 ? -a : a) - (expected & 0x80 ? -b : b)) <= 1;
}

static void compare_element(kb_agreement *out, int64_t index, double got, double expected, bool same)
{
	double error = fabs(got - expected);

	out->reference_has_nan |= isnan(expected);
	if (isfinite(expected))
		out->reference_squares += expected * expected;
	if (isfinite(error) && error > out->max_absolute)
		out->max_absolute = error;
	if (isfinite(error / expected) && error / fabs(expected) > out->max_relative)
		out->max_relative = error / fabs(expected);
	if (!same && out->wrong++ == 0) {
		out->first_wrong = index;
		out->first_got = got;
		out->first_expected = expected;
	}
}

static kb_status read_batch(batch *out, size_t len, kb_source source, kb_error *err)
{
	size_t got;

	KB_PASS(kb_source_fill(out, &got, len, source, err));
	return got == len ? KB_OK : kb_fail(err, KB_EINPUT, "the output is cut short");
}

kb_status kb_output_compare(kb_agreement *out, kb_tensor tensor, kb_source got, kb_source expected, double atol,
                            double rtol, kb_error *err)
{
	batch got_batch, expected_batch;
	kb_tensor reference = tensor;

	tensor.data = &got_batch;
	reference.data = &expected_batch;
	if (is_integer(tensor.dtype))
		atol = rtol = 0;
	for (int64_t done = 0, count; (count = batch_size(&tensor, done)) > 0; done += count) {
		KB_PASS(read_batch(&got_batch, (size_t)count * kb_dtype_size(tensor.dtype), got, err));
		KB_PASS(read_batch(&expected_batch, (size_t)count * kb_dtype_size(tensor.dtype), expected, err));
		for (int64_t i = 0; i < count; i++) {
			double a = kb_get(&tensor, i), b = kb_get(&reference, i);
			bool same = agrees(a, b, atol, rtol), zero_passes = agrees(0, b, atol, rtol);

			/* A double cannot tell large 64-bit integers apart. */
			if (tensor.dtype == KB_INT64 || tensor.dtype == KB_UINT64)
				same = got_batch.int64[i] == expected_batch.int64[i];
			if (atol > 0 || rtol > 0) {
				same |= are_fp8_neighbours(tensor.dtype, got_batch.bytes[i], expected_batch.bytes[i]);
				zero_passes |= are_fp8_neighbours(tensor.dtype, 0, expected_batch.bytes[i]);
			}
			compare_element(out, done + i, a, b, same);
			out->zeros_fail |= !zero_passes;
		}
	}
	return KB_OK;
}
