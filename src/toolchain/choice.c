#include "toolchain/choice.h"

#include "base/error.h"
#include "base/text.h"
#include "process/process.h"
#include "sandbox/mounts.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { LINKS_MAX = 8 };

static bool holds(const char *folder, const char *name)
{
	char path[PATH_MAX];

	return kb_path_try_join(path, folder, name) && kb_path_exists(path);
}

bool kb_python_is_interpreter(const char *program)
{
	const char *name = kb_path_name(program);

	return kb_text_starts(name, "python") &&
	       name[strlen("python") + strspn(name + strlen("python"), "0123456789.")] == '\0';
}

/*
 * A download can hold a .venv too, and what is started here runs outside the sandbox. So the interpreter must be one
 * that the download cannot have brought, named by an absolute link as venv and uv write it.
 */
static bool find_base(char out[PATH_MAX], const char *venv, const char *project)
{
	char bin[PATH_MAX], link[PATH_MAX], target[PATH_MAX] = "python3";

	for (int i = 0; i < LINKS_MAX && strchr(target, '/') == NULL; i++) {
		ssize_t len = kb_path_try_join(bin, venv, "bin") && kb_path_try_join(link, bin, target)
		                      ? readlink(link, target, PATH_MAX - 1)
		                      : 0;

		if (len <= 0)
			return false;
		target[len] = '\0';
	}
	if (target[0] != '/' || strstr(target, "/../") != NULL || strstr(target, "/proc/") != NULL ||
	    strstr(target, "/dev/") != NULL)
		return false;
	return realpath(target, out) != NULL && kb_python_is_interpreter(out) && !kb_path_within(out, project) &&
	       !kb_path_within(out, venv);
}

/* The search ends with the repository, and before the home folder. */
static bool find_venv(kb_python_choice *out, const char *start)
{
	char folder[PATH_MAX], path[PATH_MAX], home[PATH_MAX];

	if (start == NULL || realpath(start, folder) == NULL)
		return false;
	if (!kb_home_find(home))
		home[0] = '\0';
	for (; strlen(folder) > 1 && !kb_text_equal(folder, home); kb_path_parent(folder, folder)) {
		if (holds(folder, ".venv/pyvenv.cfg") && kb_path_try_join(path, folder, ".venv") &&
		    realpath(path, out->venv) != NULL && !kb_path_within(folder, out->venv) &&
		    find_base(out->program, out->venv, folder))
			return true;
		if (holds(folder, ".git"))
			break;
	}
	out->venv[0] = '\0';
	return false;
}

static bool take_prefix(kb_python_choice *out, const char *prefix)
{
	return !kb_text_is_empty(prefix) && kb_path_try_join(out->program, prefix, "bin/python3") &&
	       kb_path_exists(out->program);
}

void kb_python_choose(kb_python_choice *out, const char *given, const char *folder)
{
	/* Many shells start with conda's base active, which says nothing of this project. */
	const char *conda = kb_text_equal(getenv("CONDA_DEFAULT_ENV"), "base") ? NULL : getenv("CONDA_PREFIX");

	*out = (kb_python_choice){0};
	if (given != NULL) {
		snprintf(out->program, sizeof out->program, "%s%s", given,
		         kb_path_is_folder(given) ? "/bin/python3" : "");
	} else if (!take_prefix(out, getenv("VIRTUAL_ENV")) && !take_prefix(out, conda) && !find_venv(out, folder) &&
	           !find_venv(out, ".")) {
		snprintf(out->program, sizeof out->program, "python3");
		out->is_default = true;
	}
}

/* With a long path or a space in it, installers start the interpreter through sh, on the second line. */
static bool is_script(const char *path)
{
	char start[512] = "";
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	bool is_read = fd >= 0 && read(fd, start, sizeof start - 1) > 0;

	if (fd >= 0)
		close(fd);
	if (!kb_text_starts(start, "#!/bin/sh\n'''exec'"))
		start[strcspn(start, "\n")] = '\0';
	return is_read && kb_text_starts(start, "#!") && strstr(start, "python") != NULL;
}

bool kb_python_has_program(const kb_python_choice *choice, const char *name)
{
	char bin[PATH_MAX], path[PATH_MAX];

	/* These two may be behind a version manager's shims, which tell nothing. */
	if (kb_python_is_interpreter(name) || kb_text_equal(name, "pytest") || kb_text_equal(name, "torchrun"))
		return true;
	if (strchr(name, '/') != NULL)
		return false;
	/* As in `uv run pytest`. */
	if (kb_text_equal(name, "uv") || strchr(choice->program, '/') == NULL)
		return kb_program_find(path, name) && (kb_text_equal(name, "uv") || is_script(path));
	if (choice->venv[0] == '\0' || !kb_path_try_join(bin, choice->venv, "bin"))
		kb_path_parent(bin, choice->program);
	return kb_path_try_join(path, bin, name) && is_script(path);
}
