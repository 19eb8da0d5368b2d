#include "sandbox/sandbox.h"

#include "base/embedded.h"
#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "base/tree.h"
#include "model/paths.h"
#include "sandbox/bubblewrap.h"
#include "sandbox/compilers.h"
#include "sandbox/remedy.h"
#include "sandbox/tools.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char *const lasting_folders[] = {"sources", "build", "outputs", "harness", "inputs"};

static kb_status make_folders(kb_sandbox *self, const char *parent, kb_error *err)
{
	char path[PATH_MAX];

	KB_PASS(parent != NULL ? kb_path_join(self->scratch, parent, "job", err) : kb_scratch_make(self->scratch, err));
	KB_PASS(kb_path_join(self->work, self->scratch, "work", err));
	for (size_t i = 0; i < KB_COUNT(lasting_folders); i++) {
		KB_PASS(kb_path_join(path, self->work, lasting_folders[i], err));
		KB_PASS(kb_folder_make(path, err));
	}
	KB_PASS(kb_embedded_unpack(self->work, "harness/", err));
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
		kb_buf_puts(&why, "); ");
		kb_remedy_write(&why);
		rc = kb_fail(err, KB_ETOOL,
		             "bubblewrap cannot start here (%s; or use --no-sandbox for code that you trust",
		             kb_buf_text(&why));
	}
	kb_buf_dispose(&why);
	kb_exit_dispose(&ending);
	return rc;
}

/* Its compilers have their first folder in their settings, so that a moved one would build other bytes. */
static kb_status check_environment(const char *folder, kb_error *err)
{
	char path[PATH_MAX], real[PATH_MAX];
	kb_status rc = KB_OK;
	json_t *record;

	if (realpath(folder, real) == NULL)
		return kb_fail_errno(err, folder);
	KB_PASS(kb_path_join(path, folder, KB_ENV_RECORD, err));
	if ((record = json_load_file(path, 0, NULL)) == NULL)
		rc = kb_fail(err, KB_EINPUT, "%s: is not a finished environment; make it with kbundle env --create",
		             folder);
	else if (!kb_json_is(record, "folder", real))
		rc = kb_fail(err, KB_EINPUT, "%s: was made as %s, and works only there; move it back, or make it again",
		             folder, kb_json_text(record, "folder"));
	json_decref(record);
	return rc;
}

static kb_status take_environment(kb_sandbox *self, const char *folder, kb_error *err)
{
	char path[PATH_MAX], real[PATH_MAX];
	kb_status rc = check_environment(folder, err);

	KB_PASS(kb_within(rc, err, "--env"));
	KB_PASS(kb_path_join(path, folder, KB_ENV_PREFIX, err));
	/* Where this machine had all that was needed, there is none. */
	if (realpath(path, real) == NULL)
		return KB_OK;
	if (!kb_sandbox_show(self, real))
		return kb_fail(err, KB_EINPUT, "--env %s: holds your home folder or the scratch folder", folder);
	snprintf(self->env, sizeof self->env, "%s", real);
	kb_sandbox_rename(self, real, "(environment)");
	return KB_OK;
}

