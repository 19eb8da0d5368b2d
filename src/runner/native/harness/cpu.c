#include "backend.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

const bool backend_is_gpu = false;

static struct timespec start;

void backend_start(backend_info *out, bool flush, bool hold)
{
	(void)flush;
	(void)hold;
	memset(out, 0, sizeof *out);
}

void *backend_allocate(size_t size)
{
	void *memory = NULL;

	if (posix_memalign(&memory, 256, size) != 0)
		harness_fail("out of memory for a tensor of %zu bytes", size);
	return memory;
}

void *backend_allocate_spare(size_t size)
{
	return backend_allocate(size);
}

void backend_upload(void *to, const void *from, size_t size)
{
	memcpy(to, from, size);
}

void backend_download(void *to, const void *from, size_t size)
{
	memcpy(to, from, size);
}

void backend_copy(void *to, const void *from, size_t size)
{
	memcpy(to, from, size);
}

void backend_fill(void *to, int byte, size_t size)
{
	memset(to, byte, size);
}

void backend_finish(const char *what)
{
	(void)what;
}

void backend_sample_begin(void)
{
	clock_gettime(CLOCK_MONOTONIC, &start);
}

static uint64_t elapsed_ns(void)
{
	struct timespec stop;

	clock_gettime(CLOCK_MONOTONIC, &stop);
	return (uint64_t)((int64_t)(stop.tv_sec - start.tv_sec) * 1000000000 + (stop.tv_nsec - start.tv_nsec));
}

bool backend_sample_end(uint64_t *ns)
{
	*ns = elapsed_ns();
	return true;
}

void backend_fence_begin(void)
{
	backend_sample_begin();
}

uint64_t backend_fence_end_ns(uint64_t *tail_ns)
{
	*tail_ns = 0;
	return elapsed_ns();
}

uint64_t backend_time_sleep_ns(uint64_t ns)
{
	backend_sample_begin();
	harness_sleep(ns);
	return elapsed_ns();
}
