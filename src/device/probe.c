#include "device/probe.h"

#include "base/stream.h"
#include "device/driver.h"
#include "device/nvml.h"
#include "process/process.h"

#include <stdio.h>
#include <string.h>

/* From cuda.h. */
enum { CUDA_STUB = 34, CUDA_NO_DEVICE = 100, CUDA_DRIVER_MISMATCH = 803 };

enum { PROBE_TIMEOUT_S = 120 };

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

/* Memory moves two words a cycle. A GPU that shares the host's memory reports a bus that is not the whole of it. */
static double peak_bytes_per_second(const kb_driver *cuda, int device)
{
	int integrated, khz, bits;

	if (cuda->attribute(&integrated, KB_ATTRIBUTE_INTEGRATED, device) != 0 || integrated != 0 ||
	    cuda->attribute(&khz, KB_ATTRIBUTE_MEMORY_KHZ, device) != 0 ||
	    cuda->attribute(&bits, KB_ATTRIBUTE_BUS_BITS, device) != 0)
		return 0;
	return 2 * 1e3 * khz * bits / 8;
}

/* The fp32 multiply-adds that an SM starts in a cycle, by the CUDA programming guide. 0 for a newer architecture. */
static int lanes_of(const kb_gpu *gpu)
{
	if (gpu->major == 7 || ((gpu->major == 6 || gpu->major == 8) && gpu->minor == 0))
		return 64;
	return gpu->major >= 5 && gpu->major <= 12 ? 128 : 0;
}

static int describe_gpu(kb_gpu *gpu, const kb_driver *cuda, int ordinal)
{
	unsigned char uuid[16];
	int device, code;

	if ((code = cuda->get(&device, ordinal)) != 0 ||
	    (code = cuda->name(gpu->name, sizeof gpu->name - 1, device)) != 0 ||
	    (code = cuda->attribute(&gpu->major, KB_ATTRIBUTE_MAJOR, device)) != 0 ||
	    (code = cuda->attribute(&gpu->minor, KB_ATTRIBUTE_MINOR, device)) != 0 ||
	    (code = cuda->attribute(&gpu->sm_count, KB_ATTRIBUTE_SM_COUNT, device)) != 0 ||
	    (code = cuda->attribute(&gpu->l2_bytes, KB_ATTRIBUTE_L2_BYTES, device)) != 0 ||
	    (code = cuda->memory(&gpu->memory_bytes, device)) != 0)
		return code;
	gpu->peak_bytes_per_second = peak_bytes_per_second(cuda, device);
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
	kb_driver cuda;
	const char *problem = kb_driver_open(&cuda);
	int code;

	if (problem != NULL) {
		snprintf(out->problem, sizeof out->problem, "%s", problem);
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
	unsigned current, pending, milliwatts, megahertz;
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
	if (nvml->highest_clock != NULL && nvml->highest_clock(found.card, KB_NVML_CLOCK_SM, &megahertz) == 0)
		gpu->peak_flops_per_second = 2 * 1e6 * megahertz * gpu->sm_count * lanes_of(gpu);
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
