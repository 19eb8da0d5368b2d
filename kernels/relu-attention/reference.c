/* out[i] is the sum over j <= i of max(q[i] . k[j] / sqrt(size), 0) v[j], here in double precision. */
#include <kbundle_kernel.h>

enum { SIZE_LIMIT = 256 };

static void attend(float *out, const float *query, const float *k, const float *v, int64_t keys, int64_t size)
{
	double sums[SIZE_LIMIT] = {0};

	for (int64_t j = 0; j < keys; j++) {
		double score = 0;

		for (int64_t d = 0; d < size; d++)
			score += (double)query[d] * k[j * size + d];
		for (int64_t d = 0; score > 0 && d < size; d++)
			sums[d] += score * v[j * size + d];
	}
	for (int64_t d = 0; d < size; d++)
		out[d] = (float)(sums[d] / sqrt((double)size));
}

int kb_reference(kb_call *call)
{
	const float *q = call->inputs[0].data, *k = call->inputs[1].data, *v = call->inputs[2].data;
	float *out = call->outputs[0].data;
	int64_t length = kb_axis_value(call, "length"), size = kb_axis_value(call, "head_size");

	if (size > SIZE_LIMIT)
		return 1;
	for (int64_t row = 0; row < call->inputs[0].count / size; row++) {
		int64_t head = (row - row % length) * size;

		attend(out + row * size, q + row * size, k + head, v + head, row % length + 1, size);
	}
	return 0;
}
