/* C = A B, summed in double precision. */
#include <kbundle_kernel.h>

int kb_reference(kb_call *call)
{
	const int64_t n = kb_axis_value(call, "n");

	for (int64_t row = 0; row < n; row++)
		for (int64_t column = 0; column < n; column++) {
			double sum = 0;

			for (int64_t i = 0; i < n; i++)
				sum += kb_get(&call->inputs[0], row * n + i) * kb_get(&call->inputs[1], i * n + column);
			kb_set(&call->outputs[0], row * n + column, sum);
		}
	return 0;
}
