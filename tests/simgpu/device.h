// Included ahead of a .cu file, this lets g++ compile its device code for the simulated GPU. Kernels are found
// by their symbols, so they cannot be static or in an anonymous namespace.
#pragma once

#include "machine.h"

#include <cmath>
#include <cstring>
#include <cuda_runtime_api.h>
#include <utility>

// Blocks run one at a time, so one copy serves them all.
#undef __shared__
#define __shared__ static
#define __launch_bounds__(...)

inline void __syncthreads()
{
	sim::sync_block();
}

template <typename T> T __shfl_sync(unsigned, T value, unsigned from_lane)
{
	uint64_t bits = 0;

	memcpy(&bits, &value, sizeof value);
	bits = sim::exchange(bits, from_lane);
	memcpy(&value, &bits, sizeof value);
	return value;
}

template <typename T> T __shfl_xor_sync(unsigned mask, T value, unsigned distance)
{
	return __shfl_sync(mask, value, sim::lane() ^ distance);
}

namespace sim
{

template <typename... Types, size_t... I>
void apply(void (*kernel)(Types...), void **arguments, std::index_sequence<I...>)
{
	kernel(*static_cast<Types *>(arguments[I])...);
}

template <typename... Types> void apply(void (*kernel)(Types...), void **arguments)
{
	apply(kernel, arguments, std::index_sequence_for<Types...>{});
}

// device.sed turns kernel<<<...>>> into Launched<kernel>::with(...), which registers it when the library loads.
template <auto kernel> struct Launched {
	static void work(void **arguments)
	{
		sim::apply(kernel, arguments);
	}
	static inline const bool registered = (add_kernel(reinterpret_cast<const void *>(kernel), work), true);
	template <typename... Types> static decltype(kernel) with(Types &&...)
	{
		return registered ? kernel : nullptr;
	}
};

} // namespace sim
