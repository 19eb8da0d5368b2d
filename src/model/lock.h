/* The exact packages that a run's compilers and Python came from. It names no host, and is its signer's statement. */
#ifndef KB_MODEL_LOCK_H
#define KB_MODEL_LOCK_H

#include "base/fields.h"

typedef struct {
	const char *channel, *subdir; /* such as conda-forge and linux-64 */
	const char *file;             /* NAME-VERSION-BUILD.conda */
	const char *sha256;           /* NULL if the installer did not record it */
} kb_conda_package;

typedef struct {
	const char *name;    /* in lower case, with dashes */
	const char *version; /* with its local tag, such as +cu130 */
	const char *files;   /* the SHA-256 of the digests in its RECORD; NULL if it has none */
} kb_python_package;

typedef struct {
	KB_ARRAY(kb_conda_package) conda;
	KB_ARRAY(kb_python_package) python; /* without those that conda installed */
} kb_lock;

extern const kb_field kb_lock_fields[];

typedef struct {
	const char *name, *version, *build;
} kb_conda_name;

/* The parts of a package's file name. They are empty if it has another form. */
kb_conda_name kb_conda_name_of(const char *file, kb_arena *arena);

#endif
