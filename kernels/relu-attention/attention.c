/* Causal ReLU attention on one CPU core. */
#include <kbundle_kernel.h>

enum { LANES = 8 };

/* Separate sums, because a compiler may not reorder a single one into vector instructions. */
static float dot(const float *a, const float *b, int64_t size)
{
	float sums[LANES] = {0}, total = 0;

	for (int64_t d = 0; d < size; d += LANES)
		for (int lane = 0; lane < LANES; lane++)
			sums[lane] += a[d + lane] * b[d + lane];
	for (int lane = 0; lane < LANES; lane++)
		total += sums[lane];
	return total;
}

static void attend(float *restrict out, const float *query, const float *k, const float *v, int64_t keys, int64_t size)
{
	float scale = 1 / sqrtf((float)size);

	memset(out, 0, (size_t)size * sizeof *out);
	for (int64_t key = 0; key < keys; key++) {
		float weight = dot(query, k + key * size, size) * scale;

		if (weight > 0)
			for (int64_t d = 0; d < size; d++)
				out[d] += weight * v[key * size + d];
	}
}

int kb_launch(kb_call *call)
{
	const float *q = call->inputs[0].data, *k = call->inputs[1].data, *v = call->inputs[2].data;
	float *out = call->outputs[0].data;
	int64_t length = call->inputs[0].shape[2], size = call->inputs[0].shape[3];

	if (size % LANES != 0)
		return 1;
	for (int64_t head = 0; head < call->inputs[0].count; head += length * size)
		for (int64_t i = 0; i < length; i++)
			attend(out + head + i * size, q + head + i * size, k + head, v + head, i + 1, size);
	return 0;
}
