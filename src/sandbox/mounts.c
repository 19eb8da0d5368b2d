/* What of the host the code gets to see. */
#include "sandbox/mounts.h"

#include "base/error.h"
#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

const char *const kb_system_folders[] = {"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", NULL};

bool kb_home_find(char out[PATH_MAX])
{
	const char *home = getenv("HOME");

	return home != NULL && realpath(home, out) != NULL && strlen(out) > 1;
}

static bool is_system(const char *path)
{
	for (size_t i = 0; kb_system_folders[i] != NULL; i++)
		if (kb_path_within(path, kb_system_folders[i]))
			return true;
	return kb_path_within(path, "/etc/alternatives");
}

bool kb_sandbox_always_shows(const char *path)
{
	char real[PATH_MAX], home[PATH_MAX];

	return realpath(path, real) != NULL && is_system(real) && is_system(path) &&
	       !(kb_home_find(home) && kb_path_within(real, home));
}

bool kb_sandbox_may_show(const kb_sandbox *sandbox, const char *real)
{
	char home[PATH_MAX];

	return kb_sandbox_always_shows(real) ||
	       !((kb_home_find(home) && kb_path_within(home, real)) || kb_path_within(sandbox->scratch, real) ||
	         kb_text_equal(real, "/tmp"));
}

/* What lies in a folder that is shown needs no mount of its own, unless a cover lies between them. */
static bool is_shown_already(const kb_sandbox *self, const char *real)
{
	bool is_covered = false;

	for (size_t i = 0; i < self->hidden.count; i++)
		is_covered |=
		        kb_path_within(real, self->hidden.items[i]) && kb_sandbox_shows(self, self->hidden.items[i]);
	return kb_list_has(&self->folders, real) ||
	       (!is_covered && !kb_path_is_folder(real) && kb_sandbox_shows(self, real));
}

/* Says whether it is visible. */
static bool expose(kb_sandbox *self, const char *real)
{
	if (!kb_sandbox_may_show(self, real))
		return false;
	if (!kb_sandbox_always_shows(real) && !is_shown_already(self, real))
		kb_list_add(&self->folders, real);
	return true;
}

static bool has_link(const kb_sandbox *self, const char *path)
{
	for (size_t i = 0; i < self->links.count; i += 2)
		if (kb_text_equal(self->links.items[i], path))
			return true;
	return false;
}

/* Note each link on the way to `path`, which must exist and so holds no loop. */
static void copy_links(kb_sandbox *self, const char *path)
{
	char parent[PATH_MAX], real[PATH_MAX], link[PATH_MAX], target[PATH_MAX], next[PATH_MAX];
	ssize_t len;

	if (kb_text_equal(kb_path_parent(parent, path), path))
		return;
	copy_links(self, parent);
	if (realpath(parent, real) == NULL || !kb_path_try_join(link, real, kb_path_name(path)) ||
	    (len = readlink(link, target, sizeof target - 1)) <= 0 || has_link(self, link))
		return;
	target[len] = '\0';
	if (!is_system(link)) {
		kb_list_add(&self->links, link);
		kb_list_add(&self->links, target);
	}
	if (kb_path_try_join(next, target[0] == '/' ? "" : real, target))
		copy_links(self, next);
}

bool kb_sandbox_show(kb_sandbox *sandbox, const char *path)
{
	char real[PATH_MAX];

	/* It is shown as one folder, so that none of its links is followed. */
	if (sandbox->env[0] != '\0' && kb_path_within(path, sandbox->env))
		return kb_path_exists(path);
	if (realpath(path, real) == NULL || !expose(sandbox, real))
		return false;
	copy_links(sandbox, path);
	return true;
}

kb_status kb_sandbox_grant(kb_sandbox *sandbox, const char *given, kb_error *err)
{
	char real[PATH_MAX];

	if (realpath(given, real) == NULL)
		return kb_fail_errno(err, given);
	if (!kb_sandbox_show(sandbox, given[0] == '/' ? given : real))
		return kb_fail(err, KB_EINPUT,
		               "--mount %s: holds your home folder or the scratch folder; grant one within it", given);
	kb_sandbox_rename(sandbox, given[0] == '/' ? given : real, "(mount)");
	return KB_OK;
}

bool kb_sandbox_shows(const kb_sandbox *sandbox, const char *real)
{
	for (size_t i = 0; i < sandbox->folders.count; i++)
		if (kb_path_within(real, sandbox->folders.items[i]))
			return true;
	return is_system(real);
}

void kb_sandbox_hide(kb_sandbox *sandbox, const char *path)
{
	char real[PATH_MAX];

	if (realpath(path, real) == NULL)
		return;
	/* Some accounts have /usr/sbin or the like for a home. */
	if (is_system(real) && kb_path_is_folder(real) && (strchr(real + 1, '/') == NULL || kb_text_ends(real, "bin")))
		return;
	if (!kb_list_has(&sandbox->hidden, real))
		kb_list_add(&sandbox->hidden, real);
}

const char *kb_sandbox_inside(char out[PATH_MAX], const kb_sandbox *sandbox, const char *path)
{
	bool is_moved = sandbox->moved[0] != '\0' && kb_path_within(path, sandbox->moved);

	snprintf(out, PATH_MAX, "%s%s", is_moved ? KB_SANDBOX_TOOLS : "",
	         path + (is_moved ? strlen(sandbox->moved) : 0));
	return out;
}

void kb_sandbox_search_first(kb_sandbox *sandbox, const char *folder)
{
	kb_buf path = {.failed = sandbox->path.failed};
	char inside[PATH_MAX];

	if (is_system(folder) && strstr(KB_SYSTEM_PATH, folder) != NULL)
		return;
	kb_buf_printf(&path, "%s:%s", kb_sandbox_inside(inside, sandbox, folder), kb_buf_text(&sandbox->path));
	kb_buf_dispose(&sandbox->path);
	sandbox->path = path;
}

void kb_sandbox_rename(kb_sandbox *sandbox, const char *folder, const char *name)
{
	char real[PATH_MAX];
	const char *spellings[] = {folder, realpath(folder, real)};

	for (size_t i = 0; i < KB_COUNT(spellings); i++)
		if (spellings[i] != NULL && strlen(spellings[i]) > 1 && !is_system(spellings[i])) {
			kb_list_add(&sandbox->renamed, spellings[i]);
			kb_list_add(&sandbox->renamed, name);
		}
}
