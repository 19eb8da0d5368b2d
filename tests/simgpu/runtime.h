#pragma once

#include <cstdint>
#include <cuda_runtime_api.h>

namespace sim
{

// Keep an error for cudaGetLastError, and return it.
cudaError_t remember(cudaError_t error);

// Queue work that takes this long, after the host has spent `latency_ns` on it.
void charge(cudaStream_t stream, uint64_t ns, uint64_t latency_ns);

} // namespace sim
