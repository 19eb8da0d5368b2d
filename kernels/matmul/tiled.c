/* C = A B on the CPU. A band of B's rows stays in the cache, and the innermost loop runs along a row. */
#include <kbundle_kernel.h>

enum { BAND = 64 };

int kb_launch(kb_call *call)
{
	const float *restrict a = call->inputs[0].data, *restrict b = call->inputs[1].data;
	float *restrict c = call->outputs[0].data;
	const int64_t n = kb_axis_value(call, "n");

	memset(c, 0, (size_t)(n * n) * sizeof *c);
	for (int64_t start = 0; start < n; start += BAND)
		for (int64_t row = 0; row < n; row++)
			for (int64_t i = start; i < start + BAND && i < n; i++)
				for (int64_t column = 0; column < n; column++)
					c[row * n + column] += a[row * n + i] * b[i * n + column];
	return 0;
}
