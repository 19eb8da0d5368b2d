/* A sandbox's folders, and which of this machine's files its code can see. */
#ifndef KB_SANDBOX_MOUNTS_H
#define KB_SANDBOX_MOUNTS_H

#include "process/limits.h"

#define KB_SYSTEM_PATH "/usr/local/bin:/usr/bin:/bin"
/*
 * Where the code sees its Python environment. GCC puts a system header's real path into what it builds if that is
 * shorter than the path it was given, so this one is as short as the usual prefixes.
 */
#define KB_SANDBOX_PYTHON "/kbpy"
/* Where it sees compilers from conda or pip, which write their own folder into what they build. */
#define KB_SANDBOX_TOOLS "/kbenv"
/* Below the folder of --env. */
#define KB_ENV_PREFIX "conda"
#define KB_ENV_RECORD "environment.json"
/* The first second of 2000. Compilers copy the clock and the dates of files into what they build. */
#define KB_SOURCE_DATE 946684800

/* Always shown. Ends with NULL. */
extern const char *const kb_system_folders[];

/* Starts as {0}. */
typedef struct {
	char scratch[PATH_MAX], work[PATH_MAX];
	const char *root;     /* `work`, as the code sees it */
	char bwrap[PATH_MAX]; /* empty with --no-sandbox */
	kb_list folders;      /* and files of the host, to show read-only */
	kb_list links;        /* of the host, to make again: each one's path, then its target */
	kb_list hidden;       /* files and folders within those, to cover up */
	kb_list renamed;      /* each path that published text must not hold, then what stands for it */
	kb_buf path, library_path;
	size_t user_library_len;   /* how much of `library_path` is the user's own, before the toolchain's */
	char nvcc[PATH_MAX];       /* with no link in it */
	char python[PATH_MAX];     /* the folder to show at KB_SANDBOX_PYTHON, or empty */
	char moved[PATH_MAX];      /* the folder whose shown parts are at KB_SANDBOX_TOOLS too, or empty */
	char env[PATH_MAX];        /* the conda prefix of --env, or empty; it is a stranger's choice of packages */
	kb_list patched;           /* each a copy of a file with that place in it, then the file that it covers */
	kb_list compiler_prefixes; /* outside /usr */
	kb_list variables;         /* that the compilers need */
	kb_limits limits;
	bool has_nvcc, isolates_nvcc, with_gpu;
	bool has_first_layout;      /* as in kb_sandbox_options */
	bool has_real_device_query; /* __nvcc_device_query is left as it is, so it fails without a GPU */
} kb_sandbox;

/*
 * Make an absolute path of the host lead to the same file inside, read-only, through whatever links are on the
 * way. False if it is missing, or would show the home folder.
 */
bool kb_sandbox_show(kb_sandbox *sandbox, const char *path);
/* The same for a folder of --mount, whose path is then kept out of logs. */
kb_status kb_sandbox_grant(kb_sandbox *sandbox, const char *given, kb_error *err);
/* Whether a path is the system's, and so is there in every sandbox. */
bool kb_sandbox_always_shows(const char *path);
/* False for a path, with no link in it, that would show the home or the scratch folder with it. */
bool kb_sandbox_may_show(const kb_sandbox *sandbox, const char *real);
/* Cover a file or folder of the host, if it lies within one that is shown. */
void kb_sandbox_hide(kb_sandbox *sandbox, const char *path);
/* Whether the code would see this path, which has no link in it. */
bool kb_sandbox_shows(const kb_sandbox *sandbox, const char *real);
/* The path by which the code should reach a file of the host. `out` is not `path`. */
const char *kb_sandbox_inside(char out[PATH_MAX], const kb_sandbox *sandbox, const char *path);
/* Put a folder first on the code's PATH. */
void kb_sandbox_search_first(kb_sandbox *sandbox, const char *folder);
/* Have kb_scrub_paths write `name` for a folder, unless that is the system's. */
void kb_sandbox_rename(kb_sandbox *sandbox, const char *folder, const char *name);

/* The home folder, with no link in it. False if there is none to speak of. */
bool kb_home_find(char out[PATH_MAX]);

#endif
