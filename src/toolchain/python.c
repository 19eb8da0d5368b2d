#include "toolchain/python.h"

#include "base/embedded.h"
#include "base/error.h"
#include "process/process.h"
#include "sandbox/bubblewrap.h"
#include "toolchain/install.h"

#include <stdio.h>
#include <strings.h>
#include <unistd.h>

enum { OLDEST_PYTHON = 309, LOCATE_TIMEOUT_S = 120 };

static const kb_field located_fields[] = {
        KB_FIELD(kb_python, executable, "executable", .required = true),
        KB_FIELD(kb_python, base_executable, "baseExecutable", .required = true),
        KB_FIELD(kb_python, release, "release", .required = true),
        KB_FIELD(kb_python, version, "version", .required = true, .high = 1e6),
        KB_FIELD(kb_python, prefixes, "prefixes", .required = true),
        KB_FIELD(kb_python, package_folders, "packages"),
        KB_FIELD(kb_python, versions, "versions", .lenient = true),
        KB_FIELD(kb_python, pytorch, "pytorch"),
        KB_FIELD(kb_python, has_bytecode, "hasBytecode"),
        {0},
};

static kb_package package_of(const char *module, const kb_packages *packages)
{
	KB_EACH (package, *packages)
		if (kb_texts_have(&package->imported, module))
			return *package;
	KB_EACH (package, *packages)
		if (strcasecmp(package->name, module) == 0)
			return *package;
	return (kb_package){.name = module};
}

kb_status kb_python_missing(const char *module, const kb_result *stored, kb_error *err)
{
	bool is_torch = strcmp(module, "torch") == 0;
	const char *advice = is_torch ? "" : ", or add its file with --include";
	char used[512] = "";

	if (stored != NULL) {
		kb_package package = package_of(module, &stored->packages);
		const char *version = is_torch ? stored->software.pytorch : package.version;

		/* An import has no lock, so kbundle env installs only the packages that it names. */
		advice = stored->origin == KB_IMPORTED && !is_torch && kb_text_is_empty(version) ? ""
		                                                                                 : "; " KB_ENV_ADVICE;
		if (kb_text_is_empty(version))
			snprintf(used, sizeof used, "; the bundle does not say which version it used");
		else
			snprintf(used, sizeof used, "; the bundle used %s %s%s", package.name, version,
			         stored->inferred.software != NULL ? " (inferred)" : "");
	}
	return kb_fail(err, KB_ETOOL,
	               "Python has no module %s here%s; install it, or name another interpreter with --python%s",
	               module, used, advice);
}

static kb_status read_answer(void *out, const kb_field *fields, kb_buf *text, kb_arena *arena, kb_error *err)
{
	const char *line;
	json_t *answer;
	kb_status rc;

	/* A site's start-up files may print lines of their own first. */
	kb_buf_truncate(text, text->len - (text->len > 0));
	line = strrchr(kb_buf_text(text), '\n');
	if (line == NULL || kb_json_parse(&answer, line, strlen(line), err) != KB_OK)
		return kb_fail(err, KB_ETOOL, "is no Python 3 interpreter; name one with --python");
	rc = kb_error_blame(kb_fields_read(out, answer, fields, (kb_reader){arena, KB_UNKNOWN_IGNORE}, err), KB_ETOOL,
	                    err);
	json_decref(answer);
	return rc;
}

const char *kb_python_of_environment(const char *given, const kb_sandbox *sandbox, kb_arena *arena)
{
	const char *program = kb_arena_printf(arena, "%s/bin/python3", sandbox->env);

	return given == NULL && sandbox->env[0] != '\0' && kb_path_exists(program) ? program : given;
}

static bool is_from_lock(const char *program, const kb_sandbox *sandbox)
{
	return sandbox != NULL && sandbox->env[0] != '\0' && kb_path_within(program, sandbox->env);
}

