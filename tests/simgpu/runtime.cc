// libcudart's memory, streams and events. Work is done at once and in order, on one virtual clock.
#include "runtime.h"
#include "machine.h"
#include "script.h"

#include <cstring>
#include <map>
#include <sys/mman.h>

struct CUevent_st {
	uint64_t at_ns;
	bool recorded;
};

struct CUstream_st {
};

namespace
{

// Not free, so that a flush or a copy inside a sample shows in its time.
constexpr uint64_t TRANSFER_NS = 7000000;

std::map<char *, size_t> allocations;
uint64_t now_ns, finished_ns;
bool l2_is_cold = true;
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

void sim::execute(Work work, void **arguments)
{
	const Access access;

	work(arguments);
	now_ns += l2_is_cold ? kernel_ns() : kernel_ns() / 2;
	l2_is_cold = false;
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

cudaError_t cudaMemcpy(void *to, const void *from, size_t size, cudaMemcpyKind kind)
{
	const Access access;

	if (on_device(to, size) != (kind != cudaMemcpyDeviceToHost) ||
	    on_device(from, size) != (kind != cudaMemcpyHostToDevice))
		return sim::remember(cudaErrorInvalidValue);
	memcpy(to, from, size);
	finished_ns = now_ns += TRANSFER_NS;
	return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void *to, int byte, size_t size, cudaStream_t)
{
	const Access access;

	if (!on_device(to, size))
		return sim::remember(cudaErrorInvalidValue);
	memset(to, byte, size);
	now_ns += TRANSFER_NS;
	l2_is_cold |= size >= size_t{2} * sim::L2_BYTES;
	return cudaSuccess;
}

cudaError_t cudaStreamCreate(cudaStream_t *stream)
{
	*stream = new CUstream_st;
	return cudaSuccess;
}

cudaError_t cudaDeviceSynchronize()
{
	SIM_FAULT(cudaError_t);
	finished_ns = now_ns;
	return cudaSuccess;
}

cudaError_t cudaEventCreate(cudaEvent_t *event)
{
	*event = new CUevent_st{};
	return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t)
{
	SIM_FAULT(cudaError_t);
	*event = {now_ns, true};
	return cudaSuccess;
}

cudaError_t cudaEventElapsedTime(float *ms, cudaEvent_t start, cudaEvent_t stop)
{
	SIM_FAULT(cudaError_t);
	if (!start->recorded || !stop->recorded)
		return sim::remember(cudaErrorInvalidResourceHandle);
	if (stop->at_ns > finished_ns)
		return cudaErrorNotReady;
	*ms = static_cast<float>(static_cast<double>(stop->at_ns - start->at_ns) / 1e6);
	return cudaSuccess;
}
