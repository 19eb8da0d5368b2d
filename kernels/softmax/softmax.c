/* Row softmax on one CPU core. */
#include <kbundle_kernel.h>

static void softmax_row(float *restrict y, const float *restrict x, int64_t columns)
{
	float max = x[0], sum = 0;

	for (int64_t i = 1; i < columns; i++)
		max = x[i] > max ? x[i] : max;
	for (int64_t i = 0; i < columns; i++) {
		y[i] = expf(x[i] - max);
		sum += y[i];
	}
	for (int64_t i = 0; i < columns; i++)
		y[i] /= sum;
}

int kb_launch(kb_call *call)
{
	const float *x = call->inputs[0].data;
	float *y = call->outputs[0].data;
	int64_t rows = call->inputs[0].shape[0], columns = call->inputs[0].shape[1];

	for (int64_t row = 0; row < rows; row++)
		softmax_row(y + row * columns, x + row * columns, columns);
	return 0;
}
