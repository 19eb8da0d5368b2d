#include "run/sandbox.h"

#include "base/text.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define SYSTEM_PATH "/usr/local/bin:/usr/bin:/bin"

static const struct {
	const char *name, *mount;
} work_folders[] = {{"sources", "--bind"},    {"build", "--bind"},     {"outputs", "--bind"},
                    {"harness", "--ro-bind"}, {"inputs", "--ro-bind"}, {"tmp", NULL}};

static const char *const system_folders[] = {"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32"};

static const char *const system_files[] = {"/etc/ld.so.cache", "/etc/ld.so.conf", "/etc/ld.so.conf.d",
                                           "/etc/alternatives", "/sys"};

static bool real_home(char out[PATH_MAX])
{
	const char *home = getenv("HOME");

	return home != NULL && realpath(home, out) != NULL && strlen(out) > 1;
}

static bool is_system(const char *path)
{
	for (size_t i = 0; i < KB_COUNT(system_folders); i++)
		if (kb_path_within(path, system_folders[i]))
			return true;
	return kb_path_within(path, "/etc/alternatives");
}

/* Show a host folder, unless that would show the home or scratch folder with it. Says whether it is visible. */
static bool expose(kb_sandbox *self, const char *real)
{
	char home[PATH_MAX];

	if (is_system(real))
		return true;
	if ((real_home(home) && kb_path_within(home, real)) || kb_path_within(self->scratch, real) ||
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
			kb_list_printf(&sandbox->renamed, "%s/", spellings[i]);
			kb_list_printf(&sandbox->renamed, "%s/", name);
		}
}

static void add_library_folder(kb_sandbox *self, const char *folder)
{
	char real[PATH_MAX];

	if (folder[0] == '/' && realpath(folder, real) != NULL && (expose(self, real) || self->bwrap[0] == '\0'))
		kb_buf_printf(&self->library_path, "%s%s", self->library_path.len > 0 ? ":" : "", real);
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
	if (kb_program_find(program, "cc"))
		add_compiler(self, program);
	kb_buf_puts(&self->path, SYSTEM_PATH);
}

static kb_status make_folders(kb_sandbox *self, kb_error *err)
{
	const char *temporary = getenv("TMPDIR");
	char real[PATH_MAX], path[PATH_MAX];

	if (temporary == NULL || temporary[0] == '\0')
		temporary = "/tmp";
	if (realpath(temporary, real) == NULL)
		return kb_fail_errno(err, temporary);
	KB_PASS(kb_path_join(path, real, "kbundle-XXXXXX", err));
	if (mkdtemp(path) == NULL)
		return kb_fail_errno(err, temporary);
	memcpy(self->scratch, path, sizeof path);
	KB_PASS(kb_path_join(self->work, self->scratch, "work", err));
	for (size_t i = 0; i < KB_COUNT(work_folders); i++) {
		KB_PASS(kb_path_join(path, self->work, work_folders[i].name, err));
		KB_PASS(kb_folder_make(path, err));
	}
	return KB_OK;
}

/* So that a sandbox that cannot start is never taken for a kernel that failed. */
static kb_status try_bubblewrap(const kb_sandbox *self, kb_error *err)
{
	kb_command command = {.argv = (char *[]){"true", NULL}, .folder = "build", .timeout_s = 60};
	kb_exit ending = {0};
	kb_buf why = {0};
	kb_status rc = kb_sandbox_run(&ending, self, &command, err);

	if (rc == KB_OK && !kb_exit_is_success(&ending)) {
		kb_exit_explain(&why, &ending, command.timeout_s);
		rc = kb_fail(err, KB_ETOOL,
		             "bubblewrap cannot start here (%s); allow user namespaces, "
		             "or use --no-sandbox for code that you trust",
		             kb_buf_text(&why));
	}
	kb_buf_dispose(&why);
	kb_exit_dispose(&ending);
	return rc;
}

kb_status kb_sandbox_open(kb_sandbox *out, bool enabled, bool with_gpu, kb_error *err)
{
	if (enabled && !kb_program_find(out->bwrap, "bwrap"))
		return kb_fail(err, KB_ETOOL,
		               "bwrap is not on PATH; install bubblewrap, or use --no-sandbox for code that you trust");
	KB_PASS(make_folders(out, err));
	out->root = enabled ? KB_SANDBOX_ROOT : out->work;
	out->with_gpu = with_gpu;
	add_user_libraries(out);
	out->user_library_len = out->library_path.len;
	add_toolchain(out);
	return enabled ? try_bubblewrap(out, err) : KB_OK;
}

static void add_mount(kb_list *argv, const char *option, const char *from, const char *to)
{
	kb_list_add(argv, option);
	kb_list_add(argv, from);
	kb_list_add(argv, to);
}

static void add_system(kb_list *argv)
{
	char target[PATH_MAX];

	for (size_t i = 0; i < KB_COUNT(system_folders); i++) {
		ssize_t len = readlink(system_folders[i], target, sizeof target - 1);

		target[len > 0 ? len : 0] = '\0';
		add_mount(argv, len > 0 ? "--symlink" : "--ro-bind-try", len > 0 ? target : system_folders[i],
		          system_folders[i]);
	}
	for (size_t i = 0; i < KB_COUNT(system_files); i++)
		add_mount(argv, "--ro-bind-try", system_files[i], system_files[i]);
	kb_list_words(argv, "--proc /proc --dev /dev --tmpfs /tmp");
}

