// The part of libcuda.so.1 that runs PTX. A launch takes the time that the script's rates give for the work that its
// last thread is seen to do, so a calibration comes out as those rates only if kbundle counts that work rightly.
#include "ptx.h"
#include "script.h"

#include <algorithm>
#include <cstring>
#include <cuda.h>

struct CUevent_st {
	double at_ns = -1;
};

struct CUfunc_st {
	sim::Kernel kernel;
	double time_ns = 0; // kbundle repeats the same launch, so it is run once
};

struct CUmod_st {
	std::map<std::string, CUfunc_st> functions;
};

static sim::Memory memory;
static CUcontext current;
static double now_ns;

CUresult cuCtxSetCurrent(CUcontext context)
{
	current = context;
	return CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
	static CUmod_st only;

	SIM_FAULT(CUresult);
	for (const auto &[name, kernel] : sim::parse_ptx(static_cast<const char *>(image)))
		only.functions[name].kernel = kernel;
	*module = &only;
	return current != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name)
{
	if (module->functions.count(name) == 0)
		return CUDA_ERROR_NOT_FOUND;
	*function = &module->functions[name];
	return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t bytes)
{
	SIM_FAULT(CUresult);
	*address = (memory.allocations.size() + 1) << 40;
	memory.allocations[*address] = {bytes, 0};
	return CUDA_SUCCESS;
}

CUresult cuMemsetD32(CUdeviceptr address, unsigned word, size_t count)
{
	if (memory.allocations.at(address).bytes != count * sizeof word)
		return CUDA_ERROR_INVALID_VALUE;
	// A script can make this call do nothing, as a broken GPU might.
	if (sim::fault("fill") == 0)
		memory.allocations[address].fill = word;
	return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoH(void *to, CUdeviceptr from, size_t bytes)
{
	if (bytes != sizeof(uint32_t))
		return CUDA_ERROR_INVALID_VALUE;
	std::memcpy(to, &memory.at(from), bytes);
	return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned blocks, unsigned grid_y, unsigned grid_z, unsigned threads,
                        unsigned block_y, unsigned block_z, unsigned, CUstream, void **arguments, void **)
{
	SIM_FAULT(CUresult);
	if (blocks == 0 || threads == 0 || threads > 1024 || grid_y * grid_z * block_y * block_z != 1)
		return CUDA_ERROR_INVALID_VALUE;
	if (function->time_ns == 0) {
		const sim::Effort each = sim::run_last_thread(function->kernel, arguments, blocks, threads, memory);
		const sim::Rates rates = sim::visible_gpus().at(0).rates;
		const double all = 1e9 * blocks * threads;

		function->time_ns = std::max({all * each.bytes / rates.bytes_per_second,
		                              all * each.flops / rates.flops_per_second, rates.latency_ns});
	}
	now_ns += function->time_ns;
	return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent *event, unsigned flags)
{
	static std::map<size_t, CUevent_st> events;

	*event = &events[events.size()];
	return flags == CU_EVENT_DEFAULT ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuEventRecord(CUevent event, CUstream)
{
	event->at_ns = now_ns;
	return CUDA_SUCCESS;
}

CUresult cuEventSynchronize(CUevent event)
{
	return event->at_ns >= 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent stop)
{
	*milliseconds = static_cast<float>((stop->at_ns - start->at_ns) / 1e6);
	return CUDA_SUCCESS;
}
