/* What an environment for a bundle should hold. A lock is a stranger's input, so all of it is checked here first. */
#ifndef KB_ENV_WANTED_H
#define KB_ENV_WANTED_H

#include "model/result.h"

#define KB_CONDA_FORGE "conda-forge"

/* A tool that the author had from the system, for which conda-forge's build stands in. */
typedef struct {
	const char *key;     /* in a toolchain, or "python" */
	const char *stated;  /* the author's, as the bundle has it; "" if any will do */
	const char *version; /* digits and dots, or "" */
	kb_texts pinned;     /* conda's packages that take that version */
	kb_texts others;     /* and those that go with them */
} kb_wanted_tool;

/* Starts as {0}. */
typedef struct {
	kb_arena arena;
	kb_lock lock;
	kb_texts refused; /* the files in it from a channel that is not allowed */
	KB_ARRAY(kb_wanted_tool) tools;
	bool is_inferred;   /* a run has no lock, so the packages that it names need their dependencies too */
	bool uses_conda_cc; /* under the long name that conda's activation gives it */
} kb_wanted;

/* Add what a run needs. Where runs disagree, the first decides. `channels` may be NULL. A bad lock is KB_EINPUT. */
kb_status kb_wanted_add(kb_wanted *wanted, const kb_result *run, const char *const *channels, kb_listener listener,
                        kb_error *err);

/* A tool's packages for conda, with the first `parts` numbers of its version. */
void kb_wanted_put_specs(kb_list *out, const kb_wanted_tool *tool, size_t parts);

/* The version in a line such as "cc (Debian 12.2.0-14) 12.2.0", or "". */
const char *kb_version_in(const char *line, kb_arena *arena);

#endif
