// libnvidia-ml.so.1. Like the real one it sees every GPU, whatever CUDA_VISIBLE_DEVICES says.
#include "script.h"

#include <nvml.h>

static bool started;

static const sim::Gpu &gpu_of(nvmlDevice_t device)
{
	return *reinterpret_cast<const sim::Gpu *>(device);
}

nvmlReturn_t nvmlInit()
{
	SIM_FAULT(nvmlReturn_t);
	started = true;
	return NVML_SUCCESS;
}

nvmlReturn_t nvmlSystemGetDriverVersion(char *version, unsigned size)
{
	if (size < NVML_SYSTEM_DRIVER_VERSION_BUFFER_SIZE)
		return NVML_ERROR_INSUFFICIENT_SIZE;
	// Whatever was measured against this driver says so in its bundle.
	snprintf(version, size, "simulated");
	return started ? NVML_SUCCESS : NVML_ERROR_UNINITIALIZED;
}

nvmlReturn_t nvmlDeviceGetHandleByUUID(const char *uuid, nvmlDevice_t *device)
{
	for (const sim::Gpu &gpu : sim::all_gpus())
		if (gpu.uuid_text() == uuid) {
			*device = reinterpret_cast<nvmlDevice_t>(const_cast<sim::Gpu *>(&gpu));
			return NVML_SUCCESS;
		}
	return NVML_ERROR_NOT_FOUND;
}

nvmlReturn_t nvmlDeviceGetMigMode(nvmlDevice_t device, unsigned *current, unsigned *pending)
{
	SIM_FAULT(nvmlReturn_t);
	*current = *pending = NVML_DEVICE_MIG_DISABLE;
	return gpu_of(device).is_slice() ? NVML_ERROR_INVALID_ARGUMENT : NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetEnforcedPowerLimit(nvmlDevice_t device, unsigned *milliwatts)
{
	SIM_FAULT(nvmlReturn_t);
	*milliwatts = 1000 * gpu_of(device).watts;
	return NVML_SUCCESS;
}
