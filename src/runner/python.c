#include "runner/python.h"

#include "base/buf.h"
#include "base/embedded.h"
#include "base/error.h"
#include "base/fields.h"
#include "base/file.h"
#include "base/text.h"
#include "job/privacy.h"
#include "process/process.h"
#include "sandbox/sandbox.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum { OLDEST_PYTHON = 309, LOCATE_TIMEOUT_S = 120 };

static const kb_field located_fields[] = {
        {.key = "executable", .type = KB_FIELD_TEXT, .required = true},
        {.key = "version", .type = KB_FIELD_WHOLE, .required = true, .high = 1e6},
        {.key = "prefixes", .type = KB_FIELD_TEXTS, .required = true},
        {.key = "packages", .type = KB_FIELD_TEXTS},
        {.key = "versions", .type = KB_FIELD_OBJECT},
        {.key = "pytorch", .type = KB_FIELD_TEXT},
        {.key = "hasBytecode", .type = KB_FIELD_BOOLEAN},
        {0},
};

static const json_t *package_of(const char *module, const json_t *stored)
{
	json_t *package, *name;
	size_t i, j;

	json_array_foreach (json_object_get(stored, "packages"), i, package)
		json_array_foreach (json_object_get(package, "imported"), j, name)
			if (kb_text_equal(json_string_value(name), module))
				return package;
	json_array_foreach (json_object_get(stored, "packages"), i, package)
		if (strcasecmp(kb_json_text(package, "name"), module) == 0)
			return package;
	return NULL;
}

kb_status kb_python_missing(const char *module, const json_t *stored, kb_error *err)
{
	const json_t *package = package_of(module, stored);
	const char *name = package != NULL ? kb_json_text(package, "name") : module;
	const char *version = kb_json_text(package, "version");
	char used[512] = "";

	if (kb_text_equal(module, "torch"))
		version = kb_json_text(stored, "software.pytorch");
	if (version[0] != '\0')
		snprintf(used, sizeof used, "; the bundle used %s %s%s", name, version,
		         kb_json_at(stored, "inferred.software") != NULL ? " (inferred)" : "");
	else if (stored != NULL)
		snprintf(used, sizeof used, "; the bundle does not say which version it used");
	return kb_fail(err, KB_ETOOL,
	               "Python has no module %s here%s; install it, or name another interpreter with --python%s",
	               module, used,
	               stored == NULL && !kb_text_equal(module, "torch") ? ", or add its file with --include" : "");
}

static kb_status read_answer(json_t **out, kb_buf *text, kb_error *err)
{
	const char *line;
	json_t *answer;
	kb_status rc;

	/* A site's start-up files may print lines of their own first. */
	kb_buf_truncate(text, text->len - (text->len > 0));
	line = strrchr(kb_buf_text(text), '\n');
	if (line == NULL || kb_json_parse(&answer, line, strlen(line), err) != KB_OK)
		return kb_fail(err, KB_ETOOL, "is no Python 3 interpreter; name one with --python");
	rc = kb_error_blame(kb_fields_read(out, answer, located_fields, KB_UNKNOWN_IGNORE, err), KB_ETOOL, err);
	json_decref(answer);
	return rc;
}

/* A shim or wrapper needs the user's folder and environment to choose, so this runs outside the sandbox. */
static kb_status ask(json_t **out, const char *program, kb_error *err)
{
	kb_command command = {.envp = environ, .split_stdout = true, .timeout_s = LOCATE_TIMEOUT_S};
	kb_exit ending = {0};
	kb_list argv = {0};
	kb_buf why = {0};
	kb_status rc;

	kb_list_add(&argv, program);
	kb_list_words(&argv, "-B -c");
	/* The current folder, which may be a stranger's, comes off the import path first. */
	kb_list_add(&argv, "import sys; sys.path[:] = filter(None, sys.path); exec(sys.argv[1])");
	kb_list_add(&argv, kb_embedded_text("harness/locate.py"));
	KB_TRY(kb_list_check(&argv, err));
	command.argv = argv.items;
	KB_TRY(kb_process_run(&ending, &command, err));
	if (kb_exit_is_success(&ending)) {
		rc = read_answer(out, &ending.out, err);
	} else {
		kb_exit_explain(&why, &ending, command.timeout_s);
		rc = kb_fail(err, KB_ETOOL, "%s; name a Python with PyTorch with --python", kb_buf_text(&why));
	}
done:
	kb_buf_dispose(&why);
	kb_exit_dispose(&ending);
	kb_list_dispose(&argv);
	return kb_within(rc, err, "%s", program);
}

