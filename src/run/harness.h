/* The files of src/harness, which the build puts into the library. */
#ifndef KB_RUN_HARNESS_H
#define KB_RUN_HARNESS_H

#include "base/file.h"

typedef struct {
	const char *name; /* below src/harness */
	const unsigned char *data;
	size_t size;
} kb_embedded;

/* Ends with a NULL name. */
extern const kb_embedded kb_harness_files[];

const kb_embedded *kb_harness_find(const char *name);

/* Write them all into the harness folder below `work`. */
kb_status kb_harness_unpack(const char *work, kb_error *err);

#endif
