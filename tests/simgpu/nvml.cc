// libnvidia-ml.so.1. Like the real one it sees every GPU, whatever CUDA_VISIBLE_DEVICES says.
#include "script.h"

#include <dirent.h>
#include <fstream>
#include <nvml.h>

static bool started;

// kbundle asks for the ECC mode once in each launch, at its start.
static size_t launches;

static uint64_t for_this_launch(const std::vector<uint64_t> &values)
{
	return values.empty() ? 0 : values[(launches + values.size() - 1) % values.size()];
}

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

nvmlReturn_t nvmlDeviceGetDeviceHandleFromMigDeviceHandle(nvmlDevice_t slice, nvmlDevice_t *device)
{
	*device = slice;
	return gpu_of(slice).is_slice() ? NVML_SUCCESS : NVML_ERROR_INVALID_ARGUMENT;
}

nvmlReturn_t nvmlDeviceGetEccMode(nvmlDevice_t, nvmlEnableState_t *current, nvmlEnableState_t *pending)
{
	SIM_FAULT(nvmlReturn_t);
	launches++;
	*current = *pending = NVML_FEATURE_ENABLED;
	return NVML_SUCCESS;
}

// Each GPU has its own figures, so that a test can tell whose were taken.
nvmlReturn_t nvmlDeviceGetClockInfo(nvmlDevice_t device, nvmlClockType_t type, unsigned *megahertz)
{
	SIM_FAULT(nvmlReturn_t);
	*megahertz = type == NVML_CLOCK_SM ? 15 * gpu_of(device).sms : 2619;
	return type == NVML_CLOCK_SM || type == NVML_CLOCK_MEM ? NVML_SUCCESS : NVML_ERROR_INVALID_ARGUMENT;
}

nvmlReturn_t nvmlDeviceGetMaxClockInfo(nvmlDevice_t, nvmlClockType_t type, unsigned *megahertz)
{
	*megahertz = 1980;
	return type == NVML_CLOCK_SM ? NVML_SUCCESS : NVML_ERROR_INVALID_ARGUMENT;
}

nvmlReturn_t nvmlDeviceGetTemperature(nvmlDevice_t device, nvmlTemperatureSensors_t sensor, unsigned *celsius)
{
	SIM_FAULT(nvmlReturn_t);
	*celsius = gpu_of(device).watts / 10;
	return sensor == NVML_TEMPERATURE_GPU ? NVML_SUCCESS : NVML_ERROR_INVALID_ARGUMENT;
}

nvmlReturn_t nvmlDeviceGetCurrentClocksThrottleReasons(nvmlDevice_t device, unsigned long long *mask)
{
	SIM_FAULT(nvmlReturn_t);
	*mask = for_this_launch(gpu_of(device).throttle);
	return NVML_SUCCESS;
}

#ifndef OLD_DRIVER
nvmlReturn_t nvmlDeviceGetCurrentClocksEventReasons(nvmlDevice_t device, unsigned long long *mask)
{
	SIM_FAULT(nvmlReturn_t);
	*mask = for_this_launch(gpu_of(device).throttle);
	return NVML_SUCCESS;
}
#endif

// Any process that has the simulated runtime of this machine loaded is on the GPU.
static std::vector<unsigned> users()
{
	std::vector<unsigned> found;
	DIR *all = opendir("/proc");

	while (const dirent *entry = all != nullptr ? readdir(all) : nullptr) {
		std::ifstream maps(std::string("/proc/") + entry->d_name + "/maps");

		for (std::string line; std::isdigit(entry->d_name[0]) != 0 && std::getline(maps, line);)
			if (line.find(sim::folder() + "/libcudart") != std::string::npos) {
				found.push_back(std::stoul(entry->d_name));
				break;
			}
	}
	if (all != nullptr)
		closedir(all);
	return found;
}

nvmlReturn_t nvmlDeviceGetComputeRunningProcesses(nvmlDevice_t device, unsigned *count, nvmlProcessInfo_t *entries)
{
	SIM_FAULT(nvmlReturn_t);
	std::vector<unsigned> ids = users();
	const unsigned room = *count;
	static size_t lists;

	if (!ids.empty() && lists++ < gpu_of(device).gone_lists)
		ids.push_back(1U << 30); // above any pid_max
	ids.resize(ids.size() + for_this_launch(gpu_of(device).others) + (gpu_of(device).has_visitor && !ids.empty()),
	           1);
	*count = ids.size();
	for (unsigned i = 0; i < room && i < *count; i++)
		entries[i] = {ids[i], 0, 0, 0};
	return *count <= room ? NVML_SUCCESS : NVML_ERROR_INSUFFICIENT_SIZE;
}
