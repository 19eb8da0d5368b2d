/* The files of src/harness, which the build puts into the library. */
#ifndef KB_RUN_EMBEDDED_H
#define KB_RUN_EMBEDDED_H

#include <stddef.h>

typedef struct {
	const char *name;
	const unsigned char *data;
	size_t size;
} kb_embedded;

/* Ends with a NULL name. */
extern const kb_embedded kb_harness_files[];

#endif
