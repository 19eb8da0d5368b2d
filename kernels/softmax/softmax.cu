// Row softmax with one block per row. A first pass finds the row's maximum and sum together, and a second
// writes the result.
#include <kbundle_kernel.h>

#include <cfloat>
#include <cuda_runtime.h>

constexpr int WARP = 32;
constexpr int THREADS = 256;

// The sum of exp(x - max) over some of a row's elements.
struct Partial {
	float max, sum;
};

__device__ inline Partial merge(Partial a, Partial b)
{
	float max = fmaxf(a.max, b.max);

	return {max, a.sum * expf(a.max - max) + b.sum * expf(b.max - max)};
}

// Every lane gets the warp's total.
__device__ inline Partial merge_warp(Partial mine)
{
	for (int distance = WARP / 2; distance > 0; distance /= 2)
		mine = merge(mine, {__shfl_xor_sync(0xffffffff, mine.max, distance),
		                    __shfl_xor_sync(0xffffffff, mine.sum, distance)});
	return mine;
}

__global__ void softmax_rows(const float *__restrict__ x, float *__restrict__ y, int columns)
{
	__shared__ Partial warps[THREADS / WARP];
	const Partial nothing = {-FLT_MAX, 0};
	const int thread = static_cast<int>(threadIdx.x), lane = thread % WARP;
	const size_t row = static_cast<size_t>(blockIdx.x) * columns;
	Partial total = nothing;

	for (int i = thread; i < columns; i += THREADS)
		total = merge(total, {x[row + i], 1});
	total = merge_warp(total);
	if (lane == 0)
		warps[thread / WARP] = total;
	__syncthreads();
	total = merge_warp(lane < THREADS / WARP ? warps[lane] : nothing);

	const float scale = 1 / total.sum;
	for (int i = thread; i < columns; i += THREADS)
		y[row + i] = expf(x[row + i] - total.max) * scale;
}

int kb_launch(kb_call *call)
{
	const auto *x = static_cast<const float *>(call->inputs[0].data);
	auto *y = static_cast<float *>(call->outputs[0].data);
	const auto rows = static_cast<unsigned>(call->inputs[0].shape[0]);
	const auto columns = static_cast<int>(call->inputs[0].shape[1]);

	softmax_rows<<<rows, THREADS, 0, static_cast<cudaStream_t>(call->stream)>>>(x, y, columns);
	return 0;
}
