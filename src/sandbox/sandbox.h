/*
 * The private folder in which code is built and timed, and bubblewrap around it. Below `work`:
 *
 *   sources/  build/  outputs/    writable
 *   tmp/  shm/                    writable as /tmp and /dev/shm, and emptied for each program
 *   harness/  inputs/             read-only
 *   slot-N/                       outputs/, tmp/ and shm/ of a program that runs beside others
 *
 * Of the rest of `scratch` the code sees only python/, which is read-only.
 */
#ifndef KB_SANDBOX_SANDBOX_H
#define KB_SANDBOX_SANDBOX_H

#include "process/process.h"
#include "sandbox/mounts.h"

typedef struct {
	bool is_off; /* only the folders are made, and the code runs without bubblewrap */
	bool with_gpu;
	const char *parent; /* of the scratch folder; NULL is TMPDIR */
	kb_limit_options limits;
	const char *env; /* the folder of --env, or NULL */
	/*
	 * For the rebuild of a bundle whose toolchain has no "layout": a conda environment stays at its own path, and
	 * only the `cc` on PATH counts.
	 */
	bool has_first_layout;
} kb_sandbox_options;

/* Make the folders, put the harness there and find the toolchain. KB_ETOOL if bubblewrap cannot start. */
kb_status kb_sandbox_open(kb_sandbox *out, kb_sandbox_options options, kb_error *err);
/* Run `command`, whose `folder` is below the root and whose `envp` adds to a fixed environment. */
kb_status kb_sandbox_run(kb_exit *out, const kb_sandbox *sandbox, const kb_command *command, kb_error *err);
/* Only start it. Programs that are alive together each need a `slot` of their own, from 1; one that is alone has 0. */
kb_status kb_sandbox_start(kb_process *out, const kb_sandbox *sandbox, const kb_command *command, int slot,
                           kb_error *err);
/* The outputs folder of a slot from 1, as its program sees it. */
kb_status kb_sandbox_slot_outputs(char out[PATH_MAX], const kb_sandbox *sandbox, int slot, kb_error *err);
/* Once its program has ended, make that the outputs folder of `work`. */
kb_status kb_sandbox_take_outputs(const kb_sandbox *sandbox, int slot, kb_error *err);

/* Remove the scratch folder. */
void kb_sandbox_dispose(kb_sandbox *sandbox);

#endif
