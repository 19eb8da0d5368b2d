#pragma once

#include <cuda_runtime_api.h>

namespace sim
{

// Keep an error for cudaGetLastError, and return it.
cudaError_t remember(cudaError_t error);

} // namespace sim
