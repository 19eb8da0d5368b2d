#include "backend.h"

#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(call) check(call, #call)

enum { FIRST_HOLD_NS = 200000, HOLD_MAX_NS = 250000000 };

const bool backend_is_gpu = true;

static cudaStream_t stream, idle_stream;
static cudaEvent_t start, returned, stop;
static bool has_persisting_l2;
static uint64_t hold_ns;
static void *flush_buffer;
static size_t flush_size;

static void check(cudaError_t code, const char *what)
{
	if (code != cudaSuccess)
		harness_fail("%s: CUDA error %d: %s", what, (int)code, cudaGetErrorString(code));
}

void backend_start(backend_info *out, bool flush, bool hold)
{
	struct cudaDeviceProp device;
	int version;

	/* kbundle makes the chosen GPU the only visible one. */
	CHECK(cudaSetDevice(0));
	CHECK(cudaGetDeviceProperties(&device, 0));
	CHECK(cudaRuntimeGetVersion(&version));
	/* A blocking stream, so that work on the default stream falls between the events too. */
	CHECK(cudaStreamCreate(&stream));
	CHECK(cudaEventCreate(&start));
	CHECK(cudaEventCreate(&returned));
	CHECK(cudaEventCreate(&stop));
	hold_ns = hold ? FIRST_HOLD_NS : 0;
	if (flush) {
		has_persisting_l2 = device.persistingL2CacheMaxSize > 0;
		flush_size = 2 * (size_t)device.l2CacheSize;
		flush_buffer = backend_allocate(flush_size);
	}
	out->stream = stream;
	snprintf(out->name, sizeof out->name, "%s", device.name);
	snprintf(out->runtime, sizeof out->runtime, "%d.%d", version / 1000, version % 1000 / 10);
}

void *backend_allocate(size_t size)
{
	void *memory = NULL;

	CHECK(cudaMalloc(&memory, size));
	return memory;
}

void *backend_allocate_spare(size_t size)
{
	size_t free_bytes, total_bytes;
	void *memory;

	/* The kernel may allocate in each call, so much is left to it. */
	CHECK(cudaMemGetInfo(&free_bytes, &total_bytes));
	if (free_bytes >= size + total_bytes / 4)
		return backend_allocate(size);
	if ((memory = malloc(size)) == NULL)
		harness_fail("out of memory for a copy of %zu bytes", size);
	return memory;
}

void backend_upload(void *to, const void *from, size_t size)
{
	CHECK(cudaMemcpy(to, from, size, cudaMemcpyDefault));
}

void backend_download(void *to, const void *from, size_t size)
{
	CHECK(cudaMemcpy(to, from, size, cudaMemcpyDefault));
}

void backend_copy(void *to, const void *from, size_t size)
{
	CHECK(cudaMemcpyAsync(to, from, size, cudaMemcpyDefault, stream));
}

void backend_fill(void *to, int byte, size_t size)
{
	CHECK(cudaMemsetAsync(to, byte, size, stream));
}

void backend_finish(const char *what)
{
	/* A launch that never started shows in the first, and a fault while running in the second. */
	check(cudaGetLastError(), what);
	check(cudaDeviceSynchronize(), what);
}

static uint64_t elapsed_ns(cudaEvent_t first, cudaEvent_t second)
{
	float ms;

	CHECK(cudaEventElapsedTime(&ms, first, second));
	if (!(ms >= 0))
		harness_fail("the events give a time of %f ms", (double)ms);
	return (uint64_t)((double)ms * 1e6 + 0.5);
}

/* It waits for nothing but the clock, so it cannot hang whatever the kernel's host code does. */
static void CUDART_CB hold_stream(void *ns)
{
	harness_sleep(*(const uint64_t *)ns);
}

void backend_sample_begin(void)
{
	/* Lines that were marked as persisting would survive the flush. */
	if (has_persisting_l2)
		CHECK(cudaCtxResetPersistingL2Cache());
	if (hold_ns > 0)
		CHECK(cudaLaunchHostFunc(stream, hold_stream, &hold_ns));
	if (flush_size > 0)
		backend_fill(flush_buffer, 0, flush_size);
	CHECK(cudaEventRecord(start, stream));
}

bool backend_sample_end(uint64_t *ns)
{
	bool too_late;

	check(cudaEventRecord(stop, stream), "kb_launch");
	check(cudaGetLastError(), "kb_launch");
	too_late = hold_ns > 0 && cudaEventQuery(start) != cudaErrorNotReady;
	/* "Not ready" is no fault, and a real one comes back from the wait. */
	(void)cudaGetLastError();
	backend_finish("kb_launch");
	*ns = elapsed_ns(start, stop);
	if (too_late && (hold_ns *= 2) > HOLD_MAX_NS)
		harness_fail("kb_launch waits for the GPU, or takes over 0.2 s to return; time it with --method 1");
	return !too_late;
}

void backend_fence_begin(void)
{
	/* Nothing else runs on it, so its events tell when the host got there. */
	if (idle_stream == NULL)
		CHECK(cudaStreamCreateWithFlags(&idle_stream, cudaStreamNonBlocking));
	if (flush_size > 0)
		backend_fill(flush_buffer, 0, flush_size);
	backend_finish("kb_launch");
	CHECK(cudaEventRecord(start, idle_stream));
}

uint64_t backend_fence_end_ns(uint64_t *tail_ns)
{
	check(cudaEventRecord(returned, idle_stream), "kb_launch");
	backend_finish("kb_launch");
	CHECK(cudaEventRecord(stop, idle_stream));
	backend_finish("kb_launch");
	*tail_ns = elapsed_ns(returned, stop);
	return elapsed_ns(start, stop);
}

uint64_t backend_time_sleep_ns(uint64_t ns)
{
	CHECK(cudaEventRecord(start, stream));
	CHECK(cudaEventSynchronize(start));
	harness_sleep(ns);
	CHECK(cudaEventRecord(stop, stream));
	backend_finish("timing a pause");
	return elapsed_ns(start, stop);
}
