// libcudart's device, memory and L2 cache.
#include "runtime.h"
#include "machine.h"
#include "script.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <sys/mman.h>
#include <thread>

namespace
{

// Not free, so that a flush or a copy inside a sample shows in its time.
constexpr uint64_t TRANSFER_NS = 7000000;
// What it says that it has. It gives more, and is that small so that the harness keeps large copies on the host.
constexpr size_t SMALL_MEMORY_BYTES = size_t{8} * sim::L2_BYTES;

std::map<char *, size_t> allocations;
bool l2_is_cold = true, has_room_to_persist, lines_persist;
cudaError_t last_error;

// The host faults on device memory, as it does with a real GPU.
struct Access {
	Access()
	{
		protect(PROT_READ | PROT_WRITE);
	}
	~Access()
	{
		protect(PROT_NONE);
	}
	static void protect(int protection)
	{
		for (const auto &[start, size] : allocations)
			mprotect(start, size, protection);
	}
};

bool on_device(const void *pointer, size_t size)
{
	const auto *first = static_cast<const char *>(pointer);

	for (const auto &[start, length] : allocations)
		if (first >= start && first + size <= start + length)
			return true;
	return false;
}

} // namespace

cudaError_t sim::remember(cudaError_t error)
{
	if (error != cudaSuccess)
		last_error = error;
	return error;
}

void sim::execute(Work work, void **arguments, cudaStream_t stream)
{
	const uint64_t ns = l2_is_cold && !lines_persist ? kernel_ns() : kernel_ns() / 2;
	const Access access;

	work(arguments);
	charge(stream, ns, launch_ns());
	// kbundle holds the samples against the real time of the launch.
	std::this_thread::sleep_for(std::chrono::nanoseconds(ns + launch_ns()));
	l2_is_cold = false;
	lines_persist = has_room_to_persist;
}

cudaError_t cudaSetDevice(int device)
{
	SIM_FAULT(cudaError_t);
	return sim::remember(static_cast<size_t>(device) < sim::visible_gpus().size() ? cudaSuccess
	                                                                              : cudaErrorNoDevice);
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int device)
{
	const sim::Gpu gpu = sim::visible_gpus().at(device);

	*properties = {};
	snprintf(properties->name, sizeof properties->name, "%s", gpu.name.c_str());
	properties->major = gpu.major;
	properties->minor = gpu.minor;
	properties->multiProcessorCount = gpu.sms;
	properties->l2CacheSize = sim::L2_BYTES;
	properties->persistingL2CacheMaxSize = sim::L2_BYTES / 2;
	return cudaSuccess;
}

cudaError_t cudaRuntimeGetVersion(int *version)
{
	*version = CUDART_VERSION;
	return cudaSuccess;
}

cudaError_t cudaGetLastError()
{
	const cudaError_t error = last_error;

	last_error = cudaSuccess;
	return error;
}

const char *cudaGetErrorString(cudaError_t error)
{
	return error == cudaErrorMemoryAllocation ? "out of memory" : "simulated fault";
}

cudaError_t cudaMalloc(void **pointer, size_t size)
{
	SIM_FAULT(cudaError_t);
	*pointer = mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (*pointer == MAP_FAILED)
		return sim::remember(cudaErrorMemoryAllocation);
	allocations[static_cast<char *>(*pointer)] = size;
	return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t *free, size_t *total)
{
	*free = *total = SMALL_MEMORY_BYTES;
	for (const auto &[start, size] : allocations)
		*free -= std::min(*free, size);
	return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t size, cudaMemcpyKind kind, cudaStream_t stream)
{
	const Access access;

	if (kind != cudaMemcpyDefault && (on_device(to, size) != (kind != cudaMemcpyDeviceToHost) ||
	                                  on_device(from, size) != (kind != cudaMemcpyHostToDevice)))
		return sim::remember(cudaErrorInvalidValue);
	memcpy(to, from, size);
	sim::charge(stream, TRANSFER_NS, 0);
	return cudaSuccess;
}

cudaError_t cudaMemcpy(void *to, const void *from, size_t size, cudaMemcpyKind kind)
{
	const cudaError_t error = cudaMemcpyAsync(to, from, size, kind, nullptr);

	return error != cudaSuccess ? error : cudaStreamSynchronize(nullptr);
}

cudaError_t cudaMemsetAsync(void *to, int byte, size_t size, cudaStream_t stream)
{
	const Access access;

	if (!on_device(to, size))
		return sim::remember(cudaErrorInvalidValue);
	memset(to, byte, size);
	sim::charge(stream, TRANSFER_NS, 0);
	l2_is_cold |= size >= size_t{2} * sim::L2_BYTES;
	return cudaSuccess;
}

cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t bytes)
{
	if (limit == cudaLimitPersistingL2CacheSize)
		has_room_to_persist = bytes > 0;
	return cudaSuccess;
}

cudaError_t cudaCtxResetPersistingL2Cache()
{
	lines_persist = false;
	return cudaSuccess;
}
