/* The standard files that describe an environment, from which other tools can make it too. */
#ifndef KB_ENV_FILES_H
#define KB_ENV_FILES_H

#include "env/wanted.h"

#define KB_EXPLICIT_LIST "conda-explicit.txt"
#define KB_REQUIREMENTS "requirements.txt"
#define KB_PYLOCK "pylock.toml"

/* KB_EINPUT unless the folder is missing, empty, or an environment's. */
kb_status kb_env_check_folder(const char *folder, kb_error *err);

/* Write those that apply. `alias` is the address under which conda's channels lie, or NULL for the usual one. */
kb_status kb_env_write_files(const char *folder, const kb_wanted *wanted, const char *id, const char *alias,
                             kb_error *err);

/* Its line in an explicit list. `alias` is as above. */
const char *kb_conda_address(const kb_conda_package *one, const char *alias, kb_arena *arena);

/* NAME==VERSION, or the name alone if the version is unknown. */
void kb_requirement_put(kb_buf *out, const kb_python_package *one, bool with_local_tag);

/* The build of PyTorch that a version's local tag names, such as cu130, or NULL. */
const char *kb_torch_backend(const kb_lock *lock);

#endif
