/* Finding the user's Python interpreter, and what is installed in it. */
#ifndef KB_TOOLCHAIN_PYTHON_H
#define KB_TOOLCHAIN_PYTHON_H

#include "model/result.h"
#include "sandbox/mounts.h"
#include "toolchain/choice.h"

/* What harness/locate.py says of one. */
typedef struct {
	const char *executable;      /* NULL until one has answered */
	const char *base_executable; /* the same outside any virtual environment */
	int64_t version;             /* 309 for 3.9 */
	const char *release;         /* such as "3.9.18" */
	kb_texts prefixes;           /* its own, then that of the base */
	kb_texts package_folders;
	kb_pairs versions; /* of its distributions, by their names as slugs */
	const char *pytorch;
	bool has_bytecode;
	bool is_discovered; /* a .venv that the user did not name, so that it may be a stranger's */
} kb_python;

/* Ask the chosen interpreter about itself. KB_ETOOL if it does not run, or is too old. `sandbox` may be NULL. */
kb_status kb_python_find(kb_python *out, const kb_python_choice *choice, const kb_sandbox *sandbox, kb_arena *arena,
                         kb_error *err);

/* Choose from the current folder, find it, and demand PyTorch. `stored` is the run being repeated, or NULL. */
kb_status kb_python_locate(kb_python *out, const char *given, const kb_result *stored, kb_arena *arena, kb_error *err);

/* The version of a distribution, or NULL. */
const char *kb_python_version_of(const kb_python *python, const char *name);

/* What --python names, or else the Python of --env if that has one, or else NULL. */
const char *kb_python_of_environment(const char *given, const kb_sandbox *sandbox, kb_arena *arena);

/*
 * Run a script of kbundle's outside the sandbox, and read the JSON on its last line through `fields`. The Python of
 * --env is confined all the same. `sandbox` may be NULL.
 */
kb_status kb_python_ask(void *out, const kb_field *fields, const kb_list *argv, const kb_sandbox *sandbox,
                        kb_arena *arena, kb_error *err);

/* Say that a module is missing, with the version that `stored` used. Returns KB_ETOOL. */
kb_status kb_python_missing(const char *module, const kb_result *stored, kb_error *err);

#endif