/* It could say anything, and what it names is shown to the code. */
static kb_status check_within(const kb_python *python, const char *prefix, kb_error *err)
{
	const kb_texts lists[] = {python->prefixes,
	                          python->package_folders,
	                          {(const char *[]){python->executable, python->base_executable}, 2, 2}};

	for (size_t i = 0; i < KB_COUNT(lists); i++)
		KB_EACH (path, lists[i])
			if (!kb_path_within(*path, prefix) || strstr(*path, "/..") != NULL)
				return kb_fail(err, KB_ETOOL, "names %s, which is outside its environment", *path);
	return KB_OK;
}

kb_status kb_python_ask(void *out, const kb_field *fields, const kb_list *argv, const kb_sandbox *sandbox,
                        kb_arena *arena, kb_error *err)
{
	kb_command command = {.envp = environ, .split_stdout = true, .timeout_s = LOCATE_TIMEOUT_S};
	kb_list words = {0};
	kb_exit ending = {0};
	kb_buf why = {0};
	kb_status rc;

	KB_TRY(kb_list_check(argv, err));
	if (is_from_lock(argv->items[0], sandbox) && sandbox->bwrap[0] != '\0')
		kb_bubblewrap_confine(&words, sandbox->bwrap, (const char *[]){sandbox->env, sandbox->scratch, NULL},
		                      sandbox->python);
	kb_list_extend(&words, argv);
	KB_TRY(kb_list_check(&words, err));
	command.argv = words.items;
	KB_TRY(kb_process_run(&ending, &command, err));
	if (kb_exit_is_success(&ending)) {
		rc = read_answer(out, fields, &ending.out, arena, err);
	} else {
		kb_exit_explain(&why, &ending, command.timeout_s);
		rc = kb_fail(err, KB_ETOOL, "%s; name another Python with --python", kb_buf_text(&why));
	}
done:
	kb_list_dispose(&words);
	kb_buf_dispose(&why);
	kb_exit_dispose(&ending);
	return rc;
}

/* A shim or wrapper needs the user's folder and environment to choose, so this runs outside the sandbox. */
kb_status kb_python_find(kb_python *out, const kb_python_choice *choice, const kb_sandbox *sandbox, kb_arena *arena,
                         kb_error *err)
{
	kb_list argv = {0};
	kb_status rc;

	out->is_discovered = choice->venv[0] != '\0';
	kb_list_add(&argv, choice->program);
	kb_list_words(&argv, out->is_discovered                       ? "-I -S -B -c"
	                     : is_from_lock(choice->program, sandbox) ? "-I -B -c"
	                                                              : "-B -c");
	/* The current folder, which may be a stranger's, comes off the import path first. */
	kb_list_add(&argv, "import sys; sys.path[:] = filter(None, sys.path); exec(sys.argv[1])");
	kb_list_add(&argv, kb_embedded_text("harness/locate.py"));
	if (out->is_discovered)
		kb_list_add(&argv, choice->venv);
	rc = kb_python_ask(out, located_fields, &argv, sandbox, arena, err);
	if (rc == KB_OK && is_from_lock(choice->program, sandbox))
		rc = check_within(out, sandbox->env, err);
	if (rc == KB_OK && out->version < OLDEST_PYTHON)
		rc = kb_fail(err, KB_ETOOL, "is older than Python 3.9; name another with --python");
	kb_list_dispose(&argv);
	return kb_within(rc, err, "%s", kb_text_or(choice->venv, choice->program));
}

kb_status kb_python_locate(kb_python *out, const char *given, const kb_result *stored, kb_arena *arena, kb_error *err)
{
	kb_python_choice choice;

	kb_python_choose(&choice, given, NULL);
	KB_PASS(kb_python_find(out, &choice, NULL, arena, err));
	return out->pytorch != NULL ? KB_OK : kb_python_missing("torch", stored, err);
}

const char *kb_python_version_of(const kb_python *python, const char *name)
{
	char key[200];

	return kb_pairs_find(&python->versions, kb_text_slug(key, sizeof key, name, ""));
}
