/* Files that the build puts into the library as they are: the harnesses, and the report's style sheet. */
#ifndef KB_BASE_EMBEDDED_H
#define KB_BASE_EMBEDDED_H

#include "kbundle.h"

typedef struct {
	const char *name; /* below src/ */
	const char *text; /* NUL-terminated */
	size_t size;
} kb_embedded;

/* Ends with a NULL name. embed.sh writes it. */
extern const kb_embedded kb_embedded_files[];

/* The text of a file such as "harness/locate.py", which must be among them. */
const char *kb_embedded_text(const char *name);

/* Write those whose names start with `prefix`, under those names, below `folder`. */
kb_status kb_embedded_unpack(const char *folder, const char *prefix, kb_error *err);

#endif
