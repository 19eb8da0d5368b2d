#include "env/wheels.h"

#include "base/output.h"
#include "env/conda.h"
#include "env/files.h"
#include "process/process.h"
#include "sandbox/bubblewrap.h"

#include <stdio.h>
#include <sys/stat.h>

static kb_status find_uv(char out[PATH_MAX], kb_installer *self, kb_error *err)
{
	const char *prefix = kb_arena_printf(&self->wanted->arena, "%s/uv", self->folder);

	if (kb_program_find(out, "uv"))
		return KB_OK;
	KB_PASS(kb_conda_install_tool(self, prefix, "uv", err));
	return kb_path_join(out, prefix, "bin/uv", err);
}

/* uv asks the interpreter about itself, with a script from its cache. */
static kb_status confine_python(const char **out, kb_installer *self, const char *uv, kb_error *err)
{
	kb_arena *arena = &self->wanted->arena;
	kb_buf cache = {0}, script = {0};
	kb_list argv = {0};
	kb_status rc;

	*out = kb_arena_printf(arena, "%s/%s", self->folder,
	                       self->bwrap[0] != '\0' ? "confined-python" : KB_ENV_PREFIX "/bin/python3");
	if (self->bwrap[0] == '\0')
		return KB_OK;
	kb_list_add(&argv, uv);
	kb_list_words(&argv, "cache dir");
	KB_TRY(kb_installer_run(&cache, self, &argv, err));
	KB_TRY(kb_folder_make(kb_buf_text(&cache), err));
	kb_bubblewrap_confine(&argv, self->bwrap, (const char *[]){self->prefix, kb_buf_text(&cache), NULL}, "");
	kb_list_printf(&argv, "%s/bin/python3", self->prefix);
	kb_buf_puts(&script, "#!/bin/sh\nexec");
	for (size_t i = 0; i < argv.count; i++) {
		kb_buf_puts(&script, " ");
		kb_text_put_quoted(&script, argv.items[i]);
	}
	kb_buf_puts(&script, " \"$@\"\n");
	script.failed |= argv.failed;
	kb_list_dispose(&argv);
	KB_TRY(kb_output_save(*out, &script, true, err));
	rc = chmod(*out, S_IRWXU) == 0 ? KB_OK : kb_fail_errno(err, *out);
done:
	kb_buf_dispose(&cache);
	kb_buf_dispose(&script);
	return rc;
}

static void start_uv(kb_list *argv, const kb_installer *self, const char *uv, const char *verb, const char *python,
                     const char *backend)
{
	kb_list_add(argv, uv);
	kb_list_add(argv, "pip");
	kb_list_add(argv, verb);
	kb_list_words(argv, "--quiet --no-python-downloads --only-binary :all: --python");
	kb_list_add(argv, python);
	if (kb_text_equal(verb, "install"))
		kb_list_printf(argv, "--prefix=%s", self->prefix);
	if (!self->wanted->is_inferred)
		kb_list_add(argv, "--no-deps");
	if (backend != NULL)
		kb_list_printf(argv, "--torch-backend=%s", backend);
}

/* As it is, then without its local tag, and then the nearest earlier version or else any. */
static kb_status install_distribution(kb_installer *self, const char *uv, const kb_python_package *one,
                                      const char *python, kb_error *err)
{
	bool has_tag = strchr(one->version, '+') != NULL;
	kb_status rc = KB_ETOOL;

	for (int step = has_tag ? 0 : 1; rc == KB_ETOOL && step < 4; step++) {
		kb_buf asked = {0};
		kb_list argv = {0};

		kb_requirement_put(&asked, &(kb_python_package){one->name, step < 3 ? one->version : "", NULL},
		                   step == 0);
		if (step == 2)
			kb_buf_replace(&asked, "==", "<=");
		start_uv(&argv, self, uv, "install", python, step == 0 ? kb_torch_backend(&self->wanted->lock) : NULL);
		kb_list_add(&argv, kb_buf_text(&asked));
		kb_buf_dispose(&asked);
		rc = kb_installer_run(NULL, self, &argv, err);
	}
	return kb_installer_go_on(rc, self, one->name, err);
}

kb_status kb_wheels_install(kb_installer *self, kb_error *err)
{
	const kb_lock *lock = &self->wanted->lock;
	char uv[PATH_MAX];
	const char *python, *backend = kb_torch_backend(lock);
	kb_list argv = {0};
	kb_status rc;

	if (lock->python.count == 0 ||
	    !kb_path_exists(kb_arena_printf(&self->wanted->arena, "%s/bin/python3", self->prefix)))
		return KB_OK;
	KB_PASS(find_uv(uv, self, err));
	KB_PASS(confine_python(&python, self, uv, err));
	kb_notify(self->listener, KB_NOTICE_PROGRESS, "installing %zu Python package%s%s", lock->python.count,
	          kb_plural(lock->python.count), self->wanted->is_inferred ? ", with dependencies" : "");
	start_uv(&argv, self, uv, "install", python, backend);
	kb_list_words(&argv, "--requirements " KB_REQUIREMENTS);
	if ((rc = kb_installer_run(NULL, self, &argv, err)) == KB_OK) {
		/* Failing this, the list without wheels stays. */
		start_uv(&argv, self, uv, "compile", python, backend);
		kb_list_words(&argv, "--no-header --upgrade " KB_REQUIREMENTS " --output-file pylock.new.toml");
		if ((rc = kb_installer_run(NULL, self, &argv, err)) == KB_OK)
			rename(kb_arena_printf(&self->wanted->arena, "%s/pylock.new.toml", self->folder),
			       kb_arena_printf(&self->wanted->arena, "%s/" KB_PYLOCK, self->folder));
		return rc == KB_ETOOL ? KB_OK : rc;
	}
	if (rc != KB_ETOOL)
		return rc;
	kb_notify(self->listener, KB_NOTICE_WARNING, "%s; trying the packages one by one", err->message);
	KB_EACH (one, lock->python)
		KB_PASS(install_distribution(self, uv, one, python, err));
	return KB_OK;
}
