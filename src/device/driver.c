#include "device/driver.h"

#include "device/nvml.h"

#include <dlfcn.h>

static bool load_launching(kb_driver *out, void *library)
{
	return kb_symbol_load(&out->retain_context, library, "cuDevicePrimaryCtxRetain") &&
	       kb_symbol_load(&out->set_context, library, "cuCtxSetCurrent") &&
	       kb_symbol_load(&out->load_module, library, "cuModuleLoadData") &&
	       kb_symbol_load(&out->find_kernel, library, "cuModuleGetFunction") &&
	       kb_symbol_load(&out->allocate, library, "cuMemAlloc_v2") &&
	       kb_symbol_load(&out->fill, library, "cuMemsetD32_v2") &&
	       kb_symbol_load(&out->read, library, "cuMemcpyDtoH_v2") &&
	       kb_symbol_load(&out->launch, library, "cuLaunchKernel") &&
	       kb_symbol_load(&out->make_event, library, "cuEventCreate") &&
	       kb_symbol_load(&out->record_event, library, "cuEventRecord") &&
	       kb_symbol_load(&out->await_event, library, "cuEventSynchronize") &&
	       (kb_symbol_load(&out->elapsed, library, "cuEventElapsedTime_v2") ||
	        kb_symbol_load(&out->elapsed, library, "cuEventElapsedTime"));
}

const char *kb_driver_open(kb_driver *out)
{
	void *library = dlopen("libcuda.so.1", RTLD_NOW);

	if (library == NULL)
		return "there is no NVIDIA driver (libcuda.so.1)";
	if (!kb_symbol_load(&out->uuid, library, "cuDeviceGetUuid_v2"))
		kb_symbol_load(&out->uuid, library, "cuDeviceGetUuid");
	out->can_launch = load_launching(out, library);
	if (kb_symbol_load(&out->init, library, "cuInit") &&
	    kb_symbol_load(&out->version, library, "cuDriverGetVersion") &&
	    kb_symbol_load(&out->count, library, "cuDeviceGetCount") &&
	    kb_symbol_load(&out->get, library, "cuDeviceGet") &&
	    kb_symbol_load(&out->name, library, "cuDeviceGetName") &&
	    kb_symbol_load(&out->attribute, library, "cuDeviceGetAttribute") &&
	    kb_symbol_load(&out->memory, library, "cuDeviceTotalMem_v2"))
		return NULL;
	return "the NVIDIA driver is too old";
}