kb_status kb_sandbox_open(kb_sandbox *out, kb_sandbox_options options, kb_error *err)
{
	bool enabled = !options.is_off;

	if (enabled && !kb_companion_find(out->bwrap, "bwrap"))
		return kb_fail(err, KB_ETOOL,
		               "bwrap is not on PATH; install bubblewrap, or use --no-sandbox for code that you trust");
	KB_PASS(make_folders(out, options.parent, err));
	KB_PASS(kb_limits_read(&out->limits, options.limits, out->scratch, err));
	out->root = enabled ? KB_SANDBOX_ROOT : out->work;
	out->with_gpu = options.with_gpu;
	out->has_first_layout = options.has_first_layout && options.env == NULL;
	if (options.env != NULL)
		KB_PASS(take_environment(out, options.env, err));
	kb_sandbox_show_libraries(out);
	kb_compilers_add(out);
	return enabled ? try_bubblewrap(out, err) : KB_OK;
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

/* The folder that holds a slot's own folders. */
static kb_status slot_folder(char out[PATH_MAX], const kb_sandbox *self, int slot, kb_error *err)
{
	char name[32];

	snprintf(name, sizeof name, "slot-%d", slot);
	return slot > 0 ? kb_path_join(out, self->work, name, err) : kb_path_join(out, "", self->work, err);
}

static kb_status renew_folder(const char *parent, const char *name, kb_error *err)
{
	char path[PATH_MAX];

	KB_PASS(kb_path_join(path, parent, name, err));
	kb_folder_remove(path);
	return kb_folder_make(path, err);
}

kb_status kb_sandbox_slot_outputs(char out[PATH_MAX], const kb_sandbox *sandbox, int slot, kb_error *err)
{
	char own[PATH_MAX];

	KB_PASS(slot_folder(own, sandbox, slot, err));
	return kb_path_join(out, sandbox->bwrap[0] != '\0' ? KB_SANDBOX_ROOT : own, "outputs", err);
}

kb_status kb_sandbox_take_outputs(const kb_sandbox *sandbox, int slot, kb_error *err)
{
	char own[PATH_MAX], from[PATH_MAX], to[PATH_MAX];

	KB_PASS(slot_folder(own, sandbox, slot, err));
	KB_PASS(kb_path_join(from, own, "outputs", err));
	KB_PASS(kb_path_join(to, sandbox->work, "outputs", err));
	kb_folder_remove(to);
	/* A folder that the program has made read-only could not be moved. */
	if (chmod(from, S_IRWXU) != 0 || rename(from, to) != 0)
		return kb_fail_errno(err, from);
	kb_folder_remove(own);
	return KB_OK;
}

kb_status kb_sandbox_start(kb_process *out, const kb_sandbox *sandbox, const kb_command *command, int slot,
                           kb_error *err)
{
	bool enabled = sandbox->bwrap[0] != '\0';
	kb_list argv = {0}, environment = {0};
	kb_command outer = *command;
	char folder[PATH_MAX], own[PATH_MAX];
	kb_status rc;

	if (sandbox->folders.failed || sandbox->links.failed || sandbox->renamed.failed || sandbox->hidden.failed ||
	    sandbox->patched.failed || sandbox->path.failed || sandbox->library_path.failed)
		return kb_fail_memory(err);
	KB_TRY(slot_folder(own, sandbox, slot, err));
	KB_TRY(renew_folder(own, "tmp", err));
	KB_TRY(renew_folder(own, "shm", err));
	if (slot > 0)
		KB_TRY(renew_folder(own, "outputs", err));
	KB_TRY(kb_path_join(folder, sandbox->root, command->folder, err));
	kb_list_printf(&environment, "PATH=%s", kb_buf_text(&sandbox->path));
	kb_list_printf(&environment, "HOME=%s/tmp", enabled ? "" : own);
	kb_list_printf(&environment, "TMPDIR=%s/tmp", enabled ? "" : own);
	kb_list_add(&environment, "LANG=C.UTF-8");
	if (sandbox->library_path.len > 0)
		kb_list_printf(&environment, "LD_LIBRARY_PATH=%s", sandbox->library_path.data);
	kb_list_extend(&environment, &sandbox->variables);
	for (char *const *entry = command->envp; entry != NULL && *entry != NULL; entry++)
		set_variable(&environment, *entry);
	if (enabled)
		kb_bubblewrap_add(&argv, sandbox, &environment, folder, own);
	for (char *const *word = command->argv; *word != NULL; word++)
		kb_list_add(&argv, *word);
	KB_TRY(kb_list_check(&environment, err));
	KB_TRY(kb_list_check(&argv, err));
	outer.limits = &sandbox->limits;
	outer.argv = argv.items;
	outer.envp = enabled ? (char *[]){NULL} : environment.items;
	outer.folder = enabled ? NULL : folder;
	rc = kb_process_start(out, &outer, err);
done:
	kb_list_dispose(&argv);
	kb_list_dispose(&environment);
	return rc;
}

kb_status kb_sandbox_run(kb_exit *out, const kb_sandbox *sandbox, const kb_command *command, kb_error *err)
{
	kb_process process;

	KB_PASS(kb_sandbox_start(&process, sandbox, command, 0, err));
	return kb_process_await(out, &process, err);
}

void kb_sandbox_dispose(kb_sandbox *sandbox)
{
	if (sandbox->scratch[0] != '\0')
		kb_folder_remove(sandbox->scratch);
	kb_list_dispose(&sandbox->folders);
	kb_list_dispose(&sandbox->links);
	kb_list_dispose(&sandbox->patched);
	kb_list_dispose(&sandbox->compiler_prefixes);
	kb_list_dispose(&sandbox->variables);
	kb_list_dispose(&sandbox->hidden);
	kb_list_dispose(&sandbox->renamed);
	kb_buf_dispose(&sandbox->path);
	kb_buf_dispose(&sandbox->library_path);
}