kb_status kb_python_locate(json_t **out, const kb_options *options, const json_t *stored, kb_error *err)
{
	const char *given = options->python != NULL ? options->python : "python3";
	bool is_prefix = options->python != NULL && kb_path_is_folder(given);
	char program[PATH_MAX];

	KB_PASS(kb_path_join(program, is_prefix ? given : "", is_prefix ? "bin/python3" : given, err));
	KB_PASS(ask(out, program, err));
	if (kb_json_number(*out, "version") < OLDEST_PYTHON)
		return kb_fail(err, KB_ETOOL, "%s: is older than Python 3.9; name another with --python", program);
	return json_object_get(*out, "pytorch") != NULL ? KB_OK : kb_python_missing("torch", stored, err);
}

/* A virtual environment may share its folder with a project and its keys, so only its own parts are shown. */
static void show_prefix(kb_sandbox *sandbox, const char *prefix)
{
	static const char *const parts[] = {"bin", "include", "lib", "lib64", "libexec", "pyvenv.cfg"};
	char path[PATH_MAX + 16];

	kb_sandbox_rename(sandbox, prefix, "(python)");
	snprintf(path, sizeof path, "%s/conda-meta", prefix);
	if (kb_path_is_folder(path) && kb_sandbox_show(sandbox, prefix))
		return;
	for (size_t i = 0; i < KB_COUNT(parts); i++) {
		snprintf(path, sizeof path, "%s/%s", prefix, parts[i]);
		kb_sandbox_show(sandbox, path);
	}
}

/* Packages in the user's folder or on PYTHONPATH are not found again without the user's environment. */
static void show_packages(kb_job *job)
{
	const json_t *folders = json_object_get(job->python, "packages"),
	             *prefixes = json_object_get(job->python, "prefixes");
	bool any_outside = false;
	kb_buf path = {0};

	for (size_t i = 0; i < json_array_size(folders); i++) {
		const char *folder = kb_json_item(folders, i);
		bool outside = true;

		for (size_t j = 0; j < json_array_size(prefixes); j++)
			outside &= !kb_path_within(folder, kb_json_item(prefixes, j));
		if (outside)
			kb_sandbox_rename(&job->sandbox, folder, "(packages)");
		any_outside |= outside;
		kb_sandbox_show(&job->sandbox, folder);
		kb_buf_printf(&path, "%s%s", i > 0 ? ":" : "", folder);
	}
	if (any_outside)
		kb_list_printf(&job->environment, "PYTHONPATH=%s", kb_buf_text(&path));
	job->environment.failed |= path.failed;
	kb_buf_dispose(&path);
}

static kb_status show_models(kb_job *job, const char *folder, kb_error *err)
{
	char real[PATH_MAX], token[PATH_MAX + 8];

	if (realpath(folder, real) == NULL)
		return kb_fail_errno(err, folder);
	snprintf(token, sizeof token, "%s/token", real);
	if (kb_path_exists(token) || !kb_sandbox_show(&job->sandbox, real))
		return kb_fail(err, KB_EINPUT, "--hub-cache %s: holds more than models; give the folder called hub",
		               folder);
	kb_sandbox_rename(&job->sandbox, real, "(hub)");
	kb_list_printf(&job->environment, "HF_HUB_CACHE=%s", real);
	return KB_OK;
}

kb_status kb_python_admit(kb_job *job, kb_error *err)
{
	const char *executable = kb_json_text(job->python, "executable");
	const json_t *prefixes = json_object_get(job->python, "prefixes");
	char bin[PATH_MAX];

	for (size_t i = 0; i < json_array_size(prefixes); i++)
		show_prefix(&job->sandbox, kb_json_item(prefixes, i));
	kb_sandbox_show(&job->sandbox, executable);
	show_packages(job);
	/* PyTorch brings its own CUDA libraries, which the toolkit's must not replace. */
	kb_buf_truncate(&job->sandbox.library_path, job->sandbox.user_library_len);
	/* For ninja, and a conda prefix's compilers. */
	kb_sandbox_search_first(&job->sandbox, kb_path_parent(bin, executable));
	/* The sandbox has no user database, which Inductor would ask for a name. */
	kb_list_words(&job->environment, "USER=kbundle PYTHONHASHSEED=0 HF_HUB_OFFLINE=1");
	/* uv installs no bytecode, and then every process would compile all of PyTorch again. */
	if (json_is_true(json_object_get(job->python, "hasBytecode")))
		kb_list_add(&job->environment, "PYTHONDONTWRITEBYTECODE=1");
	else
		kb_list_printf(&job->environment, "PYTHONPYCACHEPREFIX=%s/build/bytecode", job->sandbox.root);
	if (job->options->hub_cache != NULL)
		KB_PASS(show_models(job, job->options->hub_cache, err));
	/* More is shown now than when the job was opened. */
	kb_privacy_hide(job);
	return kb_list_check(&job->environment, err);
}
