/* Softmax by its definition, in double precision. */
#include <kbundle_kernel.h>

int kb_reference(kb_call *call)
{
	const kb_tensor *x = &call->inputs[0], *y = &call->outputs[0];
	int64_t columns = x->shape[1];

	for (int64_t start = 0; start < x->count; start += columns) {
		double max = -INFINITY, sum = 0;

		for (int64_t i = start; i < start + columns; i++)
			max = fmax(max, kb_get(x, i));
		for (int64_t i = start; i < start + columns; i++)
			sum += exp(kb_get(x, i) - max);
		for (int64_t i = start; i < start + columns; i++)
			kb_set(y, i, exp(kb_get(x, i) - max) / sum);
	}
	return 0;
}
