/* What every kernel here should compute. */
#include <kbundle_kernel.h>

static inline void twice(float *y, const float *x, int64_t count)
{
	for (int64_t i = 0; i < count; i++)
		y[i] = 2 * x[i];
}

static inline int compute(const kb_call *call)
{
	twice(call->outputs[0].data, call->inputs[0].data, call->outputs[0].count);
	return 0;
}
