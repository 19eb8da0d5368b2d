/*
 * What a bundle's code takes from the machine when it runs: helper programs, libraries and Python modules. `run`
 * records them, so that a reviewer's machine can be asked for the same. All questions are put inside the sandbox,
 * because only what is there can help the code. Where one cannot be answered, the status is KB_ETOOL.
 */
#ifndef KB_TOOLCHAIN_NEEDS_H
#define KB_TOOLCHAIN_NEEDS_H

#include "model/result.h"
#include "sandbox/mounts.h"

/* Where the code would run. */
typedef struct {
	const kb_sandbox *sandbox;
	const char *folder;         /* below its root */
	const kb_list *environment; /* on top of the sandbox's */
	const char *python;         /* the interpreter to ask; NULL is python3 */
} kb_site;

typedef enum { KB_NEED_PROGRAM, KB_NEED_LIBRARY, KB_NEED_MODULE } kb_need;

typedef enum {
	KB_SCAN_PLAIN,  /* with whatever Python the sandbox has */
	KB_SCAN_SURVEY, /* it ends early, with `needs.python`, if the code names an interpreter */
	KB_SCAN_PYTHON  /* with the user's Python; it also records the versions of that, PyTorch and Triton */
} kb_scan_kind;

/* Starts with its kind. */
typedef struct {
	kb_scan_kind kind;
	kb_texts absent;    /* after a survey: the programs that the code names and the sandbox lacks */
	const char *prefix; /* of the interpreter that the code names, or NULL */
} kb_scan;

/* Fill in the result's `needs` anew, and for a command its `packages`, from the staged sources. */
kb_status kb_needs_record(kb_result *result, kb_scan *scan, kb_site place, kb_error *err);

/* Add those of `names` that are not here. This runs none of a bundle's code, unless the environment makes it. */
kb_status kb_needs_find_absent(kb_list *out, kb_site place, kb_need kind, const kb_list *names, kb_error *err);

/* Add those of `names` that no file is called in the sandbox's folders, where a program's own search path may lead. */
kb_status kb_needs_find_nowhere(kb_list *out, kb_site place, const kb_list *names, kb_error *err);

/* Add what keeps a program from starting, in words such as "the library libz.so.1". */
kb_status kb_needs_find_obstacles(kb_list *out, kb_site place, const char *program, kb_error *err);

/* Import the modules, and for each that fails add its name, a space and the error. */
kb_status kb_needs_try_imports(kb_list *out, kb_site place, const kb_list *modules, kb_error *err);

/* Add the instruction sets of this CPU, as Linux names them. */
void kb_cpu_features(kb_texts *out, kb_arena *arena);

int64_t kb_host_memory_bytes(void);

#endif
