/* Finding the user's Python interpreter, and what is installed in it. */
#ifndef KB_TOOLCHAIN_PYTHON_H
#define KB_TOOLCHAIN_PYTHON_H

#include "model/result.h"

/* What harness/locate.py says of one. */
typedef struct {
	const char *executable; /* NULL until one has answered */
	int64_t version;        /* 309 for 3.9 */
	kb_texts prefixes, package_folders;
	kb_pairs versions; /* of its distributions, by their names as slugs */
	const char *pytorch;
	bool has_bytecode;
} kb_python;

/*
 * `given` is a program, a prefix or NULL. KB_ETOOL if it does not run or has no PyTorch. `stored` is the run that is
 * being repeated, or NULL.
 */
kb_status kb_python_locate(kb_python *out, const char *given, const kb_result *stored, kb_arena *arena, kb_error *err);

/* Say that a module is missing, with the version that `stored` used. Returns KB_ETOOL. */
kb_status kb_python_missing(const char *module, const kb_result *stored, kb_error *err);

#endif
