// libcuda.so.1. cuda.h renames some of these to their _v2 symbols, as it does for the real driver.
#include "script.h"

#include <cstring>
#include <cuda.h>

static std::vector<sim::Gpu> gpus;
static size_t persisting_bytes;
static bool has_context;

static bool exists(CUdevice device)
{
	return device >= 0 && static_cast<size_t>(device) < gpus.size();
}

CUresult cuInit(unsigned flags)
{
	SIM_FAULT(CUresult);
	gpus = sim::visible_gpus();
	return flags != 0 ? CUDA_ERROR_INVALID_VALUE : gpus.empty() ? CUDA_ERROR_NO_DEVICE : CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *version)
{
	*version = sim::driver_version() != 0 ? sim::driver_version() : CUDA_VERSION;
	return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count)
{
	*count = static_cast<int>(gpus.size());
	return gpus.empty() ? CUDA_ERROR_NOT_INITIALIZED : CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
	*device = ordinal;
	return exists(ordinal) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device)
{
	SIM_FAULT(CUresult);
	snprintf(name, static_cast<size_t>(size), "%s", gpus.at(device).name.c_str());
	return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device)
{
	const sim::Gpu &gpu = gpus.at(device);

	switch (attribute) {
	case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
		*value = gpu.sms;
		break;
	case CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE:
		*value = sim::L2_BYTES;
		break;
	case CU_DEVICE_ATTRIBUTE_INTEGRATED:
		*value = 0;
		break;
	case CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE:
		*value = 2619000;
		break;
	case CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH:
		*value = 5120;
		break;
	case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
		*value = gpu.major;
		break;
	case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
		*value = gpu.minor;
		break;
	default:
		return CUDA_ERROR_INVALID_VALUE;
	}
	return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice device)
{
	*bytes = exists(device) ? gpus.at(device).memory_gib << 30 : 0;
	return exists(device) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetUuid(CUuuid *uuid, CUdevice device)
{
	memcpy(uuid->bytes, gpus.at(device).uuid.data(), sizeof uuid->bytes);
	return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device)
{
	SIM_FAULT(CUresult);
	has_context = true;
	*context = reinterpret_cast<CUcontext>(&has_context);
	return device == 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned *flags, int *active)
{
	*flags = 0;
	*active = has_context ? 1 : 0;
	return device == 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuCtxSetLimit(CUlimit limit, size_t bytes)
{
	persisting_bytes = bytes;
	return limit == CU_LIMIT_PERSISTING_L2_CACHE_SIZE ? CUDA_SUCCESS : CUDA_ERROR_UNSUPPORTED_LIMIT;
}

CUresult cuCtxGetLimit(size_t *bytes, CUlimit limit)
{
	if (limit != CU_LIMIT_PERSISTING_L2_CACHE_SIZE)
		return CUDA_ERROR_UNSUPPORTED_LIMIT;
	*bytes = persisting_bytes;
	return CUDA_SUCCESS;
}

// In the log of simulated_cuda.py.
CUresult cuCtxResetPersistingL2Cache()
{
	fputs("sim: reset\n", stderr);
	return CUDA_SUCCESS;
}
