// One launcher that starts a kernel for each type of tensor, using CUDA's own 16-bit types.
#include <kbundle_kernel.h>

#include <cuda_bf16.h>
#include <cuda_fp16.h>

template <typename T, typename Wide> __global__ void twice(const T *in, T *out, unsigned count)
{
	for (unsigned i = threadIdx.x; i < count; i += blockDim.x)
		out[i] = static_cast<T>(2 * static_cast<Wide>(in[i]));
}

template <typename T, typename Wide = T> void start(const kb_call *call, int index)
{
	const auto *in = static_cast<const T *>(call->inputs[index].data);
	auto *out = static_cast<T *>(call->outputs[index].data);
	const auto count = static_cast<unsigned>(call->outputs[index].count);

	twice<T, Wide><<<1, 64, 0, static_cast<cudaStream_t>(call->stream)>>>(in, out, count);
}

int kb_launch(kb_call *call)
{
	start<float>(call, 0);
	start<__half, float>(call, 1);
	start<__nv_bfloat16, float>(call, 2);
	start<double>(call, 3);
	start<int32_t>(call, 4);
	start<int64_t>(call, 5);
	return 0;
}
