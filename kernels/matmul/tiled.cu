// C = A B. A block computes one tile of C, and moves the tiles of A and B that it needs through shared memory.
#include <kbundle_kernel.h>

constexpr int TILE = 16;

__global__ void multiply_tiles(const float *a, const float *b, float *c, int n)
{
	__shared__ float a_tile[TILE][TILE], b_tile[TILE][TILE];
	const int x = static_cast<int>(threadIdx.x), y = static_cast<int>(threadIdx.y);
	const int row = static_cast<int>(blockIdx.y) * TILE + y, column = static_cast<int>(blockIdx.x) * TILE + x;
	float sum = 0;

	for (int start = 0; start < n; start += TILE) {
		a_tile[y][x] = row < n && start + x < n ? a[static_cast<size_t>(row) * n + start + x] : 0;
		b_tile[y][x] = start + y < n && column < n ? b[static_cast<size_t>(start + y) * n + column] : 0;
		__syncthreads();
		for (int i = 0; i < TILE; i++)
			sum += a_tile[y][i] * b_tile[i][x];
		__syncthreads();
	}
	if (row < n && column < n)
		c[static_cast<size_t>(row) * n + column] = sum;
}

int kb_launch(kb_call *call)
{
	const int n = static_cast<int>(kb_axis_value(call, "n")), tiles = (n + TILE - 1) / TILE;
	const auto *a = static_cast<const float *>(call->inputs[0].data),
	           *b = static_cast<const float *>(call->inputs[1].data);
	auto *c = static_cast<float *>(call->outputs[0].data);
	const dim3 grid(tiles, tiles), block(TILE, TILE);
	auto *stream = static_cast<cudaStream_t>(call->stream);

	multiply_tiles<<<grid, block, 0, stream>>>(a, b, c, n);
	return 0;
}
