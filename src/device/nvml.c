#include "device/nvml.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

bool kb_symbol_load(void *function, void *library, const char *name)
{
	void *symbol = dlsym(library, name);

	memcpy(function, &symbol, sizeof symbol);
	return symbol != NULL;
}

bool kb_nvml_open(kb_nvml *out)
{
	void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
	int (*init)(void);

	if (library == NULL || !kb_symbol_load(&init, library, "nvmlInit_v2") ||
	    !kb_symbol_load(&out->driver, library, "nvmlSystemGetDriverVersion") ||
	    !kb_symbol_load(&out->by_uuid, library, "nvmlDeviceGetHandleByUUID") || init() != 0)
		return false;
	kb_symbol_load(&out->card_of_slice, library, "nvmlDeviceGetDeviceHandleFromMigDeviceHandle");
	kb_symbol_load(&out->mig_mode, library, "nvmlDeviceGetMigMode");
	kb_symbol_load(&out->ecc_mode, library, "nvmlDeviceGetEccMode");
	kb_symbol_load(&out->power_limit, library, "nvmlDeviceGetEnforcedPowerLimit");
	kb_symbol_load(&out->clock, library, "nvmlDeviceGetClockInfo");
	kb_symbol_load(&out->highest_clock, library, "nvmlDeviceGetMaxClockInfo");
	kb_symbol_load(&out->temperature, library, "nvmlDeviceGetTemperature");
	if (!kb_symbol_load(&out->reasons, library, "nvmlDeviceGetCurrentClocksEventReasons"))
		kb_symbol_load(&out->reasons, library, "nvmlDeviceGetCurrentClocksThrottleReasons");
	out->entry_size = 24;
	if (!kb_symbol_load(&out->processes, library, "nvmlDeviceGetComputeRunningProcesses_v3") &&
	    !kb_symbol_load(&out->processes, library, "nvmlDeviceGetComputeRunningProcesses_v2")) {
		kb_symbol_load(&out->processes, library, "nvmlDeviceGetComputeRunningProcesses");
		out->entry_size = 16;
	}
	return true;
}

bool kb_nvml_find(kb_nvml_gpu *out, const kb_nvml *nvml, const char *uuid)
{
	char name[64];

	*out = (kb_nvml_gpu){0};
	snprintf(name, sizeof name, "GPU-%s", uuid);
	if (nvml->by_uuid(name, &out->device) == 0) {
		out->card = out->device;
		return true;
	}
	snprintf(name, sizeof name, "MIG-%s", uuid);
	out->is_slice = nvml->by_uuid(name, &out->device) == 0;
	if (out->is_slice && (nvml->card_of_slice == NULL || nvml->card_of_slice(out->device, &out->card) != 0))
		out->card = NULL;
	return out->is_slice;
}
