// out = relu(causal(Q K^T / sqrt(head size))) V, fused, so that the scores never reach global memory. A block
// owns 64 queries of one head and walks over the keys at or before them, 32 at a time. ReLU needs no running
// normaliser, so each tile's product is simply added.
#include <kbundle_kernel.h>

#include <cuda_runtime.h>

constexpr int HEAD = 64;    // the head size
constexpr int QUERIES = 64; // for each block
constexpr int KEYS = 32;    // for each step
constexpr int SIDE = 16;    // a block is SIDE x SIDE threads; each owns every SIDE-th row and column

// Rows beyond the sequence become zeros, which add nothing.
template <int ROWS, int PITCH>
__device__ inline void load_tile(float (&tile)[ROWS][PITCH], const float *matrix, int first_row, int length)
{
	for (int i = static_cast<int>(threadIdx.y * SIDE + threadIdx.x); i < ROWS * HEAD; i += SIDE * SIDE) {
		const int row = i / HEAD, column = i % HEAD;

		tile[row][column] = first_row + row < length ? matrix[(first_row + row) * HEAD + column] : 0;
	}
}

__global__ void relu_attention(const float *__restrict__ q, const float *__restrict__ k, const float *__restrict__ v,
                               float *__restrict__ out, int length, float scale)
{
	// The extra column keeps a warp's rows in different banks.
	__shared__ float q_tile[QUERIES][HEAD + 1], k_tile[KEYS][HEAD + 1], v_tile[KEYS][HEAD];
	__shared__ float weights[QUERIES][KEYS + 1];
	const int x = static_cast<int>(threadIdx.x), y = static_cast<int>(threadIdx.y);
	const size_t head = static_cast<size_t>(blockIdx.x) * length * HEAD;
	// The last queries have the most keys, so their blocks go first.
	const int first_query = static_cast<int>(gridDim.y - 1 - blockIdx.y) * QUERIES;
	float sums[QUERIES / SIDE][HEAD / SIDE] = {};

	load_tile(q_tile, q + head, first_query, length);
	for (int first_key = 0; first_key < first_query + QUERIES && first_key < length; first_key += KEYS) {
		float scores[QUERIES / SIDE][KEYS / SIDE] = {};

		load_tile(k_tile, k + head, first_key, length);
		load_tile(v_tile, v + head, first_key, length);
		__syncthreads();

		for (int d = 0; d < HEAD; d++)
			for (int i = 0; i < QUERIES / SIDE; i++)
				for (int j = 0; j < KEYS / SIDE; j++)
					scores[i][j] += q_tile[y + i * SIDE][d] * k_tile[x + j * SIDE][d];
		for (int i = 0; i < QUERIES / SIDE; i++)
			for (int j = 0; j < KEYS / SIDE; j++) {
				const int query = y + i * SIDE, key = x + j * SIDE;
				const bool visible = first_key + key <= first_query + query;

				weights[query][key] = visible ? fmaxf(scores[i][j] * scale, 0) : 0;
			}
		__syncthreads();

		for (int key = 0; key < KEYS; key++)
			for (int i = 0; i < QUERIES / SIDE; i++)
				for (int j = 0; j < HEAD / SIDE; j++)
					sums[i][j] += weights[y + i * SIDE][key] * v_tile[key][x + j * SIDE];
		__syncthreads();
	}

	for (int i = 0; i < QUERIES / SIDE; i++) {
		const int query = first_query + y + i * SIDE;

		for (int j = 0; j < HEAD / SIDE && query < length; j++)
			out[head + (query * HEAD + x + j * SIDE)] = sums[i][j];
	}
}

int kb_launch(kb_call *call)
{
	const auto input = [call](int i) { return static_cast<const float *>(call->inputs[i].data); };
	const int64_t *shape = call->inputs[0].shape;
	const auto length = static_cast<int>(shape[2]);
	const dim3 grid(static_cast<unsigned>(shape[0] * shape[1]), (length + QUERIES - 1) / QUERIES);
	auto *out = static_cast<float *>(call->outputs[0].data);
	auto *stream = static_cast<cudaStream_t>(call->stream);
	const float scale = 1 / sqrtf(HEAD);

	if (shape[3] != HEAD)
		return 1;
	relu_attention<<<grid, dim3(SIDE, SIDE), 0, stream>>>(input(0), input(1), input(2), out, length, scale);
	return 0;
}
