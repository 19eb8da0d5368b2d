#include "run/probe.h"

#include "run/nvml.h"
#include "run/process.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

/* From cuda.h, which need not be installed. The simulated GPU is built with the real one. */
enum { ATTRIBUTE_SM_COUNT = 16, ATTRIBUTE_L2_BYTES = 38, ATTRIBUTE_MAJOR = 75, ATTRIBUTE_MINOR = 76 };
enum { CUDA_STUB = 34, CUDA_NO_DEVICE = 100, CUDA_DRIVER_MISMATCH = 803 };

enum { PROBE_TIMEOUT_S = 120 };

typedef struct {
	int (*init)(unsigned flags);
	int (*version)(int *version);
	int (*count)(int *count);
	int (*get)(int *device, int ordinal);
	int (*name)(char *name, int size, int device);
	int (*attribute)(int *value, int attribute, int device);
	int (*memory)(size_t *bytes, int device);
	int (*uuid)(unsigned char (*uuid)[16], int device);
} cuda_api;

static bool load_cuda(cuda_api *cuda, void *library)
{
	if (!kb_symbol_load(&cuda->uuid, library, "cuDeviceGetUuid_v2"))
		kb_symbol_load(&cuda->uuid, library, "cuDeviceGetUuid");
	return kb_symbol_load(&cuda->init, library, "cuInit") &&
	       kb_symbol_load(&cuda->version, library, "cuDriverGetVersion") &&
	       kb_symbol_load(&cuda->count, library, "cuDeviceGetCount") &&
	       kb_symbol_load(&cuda->get, library, "cuDeviceGet") &&
	       kb_symbol_load(&cuda->name, library, "cuDeviceGetName") &&
	       kb_symbol_load(&cuda->attribute, library, "cuDeviceGetAttribute") &&
	       kb_symbol_load(&cuda->memory, library, "cuDeviceTotalMem_v2");
}

static void explain(kb_probe *out, int code)
{
	const char *cause = "the driver fails; see whether nvidia-smi works";

	if (code == CUDA_STUB)
		cause = "libcuda.so.1 is the toolkit's stub; take its folder off LD_LIBRARY_PATH";
	else if (code == CUDA_NO_DEVICE)
		cause = "the driver sees none; look at CUDA_VISIBLE_DEVICES";
	else if (code == CUDA_DRIVER_MISMATCH)
		cause = "libcuda.so.1 does not match the kernel's driver; reboot or reinstall it";
	snprintf(out->problem, sizeof out->problem, "CUDA error %d: %s", code, cause);
	out->count = 0;
}

static int describe_gpu(kb_gpu *gpu, const cuda_api *cuda, int ordinal)
{
	unsigned char uuid[16];
	int device, code;

	if ((code = cuda->get(&device, ordinal)) != 0 ||
	    (code = cuda->name(gpu->name, sizeof gpu->name - 1, device)) != 0 ||
	    (code = cuda->attribute(&gpu->major, ATTRIBUTE_MAJOR, device)) != 0 ||
	    (code = cuda->attribute(&gpu->minor, ATTRIBUTE_MINOR, device)) != 0 ||
	    (code = cuda->attribute(&gpu->sm_count, ATTRIBUTE_SM_COUNT, device)) != 0 ||
	    (code = cuda->attribute(&gpu->l2_bytes, ATTRIBUTE_L2_BYTES, device)) != 0 ||
	    (code = cuda->memory(&gpu->memory_bytes, device)) != 0)
		return code;
	if (strstr(gpu->name, " MIG ") != NULL)
		gpu->mig = KB_MIG_ON;
	if (cuda->uuid == NULL || cuda->uuid(&uuid, device) != 0)
		return 0;
	for (size_t i = 0, len = 0; i < sizeof uuid; i++)
		len += (size_t)snprintf(gpu->uuid + len, sizeof gpu->uuid - len, "%s%02x",
		                        i >= 4 && i <= 10 && i % 2 == 0 ? "-" : "", uuid[i]);
	return 0;
}

static void ask_driver(kb_probe *out)
{
	void *library = dlopen("libcuda.so.1", RTLD_NOW);
	cuda_api cuda;
	int code;

	if (library == NULL || !load_cuda(&cuda, library)) {
		snprintf(out->problem, sizeof out->problem, "%s",
		         library == NULL ? "there is no NVIDIA driver (libcuda.so.1)" : "the NVIDIA driver is too old");
		return;
	}
	if ((code = cuda.init(0)) == 0 && (code = cuda.version(&out->cuda_version)) == 0)
		code = cuda.count(&out->count);
	if (out->count > KB_GPUS_MAX)
		out->count = KB_GPUS_MAX;
	for (int i = 0; code == 0 && i < out->count; i++)
		code = describe_gpu(&out->gpus[i], &cuda, i);
	if (code != 0 || out->count == 0)
		explain(out, code != 0 ? code : CUDA_NO_DEVICE);
}

static void ask_about(kb_gpu *gpu, const kb_nvml *nvml)
{
	unsigned current, pending, milliwatts;
	kb_nvml_gpu found;

	if (!kb_nvml_find(&found, nvml, gpu->uuid))
		return;
	if (found.is_slice) {
		gpu->mig = KB_MIG_ON;
		return;
	}
	if (gpu->mig == KB_MIG_UNKNOWN && nvml->mig_mode != NULL && nvml->mig_mode(found.card, &current, &pending) == 0)
		gpu->mig = current != 0 ? KB_MIG_ON : KB_MIG_OFF;
	if (nvml->power_limit != NULL && nvml->power_limit(found.card, &milliwatts) == 0)
		gpu->power_limit_mw = milliwatts;
}

static void ask_nvml(kb_probe *out)
{
	kb_nvml nvml;

	if (!kb_nvml_open(&nvml))
		return;
	if (nvml.driver(out->driver, sizeof out->driver - 1) != 0)
		out->driver[0] = '\0';
	for (int i = 0; i < out->count; i++)
		if (out->gpus[i].uuid[0] != '\0')
			ask_about(&out->gpus[i], &nvml);
}

/* Answers twice, so that a crash in NVML, which is optional, does not lose what the driver said. */
static void answer(int fd, const void *context)
{
	static kb_probe probe;
	kb_error ignored;

	(void)context;
	ask_driver(&probe);
	if (kb_fd_write(fd, &probe, sizeof probe, &ignored) != KB_OK || probe.count == 0)
		return;
	ask_nvml(&probe);
	kb_fd_write(fd, &probe, sizeof probe, &ignored);
}

kb_status kb_probe_gpus(kb_probe *out, kb_error *err)
{
	kb_exit ending = {0};
	kb_status rc = kb_process_run(&ending, &(kb_command){.function = answer, .timeout_s = PROBE_TIMEOUT_S}, err);
	size_t answers = ending.out.len / sizeof *out;

	memset(out, 0, sizeof *out);
	if (answers > 0)
		memcpy(out, ending.out.data + (answers - 1) * sizeof *out, sizeof *out);
	else
		snprintf(out->problem, sizeof out->problem, "the NVIDIA driver %s; see whether nvidia-smi works",
		         ending.timed_out ? "hangs" : "crashes");
	kb_exit_dispose(&ending);
	return rc;
}
