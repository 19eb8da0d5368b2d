// What the simulated runtime offers to its own parts, to cuBLAS and to device code.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector_types.h>

struct CUstream_st;

// Device code reads these.
extern uint3 threadIdx, blockIdx;
extern dim3 blockDim, gridDim;

namespace sim
{

using Work = void (*)(void **arguments);

// Run `work` with device memory accessible, and charge the stream one kernel's time for it.
void execute(Work work, void **arguments, CUstream_st *stream);

// Run every thread of a grid, one block after another.
void run_grid(Work kernel, void **arguments, dim3 grid, dim3 block, size_t shared_bytes);

// Called by device code.
void add_kernel(const void *function, Work work);
void sync_block();
uint64_t exchange(uint64_t mine, unsigned from_lane); // among the threads of a warp
unsigned lane();
void *dynamic_shared();

} // namespace sim
