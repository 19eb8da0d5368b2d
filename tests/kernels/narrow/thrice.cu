// The reference converts with kbundle_kernel.h, and this with CUDA's own 8-bit types. They must agree to the bit.
#include <kbundle_kernel.h>

#include <cuda_fp8.h>

template <typename T, typename Wide> __global__ void thrice(const T *in, T *out, unsigned count)
{
	for (unsigned i = threadIdx.x; i < count; i += blockDim.x)
		out[i] = static_cast<T>(3 * static_cast<Wide>(in[i]));
}

template <typename T, typename Wide = T> void start(const kb_call *call, int index)
{
	const auto *in = static_cast<const T *>(call->inputs[index].data);
	auto *out = static_cast<T *>(call->outputs[index].data);
	const auto count = static_cast<unsigned>(call->outputs[index].count);

	thrice<T, Wide><<<1, 64, 0, static_cast<cudaStream_t>(call->stream)>>>(in, out, count);
}

int kb_launch(kb_call *call)
{
	start<__nv_fp8_e4m3, float>(call, 0);
	start<__nv_fp8_e5m2, float>(call, 1);
	start<int8_t>(call, 2);
	start<int16_t>(call, 3);
	start<uint8_t>(call, 4);
	start<uint16_t>(call, 5);
	start<uint32_t>(call, 6);
	start<uint64_t>(call, 7);
	start<bool, int>(call, 8);
	return 0;
}
