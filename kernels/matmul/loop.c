/* C = A B as a textbook has it: the baseline on the CPU. */
#include <kbundle_kernel.h>

int kb_launch(kb_call *call)
{
	const float *a = call->inputs[0].data, *b = call->inputs[1].data;
	float *c = call->outputs[0].data;
	const int64_t n = kb_axis_value(call, "n");

	for (int64_t at = 0; at < n * n; at++) {
		float sum = 0;

		for (int64_t i = 0; i < n; i++)
			sum += a[at / n * n + i] * b[i * n + at % n];
		c[at] = sum;
	}
	return 0;
}
