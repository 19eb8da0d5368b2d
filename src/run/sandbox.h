/*
 * The private folder in which code is built and timed, and bubblewrap around it. Below `work`:
 *
 *   sources/  build/  outputs/    writable
 *   harness/  inputs/             read-only
 *
 * The rest of `scratch` is hidden from the code.
 */
#ifndef KB_RUN_SANDBOX_H
#define KB_RUN_SANDBOX_H

#include "run/process.h"

#define KB_SANDBOX_ROOT "/kbundle"

/* Starts as {0}. */
typedef struct {
	char scratch[PATH_MAX], work[PATH_MAX];
	const char *root;     /* `work`, as the code sees it */
	char bwrap[PATH_MAX]; /* empty with --no-sandbox */
	kb_list folders;      /* of the host, to show read-only */
	kb_buf path, library_path;
	bool has_nvcc, with_gpu;
} kb_sandbox;

/* Make the folders and find the toolchain. KB_ETOOL if `enabled` is set and bubblewrap cannot start. */
kb_status kb_sandbox_open(kb_sandbox *out, bool enabled, bool with_gpu, kb_error *err);

/* Run `command`, whose `folder` is below the root and whose `envp` adds to a fixed environment. */
kb_status kb_sandbox_run(kb_exit *out, const kb_sandbox *sandbox, const kb_command *command, kb_error *err);

/* Take the scratch and home folders out of text that will be published. */
void kb_sandbox_scrub(kb_buf *text, const kb_sandbox *sandbox);

/* Remove the scratch folder. */
void kb_sandbox_dispose(kb_sandbox *sandbox);

#endif
