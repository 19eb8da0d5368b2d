"""rmsnorm.py in one CUDA kernel, with a block for each row. It needs a GPU, and takes fp32 only."""

from typing import Any

import torch
from rmsnorm import EPSILON, Model
from torch.utils.cpp_extension import load_inline

KERNEL = r"""
#include <cuda_runtime.h>

constexpr int THREADS = 256;

__global__ void rmsnorm_rows(float *out, const float *x, const float *residual, const float *weight, int columns,
                             float epsilon)
{
    __shared__ float partial[THREADS];
    const size_t row = static_cast<size_t>(blockIdx.x) * columns;
    float squares = 0;

    for (int i = threadIdx.x; i < columns; i += THREADS) {
        const float total = x[row + i] + residual[row + i];

        squares += total * total;
    }
    partial[threadIdx.x] = squares;
    __syncthreads();
    for (unsigned half = THREADS / 2; half > 0; half /= 2) {
        if (threadIdx.x < half)
            partial[threadIdx.x] += partial[threadIdx.x + half];
        __syncthreads();
    }

    const float scale = 1 / sqrtf(partial[0] / columns + epsilon);

    for (int i = threadIdx.x; i < columns; i += THREADS)
        out[row + i] = (x[row + i] + residual[row + i]) * scale * weight[i];
}

int launch_rmsnorm(float *out, const float *x, const float *residual, const float *weight, int rows, int columns,
                   float epsilon, void *stream)
{
    rmsnorm_rows<<<rows, THREADS, 0, static_cast<cudaStream_t>(stream)>>>(out, x, residual, weight, columns, epsilon);
    return cudaGetLastError();
}
"""

BINDING = r"""
#include <c10/cuda/CUDAStream.h>

int launch_rmsnorm(float *out, const float *x, const float *residual, const float *weight, int rows, int columns,
                   float epsilon, void *stream);

torch::Tensor rmsnorm(torch::Tensor x, torch::Tensor residual, torch::Tensor weight, double epsilon)
{
    for (const torch::Tensor &tensor : {x, residual, weight})
        TORCH_CHECK(tensor.is_cuda() && tensor.is_contiguous(), "expected contiguous CUDA tensors");
    TORCH_CHECK(x.dim() == 2 && residual.sizes() == x.sizes() && weight.numel() == x.size(1), "the shapes differ");

    torch::Tensor out = torch::empty_like(x);
    const int code = launch_rmsnorm(out.data_ptr<float>(), x.data_ptr<float>(), residual.data_ptr<float>(),
                                    weight.data_ptr<float>(), x.size(0), x.size(1), epsilon,
                                    c10::cuda::getCurrentCUDAStream().stream());

    TORCH_CHECK(code == 0, "the kernel did not start: CUDA error ", code);
    return out;
}
"""

extension: Any = load_inline("rmsnorm_cuda", BINDING, KERNEL, functions=["rmsnorm"], extra_cuda_cflags=["-O3"])


class ModelNew(Model):
    def forward(self, x: torch.Tensor, residual: torch.Tensor) -> torch.Tensor:
        out: torch.Tensor = extension.rmsnorm(x, residual, self.weight, EPSILON)
        return out
