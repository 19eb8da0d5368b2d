#include "kbundle_kernel.h"

int kb_reference(kb_call *call)
{
	const kb_tensor *x = &call->inputs[0], *residual = &call->inputs[1], *weight = &call->inputs[2];

	for (int64_t row = 0; row < x->count; row += weight->count) {
		double squares = 0;

		for (int64_t i = row; i < row + weight->count; i++)
			squares += pow(kb_get(x, i) + kb_get(residual, i), 2);
		for (int64_t i = row; i < row + weight->count; i++)
			kb_set(&call->outputs[0], i,
			       (kb_get(x, i) + kb_get(residual, i)) * kb_get(weight, i - row) /
			               sqrt(squares / (double)weight->count + 1e-5));
	}
	return 0;
}
