// A reference that runs on the GPU: a block for each row and a thread for each column.
#include <kbundle_kernel.h>

__global__ void plain_product(const float *a, const float *b, float *c, unsigned k)
{
	float sum = 0;

	for (unsigned i = 0; i < k; i++)
		sum += a[blockIdx.x * k + i] * b[i * blockDim.x + threadIdx.x];
	c[blockIdx.x * blockDim.x + threadIdx.x] = sum;
}

int kb_reference(kb_call *call)
{
	const auto axis = [call](const char *name) { return static_cast<unsigned>(kb_axis_value(call, name)); };
	const auto *a = static_cast<const float *>(call->inputs[0].data);
	const auto *b = static_cast<const float *>(call->inputs[1].data);

	plain_product<<<axis("m"), axis("n")>>>(a, b, static_cast<float *>(call->outputs[0].data), axis("k"));
	return 0;
}