static void add_gpu(kb_list *argv)
{
	glob_t nodes = {0};

	/* dxg is the GPU under WSL. */
	if (glob("/dev/{nvidia*,dxg}", GLOB_BRACE, NULL, &nodes) == 0)
		for (size_t i = 0; i < nodes.gl_pathc; i++)
			add_mount(argv, "--dev-bind", nodes.gl_pathv[i], nodes.gl_pathv[i]);
	globfree(&nodes);
}

static void add_bubblewrap(kb_list *argv, const kb_sandbox *self, const kb_list *environment, const char *folder)
{
	kb_list_add(argv, self->bwrap);
	kb_list_words(argv, "--unshare-all --die-with-parent --new-session --cap-drop ALL --hostname kbundle");
	add_system(argv);
	if (self->with_gpu)
		add_gpu(argv);
	/* First, so that a folder that has such a link itself covers the copy. */
	for (size_t i = 0; i + 1 < self->links.count; i += 2)
		add_mount(argv, "--symlink", self->links.items[i + 1], self->links.items[i]);
	for (size_t i = 0; i < self->folders.count; i++)
		add_mount(argv, "--ro-bind", self->folders.items[i], self->folders.items[i]);
	for (size_t i = 0; i < KB_COUNT(work_folders) && work_folders[i].mount != NULL; i++) {
		kb_list_add(argv, work_folders[i].mount);
		kb_list_printf(argv, "%s/%s", self->work, work_folders[i].name);
		kb_list_printf(argv, KB_SANDBOX_ROOT "/%s", work_folders[i].name);
	}
	/* Set inside, so that they cannot steer bubblewrap itself. */
	for (size_t i = 0; i < environment->count; i++) {
		const char *entry = environment->items[i];
		size_t len = strcspn(entry, "=");

		kb_list_add(argv, "--setenv");
		kb_list_printf(argv, "%.*s", (int)len, entry);
		kb_list_add(argv, entry + len + 1);
	}
	kb_list_words(argv, "--remount-ro / --chdir");
	kb_list_add(argv, folder);
	kb_list_add(argv, "--");
}

static void add_all(kb_list *list, char *const *items)
{
	for (; items != NULL && *items != NULL; items++)
		kb_list_add(list, *items);
}

kb_status kb_sandbox_run(kb_exit *out, const kb_sandbox *sandbox, const kb_command *command, kb_error *err)
{
	bool enabled = sandbox->bwrap[0] != '\0';
	kb_list argv = {0}, environment = {0};
	kb_command outer = *command;
	char folder[PATH_MAX];
	kb_status rc;

	if (sandbox->folders.failed || sandbox->links.failed || sandbox->renamed.failed || sandbox->path.failed ||
	    sandbox->library_path.failed)
		return kb_fail_memory(err);
	KB_TRY(kb_path_join(folder, sandbox->root, command->folder, err));
	kb_list_printf(&environment, "PATH=%s", kb_buf_text(&sandbox->path));
	kb_list_printf(&environment, "HOME=%s/tmp", enabled ? "" : sandbox->work);
	kb_list_printf(&environment, "TMPDIR=%s/tmp", enabled ? "" : sandbox->work);
	kb_list_add(&environment, "LANG=C.UTF-8");
	if (sandbox->library_path.len > 0)
		kb_list_printf(&environment, "LD_LIBRARY_PATH=%s", sandbox->library_path.data);
	add_all(&environment, command->envp);
	if (enabled)
		add_bubblewrap(&argv, sandbox, &environment, folder);
	add_all(&argv, command->argv);
	KB_TRY(kb_list_check(&environment, err));
	KB_TRY(kb_list_check(&argv, err));
	outer.argv = argv.items;
	outer.envp = enabled ? (char *[]){NULL} : environment.items;
	outer.folder = enabled ? NULL : folder;
	rc = kb_process_run(out, &outer, err);
done:
	kb_list_dispose(&argv);
	kb_list_dispose(&environment);
	return rc;
}

void kb_sandbox_scrub(kb_buf *text, const kb_sandbox *sandbox)
{
	char home[PATH_MAX + 1];

	kb_buf_replace(text, sandbox->work, KB_SANDBOX_ROOT);
	for (size_t i = 0; i + 1 < sandbox->renamed.count; i += 2)
		kb_buf_replace(text, sandbox->renamed.items[i], sandbox->renamed.items[i + 1]);
	if (real_home(home)) {
		memcpy(home + strlen(home), "/", 2);
		kb_buf_replace(text, home, "~/");
	}
}

void kb_sandbox_dispose(kb_sandbox *sandbox)
{
	if (sandbox->scratch[0] != '\0')
		kb_folder_remove(sandbox->scratch);
	kb_list_dispose(&sandbox->folders);
	kb_list_dispose(&sandbox->links);
	kb_list_dispose(&sandbox->renamed);
	kb_buf_dispose(&sandbox->path);
	kb_buf_dispose(&sandbox->library_path);
}
