#include "run/sandbox.h"

#include "base/text.h"
#include "base/tree.h"
#include "run/harness.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const struct {
	const char *name, *mount;
} work_folders[] = {{"sources", "--bind"},    {"build", "--bind"},     {"outputs", "--bind"},
                    {"harness", "--ro-bind"}, {"inputs", "--ro-bind"}, {"tmp", NULL}};

static const char *const system_files[] = {"/etc/ld.so.cache", "/etc/ld.so.conf", "/etc/ld.so.conf.d",
                                           "/etc/alternatives", "/sys"};

kb_status kb_scratch_make(char out[PATH_MAX], kb_error *err)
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
	memcpy(out, path, sizeof path);
	return KB_OK;
}

static kb_status make_folders(kb_sandbox *self, const char *parent, kb_error *err)
{
	char path[PATH_MAX];

	KB_PASS(parent != NULL ? kb_path_join(self->scratch, parent, "job", err) : kb_scratch_make(self->scratch, err));
	KB_PASS(kb_path_join(self->work, self->scratch, "work", err));
	for (size_t i = 0; i < KB_COUNT(work_folders); i++) {
		KB_PASS(kb_path_join(path, self->work, work_folders[i].name, err));
		KB_PASS(kb_folder_make(path, err));
	}
	KB_PASS(kb_harness_unpack(self->work, err));
	return kb_tree_date(self->work, "harness", KB_SOURCE_DATE, err);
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

kb_status kb_sandbox_open(kb_sandbox *out, bool enabled, bool with_gpu, const char *parent, kb_error *err)
{
	if (enabled && !kb_program_find(out->bwrap, "bwrap"))
		return kb_fail(err, KB_ETOOL,
		               "bwrap is not on PATH; install bubblewrap, or use --no-sandbox for code that you trust");
	KB_PASS(make_folders(out, parent, err));
	out->root = enabled ? KB_SANDBOX_ROOT : out->work;
	out->with_gpu = with_gpu;
	kb_sandbox_survey(out);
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

	for (size_t i = 0; kb_system_folders[i] != NULL; i++) {
		ssize_t len = readlink(kb_system_folders[i], target, sizeof target - 1);

		target[len > 0 ? len : 0] = '\0';
		add_mount(argv, len > 0 ? "--symlink" : "--ro-bind-try", len > 0 ? target : kb_system_folders[i],
		          kb_system_folders[i]);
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

/* harness/nvcc.sh takes nvcc's place. Only a user other than root can start a sandbox within this one. */
static void isolate_nvcc(kb_list *argv, const kb_sandbox *self)
{
	kb_list_words(argv, "--unshare-user --uid 1000 --gid 1000");
	add_mount(argv, "--ro-bind", self->bwrap, KB_SANDBOX_ROOT "/tools/bwrap");
	add_mount(argv, "--ro-bind", self->nvcc, KB_SANDBOX_ROOT "/tools/nvcc");
	kb_list_add(argv, "--ro-bind");
	kb_list_printf(argv, "%s/harness/nvcc.sh", self->work);
	kb_list_add(argv, self->nvcc);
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
	if (self->isolates_nvcc)
		isolate_nvcc(argv, self);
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

/* A later value replaces an earlier one, or for a list of folders goes before it. */
static void set_variable(kb_list *environment, const char *entry)
{
	size_t len = strcspn(entry, "=") + 1;
	bool is_list = kb_text_starts(entry, "PATH=") || kb_text_starts(entry, "LD_LIBRARY_PATH=") ||
	               kb_text_starts(entry, "PYTHONPATH=");

	for (size_t i = 0; i < environment->count; i++) {
		char *old = environment->items[i], *joined;

		if (strncmp(old, entry, len) != 0)
			continue;
		if (asprintf(&joined, "%s%s%s", entry, is_list ? ":" : "", is_list ? old + len : "") < 0) {
			environment->failed = true;
			return;
		}
		free(old);
		environment->items[i] = joined;
		return;
	}
	kb_list_add(environment, entry);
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
	for (char *const *entry = command->envp; entry != NULL && *entry != NULL; entry++)
		set_variable(&environment, *entry);
	if (enabled)
		add_bubblewrap(&argv, sandbox, &environment, folder);
	for (char *const *word = command->argv; *word != NULL; word++)
		kb_list_add(&argv, *word);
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
