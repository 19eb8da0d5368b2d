/* What the harness needs of a device. cpu.c and cuda.c each provide it, and end the process on any fault. */
#ifndef KB_HARNESS_BACKEND_H
#define KB_HARNESS_BACKEND_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
	void *stream;
	char name[256], runtime[32]; /* empty on the CPU */
} backend_info;

void backend_start(backend_info *out, bool flush);
void *backend_allocate(size_t size);
void backend_upload(void *to, const void *from, size_t size);
void backend_download(void *to, const void *from, size_t size);
void backend_fill(void *to, int byte, size_t size);

/* Wait for all work, and fail if any of it did. */
void backend_finish(const char *what);

/* One sample lies between these two. */
void backend_sample_begin(void);
uint64_t backend_sample_end_ns(void);

_Noreturn void harness_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
