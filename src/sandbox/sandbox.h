/*
 * The private folder in which code is built and timed, and bubblewrap around it. Below `work`:
 *
 *   sources/  build/  outputs/    writable
 *   tmp/  shm/                    writable as /tmp and /dev/shm, and emptied for each program
 *   harness/  inputs/             read-only
 *   slot-N/                       outputs/, tmp/ and shm/ of a program that runs beside others
 *
 * The rest of `scratch` is hidden from the code.
 */
#ifndef KB_SANDBOX_SANDBOX_H
#define KB_SANDBOX_SANDBOX_H

#include "base/buf.h"
#include "process/limits.h"
#include "process/process.h"

#include <limits.h>

#define KB_SANDBOX_ROOT "/kbundle"
/* The first second of 2000. Compilers copy the clock and the dates of files into what they build. */
#define KB_SOURCE_DATE 946684800

/* Always shown. Ends with NULL. */
extern const char *const kb_system_folders[];

/* Starts as {0}. */
typedef struct {
	char scratch[PATH_MAX], work[PATH_MAX];
	const char *root;     /* `work`, as the code sees it */
	char bwrap[PATH_MAX]; /* empty with --no-sandbox */
	kb_list folders;      /* of the host, to show read-only */
	kb_list links;        /* of the host, to make again: each one's path, then its target */
	kb_list hidden;       /* files and folders within those, to cover up */
	kb_list renamed;      /* each path that published text must not hold, then what stands for it */
	kb_buf path, library_path;
	size_t user_library_len; /* how much of `library_path` is the user's own, before the toolchain's */
	char nvcc[PATH_MAX];     /* with no link in it */
	kb_limits limits;
	bool has_nvcc, isolates_nvcc, with_gpu;
} kb_sandbox;

/*
 * Make the folders, below `parent` unless that is NULL, put the harness there and find the toolchain. KB_ETOOL if
 * `options` want bubblewrap and it cannot start.
 */
kb_status kb_sandbox_open(kb_sandbox *out, const kb_options *options, bool with_gpu, const char *parent, kb_error *err);
/* Its part that shows the compilers and the folders of LD_LIBRARY_PATH. */
void kb_sandbox_show_tools(kb_sandbox *sandbox);

/*
 * Make an absolute path of the host lead to the same file inside, read-only, through whatever links are on the
 * way. False if it is missing, or would show the home folder.
 */
bool kb_sandbox_show(kb_sandbox *sandbox, const char *path);
/* Cover a file or folder of the host, if it lies within one that is shown. */
void kb_sandbox_hide(kb_sandbox *sandbox, const char *path);
/* Whether the code would see this path, which has no link in it. */
bool kb_sandbox_shows(const kb_sandbox *sandbox, const char *real);
/* Put a folder first on the code's PATH. */
void kb_sandbox_search_first(kb_sandbox *sandbox, const char *folder);
/* Have kb_scrub_paths write `name` for a folder, unless that is the system's. */
void kb_sandbox_rename(kb_sandbox *sandbox, const char *folder, const char *name);

/* Run `command`, whose `folder` is below the root and whose `envp` adds to a fixed environment. */
kb_status kb_sandbox_run(kb_exit *out, const kb_sandbox *sandbox, const kb_command *command, kb_error *err);
/* Only start it. Programs that are alive together each need a `slot` of their own, from 1; one that is alone has 0. */
kb_status kb_sandbox_start(kb_process *out, const kb_sandbox *sandbox, const kb_command *command, int slot,
                           kb_error *err);
/* The outputs folder of a slot from 1, as its program sees it. */
kb_status kb_sandbox_slot_outputs(char out[PATH_MAX], const kb_sandbox *sandbox, int slot, kb_error *err);
/* Once its program has ended, make that the outputs folder of `work`. */
kb_status kb_sandbox_take_outputs(const kb_sandbox *sandbox, int slot, kb_error *err);

/* The home folder, with no link in it. False if there is none to speak of. */
bool kb_home_find(char out[PATH_MAX]);

/* Remove the scratch folder. */
void kb_sandbox_dispose(kb_sandbox *sandbox);

#endif
