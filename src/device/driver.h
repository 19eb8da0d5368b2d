/* The CUDA driver's API. It is loaded only in child processes, since a broken driver may crash or hang. */
#ifndef KB_DEVICE_DRIVER_H
#define KB_DEVICE_DRIVER_H

#include "kbundle.h"

/* From cuda.h, which need not be installed. The simulated GPU is built with the real one. */
enum {
	KB_ATTRIBUTE_SM_COUNT = 16,
	KB_ATTRIBUTE_INTEGRATED = 18,
	KB_ATTRIBUTE_MEMORY_KHZ = 36,
	KB_ATTRIBUTE_BUS_BITS = 37,
	KB_ATTRIBUTE_L2_BYTES = 38,
	KB_ATTRIBUTE_MAJOR = 75,
	KB_ATTRIBUTE_MINOR = 76
};

/* Each returns 0 on success. */
typedef struct {
	int (*init)(unsigned flags);
	int (*version)(int *version);
	int (*count)(int *count);
	int (*get)(int *device, int ordinal);
	int (*name)(char *name, int size, int device);
	int (*attribute)(int *value, int attribute, int device);
	int (*memory)(size_t *bytes, int device);
	int (*uuid)(unsigned char (*uuid)[16], int device); /* may be NULL */

	bool can_launch; /* all of the following are there */
	int (*retain_context)(void **context, int device);
	int (*set_context)(void *context);
	int (*load_module)(void **module, const void *image);
	int (*find_kernel)(void **kernel, void *module, const char *name);
	int (*allocate)(uint64_t *address, size_t bytes);
	int (*fill)(uint64_t address, unsigned word, size_t words);
	int (*read)(void *out, uint64_t address, size_t bytes);
	int (*launch)(void *kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
	              unsigned block_y, unsigned block_z, unsigned shared_bytes, void *stream, void **arguments,
	              void **extra);
	int (*make_event)(void **event, unsigned flags);
	int (*record_event)(void *event, void *stream);
	int (*await_event)(void *event);
	int (*elapsed)(float *milliseconds, void *start, void *stop);
} kb_driver;

/* Returns NULL, or why there is no driver to use. */
const char *kb_driver_open(kb_driver *out);

#endif
