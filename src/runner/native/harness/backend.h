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

extern const bool backend_is_gpu;

/* With `hold`, a sample's work is all queued before its first part starts: timing method 2. */
void backend_start(backend_info *out, bool flush, bool hold);
void *backend_allocate(size_t size);
/* For copies that the kernel never sees, so they may lie on the host if the device is full. */
void *backend_allocate_spare(size_t size);
void backend_upload(void *to, const void *from, size_t size);
void backend_download(void *to, const void *from, size_t size);
/* Either end may be spare memory. */
void backend_copy(void *to, const void *from, size_t size);
void backend_fill(void *to, int byte, size_t size);

/* Wait for all work, and fail if any of it did. */
void backend_finish(const char *what);

/* One sample lies between these two. False means that the hold was too short, and it must be taken again. */
void backend_sample_begin(void);
bool backend_sample_end(uint64_t *ns);

/* The same from an idle, flushed device until all of it is idle again. `tail_ns` is the part after the second was
 * called. */
void backend_fence_begin(void);
uint64_t backend_fence_end_ns(uint64_t *tail_ns);

/* What the timer makes of harness_sleep(ns). */
uint64_t backend_time_sleep_ns(uint64_t ns);

void harness_sleep(uint64_t ns);
_Noreturn void harness_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
