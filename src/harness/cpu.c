#include "backend.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

static struct timespec start;

void backend_start(backend_info *out, bool flush)
{
	(void)flush;
	memset(out, 0, sizeof *out);
}

void *backend_allocate(size_t size)
{
	void *memory = NULL;

	if (posix_memalign(&memory, 256, size) != 0)
		harness_fail("out of memory for a tensor of %zu bytes", size);
	return memory;
}

void backend_upload(void *to, const void *from, size_t size)
{
	memcpy(to, from, size);
}

void backend_download(void *to, const void *from, size_t size)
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

uint64_t backend_sample_end_ns(void)
{
	struct timespec stop;

	clock_gettime(CLOCK_MONOTONIC, &stop);
	return (uint64_t)((int64_t)(stop.tv_sec - start.tv_sec) * 1000000000 + (stop.tv_nsec - start.tv_nsec));
}
