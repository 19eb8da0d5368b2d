#include "backend.h"

#include <cuda_runtime_api.h>
#include <stdio.h>

#define CHECK(call) check(call, #call)

static cudaStream_t stream;
static cudaEvent_t start, stop;
static void *flush_buffer;
static size_t flush_size;

static void check(cudaError_t code, const char *what)
{
	if (code != cudaSuccess)
		harness_fail("%s: CUDA error %d: %s", what, (int)code, cudaGetErrorString(code));
}

void backend_start(backend_info *out, bool flush)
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
	CHECK(cudaEventCreate(&stop));
	if (flush) {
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

void backend_upload(void *to, const void *from, size_t size)
{
	CHECK(cudaMemcpy(to, from, size, cudaMemcpyHostToDevice));
}

void backend_download(void *to, const void *from, size_t size)
{
	CHECK(cudaMemcpy(to, from, size, cudaMemcpyDeviceToHost));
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

void backend_sample_begin(void)
{
	if (flush_size > 0)
		backend_fill(flush_buffer, 0, flush_size);
	CHECK(cudaEventRecord(start, stream));
}

uint64_t backend_sample_end_ns(void)
{
	float ms;

	check(cudaEventRecord(stop, stream), "kb_launch");
	backend_finish("kb_launch");
	CHECK(cudaEventElapsedTime(&ms, start, stop));
	if (!(ms >= 0))
		harness_fail("the events give a time of %f ms", (double)ms);
	return (uint64_t)((double)ms * 1e6 + 0.5);
}
