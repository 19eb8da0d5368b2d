#include "runner/hardware.h"

#include "base/error.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/statvfs.h>

#define GIB (1024.0 * KB_MIB)
/* Two machines of one kind report slightly different sizes. */
#define SAME_SIZE 0.99
/* A program that finds the disk full often removes what it had begun. */
#define NEARLY_FULL_BYTES (64 * KB_MIB)

/* `signs` ends with NULL. */
static bool says(const kb_failure *failure, const char *const *signs)
{
	for (; *signs != NULL; signs++)
		if (strcasestr(kb_buf_text(&failure->ending->log), *signs) != NULL)
			return true;
	return false;
}

#define SAYS(failure, ...) says(failure, (const char *const[]){__VA_ARGS__, NULL})

static bool has_less_room(const kb_sandbox *sandbox, double bytes)
{
	struct statvfs disk;

	return statvfs(sandbox->scratch, &disk) == 0 &&
	       ((disk.f_blocks > 0 && (double)disk.f_bavail * (double)disk.f_frsize < bytes) ||
	        (disk.f_files > 0 && disk.f_favail == 0));
}

bool kb_scratch_is_full(const kb_sandbox *sandbox)
{
	return has_less_room(sandbox, KB_MIB / 16.0);
}

static void explain_disk(kb_buf *out, const kb_failure *failure)
{
	if (SAYS(failure, "No space left on device") && has_less_room(failure->place.sandbox, NEARLY_FULL_BYTES))
		kb_buf_puts(out, KB_DISK_FULL);
}

/* Of a version such as "12.8", or 0. */
static long version_number(const char *version)
{
	char *end;
	long major = strtol(kb_text_or(version, ""), &end, 10);

	return major > 0 && major < 1000 ? 1000 * major + (*end == '.' ? strtol(end + 1, NULL, 10) % 1000 : 0) : 0;
}

static void explain_driver(kb_buf *out, const kb_failure *failure)
{
	const kb_software *here = &failure->here->software;
	const char *used = failure->stored->software.cuda_driver;
	long driver = version_number(here->cuda_driver);

	if (driver == 0 || !SAYS(failure, "driver version is insufficient", "InsufficientDriver", "INSUFFICIENT_DRIVER",
	                         "driver on your system is too old", "unsupported toolchain", "UnsupportedPtxVersion",
	                         "UNSUPPORTED_PTX_VERSION", "requires a newer driver",
	                         "CUDA error 35:", "CUDA error 36:", "CUDA error 222:"))
		return;
	if (driver < version_number(used))
		kb_buf_printf(out, "the driver here is for CUDA %s, and the author's was for %s; upgrade it",
		              here->cuda_driver, used);
	else if (driver < version_number(here->cuda_toolkit) &&
	         !kb_text_equal(here->cuda_toolkit, failure->stored->software.cuda_toolkit))
		kb_buf_printf(
		        out,
		        "the driver here is for CUDA %s, and the toolkit is %s; upgrade the driver, or build with "
		        "an older toolkit",
		        here->cuda_driver, here->cuda_toolkit);
}

static void explain_gpu(kb_buf *out, const kb_failure *failure)
{
	const kb_device *here = kb_result_device(failure->here), *used = kb_result_device(failure->stored);
	bool is_another = used->compute_capability != NULL
	                          ? !kb_text_equal(here->compute_capability, used->compute_capability)
	                          : !kb_text_equal(here->name, used->name);

	if (kb_device_is_cpu(used))
		return;
	if (kb_device_is_cpu(here)) {
		if (SAYS(failure, "no CUDA-capable device", "NoDevice", "NO_DEVICE", "driver version is insufficient",
		         "no NVIDIA driver", "No CUDA GPUs"))
			kb_buf_printf(out, "it needs a GPU, and ran on the CPU here; rerun it on the author's %s",
			              used->name);
	} else if (is_another && SAYS(failure, "no kernel image", "NoKernelImage", "NO_BINARY_FOR_GPU",
	                              "invalid device function", "CUDA error 209:", "CUDA error 98:", "out of resource",
	                              "too many resources requested", "Unsupported gpu architecture",
	                              "not supported on .target", "requires .target", "ARCH_MISMATCH")) {
		kb_buf_printf(out, "its code does not run on this %s (%s); rerun it on a GPU like the author's %s",
		              here->name, kb_text_or(here->architecture, "unknown architecture"), used->name);
	} else if (SAYS(failure, "out of memory", "OUT_OF_MEMORY", "OutOfMemory", "cudaErrorMemoryAllocation",
	                "ALLOC_FAILED")) {
		if (here->memory_bytes > 0 && (double)here->memory_bytes < SAME_SIZE * (double)used->memory_bytes)
			kb_buf_printf(
			        out,
			        "this GPU has %.0f GiB of memory, and the author's had %.0f GiB; rerun it on a larger one",
			        (double)here->memory_bytes / GIB, (double)used->memory_bytes / GIB);
		else if (used->memory_bytes == 0 && !kb_text_equal(here->name, used->name))
			kb_buf_printf(out, "it does not fit this %s; rerun it on a GPU like the author's %s",
			              here->name, used->name);
	}
}

static void explain_cpu(kb_buf *out, const kb_failure *failure)
{
	const kb_result *stored = failure->stored;
	kb_texts features = {0};
	kb_arena arena = {0};

	if (failure->ending->code != 128 + SIGILL && !SAYS(failure, "Illegal instruction"))
		return;
	kb_cpu_features(&features, &arena);
	KB_EACH (feature, stored->needs.cpu_features)
		if (features.count > 0 && !kb_texts_have(&features, *feature) && out->len < 100)
			kb_buf_printf(out, "%s%s", out->len > 0 ? ", " : "this CPU lacks the author's ", *feature);
	if (stored->needs.cpu_features.count == 0 && stored->software.cpu != NULL &&
	    !kb_text_equal(stored->software.cpu, failure->here->software.cpu))
		kb_buf_puts(out, "this CPU lacks an instruction that the code uses");
	if (out->len > 0)
		kb_buf_printf(out, "; rerun it on one like the %s", kb_text_or(stored->software.cpu, "author's"));
	kb_arena_dispose(&arena);
}

static void explain_memory(kb_buf *out, const kb_failure *failure)
{
	double here = (double)kb_host_memory_bytes(), used = (double)failure->stored->needs.memory_bytes;

	if (failure->ending->ran_out_of_memory)
		kb_buf_puts(out, "this machine or its job ran out of memory, and Linux ended the step; give it more");
	else if (here < SAME_SIZE * used && SAYS(failure, "MemoryError", "bad_alloc", "Cannot allocate memory",
	                                         "can't allocate memory", "out of memory for"))
		kb_buf_printf(
		        out,
		        "this machine has %.0f GiB of memory, and the author's had %.0f GiB; rerun it on a larger one",
		        here / GIB, used / GIB);
}

void kb_hardware_explain(kb_buf *out, const kb_failure *failure)
{
	static void (*const causes[])(kb_buf *, const kb_failure *) = {explain_disk, explain_gpu, explain_driver,
	                                                               explain_cpu, explain_memory};

	for (size_t i = 0; i < KB_COUNT(causes) && out->len == 0; i++)
		causes[i](out, failure);
}
