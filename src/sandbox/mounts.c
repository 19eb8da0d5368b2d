/* What of the host the code gets to see. */
#include "sandbox/mounts.h"

#include "base/error.h"
#include "base/text.h"
#include "process/process.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define SYSTEM_PATH "/usr/local/bin:/usr/bin:/bin"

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

/* Show a host folder, unless that would show the home or scratch folder with it. Says whether it is visible. */
static bool expose(kb_sandbox *self, const char *real)
{
	char home[PATH_MAX];
	bool has_home = kb_home_find(home);

	if (is_system(real) && !(has_home && kb_path_within(real, home)))
		return true;
	if ((has_home && kb_path_within(home, real)) || kb_path_within(self->scratch, real) ||
	    kb_text_equal(real, "/tmp"))
		return false;
	if (!kb_list_has(&self->folders, real))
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
	kb_error ignored;
	ssize_t len;

	if (kb_text_equal(kb_path_parent(parent, path), path))
		return;
	copy_links(self, parent);
	if (realpath(parent, real) == NULL || kb_path_join(link, real, kb_path_name(path), &ignored) != KB_OK ||
	    (len = readlink(link, target, sizeof target - 1)) <= 0 || has_link(self, link))
		return;
	target[len] = '\0';
	if (!is_system(link)) {
		kb_list_add(&self->links, link);
		kb_list_add(&self->links, target);
	}
	if (kb_path_join(next, target[0] == '/' ? "" : real, target, &ignored) == KB_OK)
		copy_links(self, next);
}

bool kb_sandbox_show(kb_sandbox *sandbox, const char *path)
{
	char real[PATH_MAX];

	if (realpath(path, real) == NULL || !expose(sandbox, real))
		return false;
	copy_links(sandbox, path);
	return true;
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

void kb_sandbox_search_first(kb_sandbox *sandbox, const char *folder)
{
	kb_buf path = {.failed = sandbox->path.failed};

	if (is_system(folder) && strstr(SYSTEM_PATH, folder) != NULL)
		return;
	kb_buf_printf(&path, "%s:%s", folder, kb_buf_text(&sandbox->path));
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

static void add_library_folder(kb_sandbox *self, const char *folder)
{
	char real[PATH_MAX];

	if (folder[0] != '/' || realpath(folder, real) == NULL || (!expose(self, real) && self->bwrap[0] != '\0'))
		return;
	kb_buf_printf(&self->library_path, "%s%s", self->library_path.len > 0 ? ":" : "", real);
	kb_sandbox_rename(self, real, "(libraries)");
}

/* Containers and clusters supply the driver this way. */
static void add_user_libraries(kb_sandbox *self)
{
	const char *folders = getenv("LD_LIBRARY_PATH");
	char folder[PATH_MAX];

	for (; folders != NULL && *folders != '\0'; folders += strspn(folders, ":")) {
		size_t len = strcspn(folders, ":");

		snprintf(folder, sizeof folder, "%.*s", (int)len, folders);
		add_library_folder(self, folder);
		folders += len;
	}
}

/* A compiler outside /usr needs its whole prefix: headers, helper programs and libraries. */
static bool add_compiler(kb_sandbox *self, const char *program)
{
	static const char *const libraries[] = {"lib64", "lib"};
	char bin[PATH_MAX], prefix[PATH_MAX], path[2 * PATH_MAX];

	if (realpath(program, bin) == NULL)
		return false;
	kb_path_parent(prefix, kb_path_parent(bin, bin));
	if (kb_text_equal(prefix, "/usr"))
		return true;
	if (!expose(self, prefix) && self->bwrap[0] != '\0')
		return false;
	kb_sandbox_rename(self, prefix, "(compiler)");
	kb_buf_printf(&self->path, "%s:", bin);
	for (size_t i = 0; i < KB_COUNT(libraries); i++) {
		snprintf(path, sizeof path, "%s/%s", prefix, libraries[i]);
		add_library_folder(self, path);
	}
	return true;
}

static void add_toolchain(kb_sandbox *self)
{
	const char *toolkits[] = {getenv("CUDA_HOME"), getenv("CUDA_PATH"), "/usr/local/cuda"};
	char program[PATH_MAX];

	self->has_nvcc = kb_program_find(program, "nvcc") && add_compiler(self, program);
	for (size_t i = 0; i < KB_COUNT(toolkits) && !self->has_nvcc; i++) {
		if (toolkits[i] == NULL || toolkits[i][0] == '\0')
			continue;
		snprintf(program, sizeof program, "%s/bin/nvcc", toolkits[i]);
		self->has_nvcc = add_compiler(self, program);
	}
	/* The name by which it was found, since a build may use that too, as in /usr/local/cuda/bin/nvcc. */
	if (self->has_nvcc && realpath(program, self->nvcc) != NULL)
		copy_links(self, program);
	if (kb_program_find(program, "cc"))
		add_compiler(self, program);
	kb_buf_puts(&self->path, SYSTEM_PATH);
}

void kb_sandbox_show_tools(kb_sandbox *sandbox)
{
	char home[PATH_MAX];

	/* Either may lie under /usr. */
	if (kb_home_find(home))
		kb_sandbox_hide(sandbox, home);
	kb_sandbox_hide(sandbox, sandbox->scratch);
	add_user_libraries(sandbox);
	sandbox->user_library_len = sandbox->library_path.len;
	add_toolchain(sandbox);
}
