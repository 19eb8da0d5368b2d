#include "toolchain/venv.h"

#include "base/canonical.h"
#include "base/error.h"
#include "model/paths.h"
#include "process/process.h"
#include "sandbox/tools.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* What harness/kbundle_venv.py reads. */
typedef struct {
	kb_venv venv;
	const char *target, *place, *folder, *path;
	kb_texts prefixes, sites, shown, packages, kept, built;
} request;

static const kb_field request_fields[] = {
        KB_FIELD(request, target, "target"),
        KB_FIELD(request, venv.prefix, "seen"),
        KB_FIELD(request, place, "place"),
        KB_FIELD(request, path, "path"),
        KB_FIELD(request, venv.uv, "uv"),
        KB_FIELD(request, venv.checkout, "checkout"),
        KB_FIELD(request, venv.sources, "sources"),
        KB_FIELD(request, folder, "folder"),
        KB_FIELD(request, prefixes, "prefixes"),
        KB_FIELD(request, sites, "sites"),
        KB_FIELD(request, shown, "shown"),
        KB_FIELD(request, packages, "packages"),
        KB_FIELD(request, kept, "kept"),
        KB_FIELD(request, built, "built"),
        {0},
};

static const kb_field withheld_fields[] = {
        KB_FIELD(kb_withheld, name, "name"),
        KB_FIELD(kb_withheld, modules, "modules"),
        KB_FIELD(kb_withheld, folder, "folder"),
        KB_FIELD(kb_withheld, is_listed, "isListed"),
        KB_FIELD(kb_withheld, is_installed, "isInstalled"),
        {0},
};

static const kb_field answer_fields[] = {
        KB_FIELD(kb_venv, build, "build", .required = true),
        KB_OBJECTS(kb_venv, withheld, withheld_fields, "withheld"),
        KB_FIELD(kb_venv, covers, "covers"),
        {0},
};

static void list_shown(kb_texts *out, const kb_sandbox *sandbox, kb_arena *arena)
{
	if (sandbox->bwrap[0] == '\0')
		KB_PUSH(arena, out, "/");
	for (size_t i = 0; kb_system_folders[i] != NULL; i++)
		KB_PUSH(arena, out, kb_system_folders[i]);
	for (size_t i = 0; i < sandbox->folders.count; i++)
		if (kb_path_is_folder(sandbox->folders.items[i]) && kb_text_is_utf8(sandbox->folders.items[i]))
			KB_PUSH(arena, out, kb_arena_copy(arena, sandbox->folders.items[i]));
}

static void list_built(kb_texts *out, const kb_sandbox *sandbox, kb_arena *arena)
{
	kb_list names = {0};
	kb_error ignored;

	kb_folder_list(&names, kb_arena_printf(arena, "%s/" KB_BUILT_PACKAGES, sandbox->work), &ignored);
	for (size_t i = 0; i < names.count; i++)
		if (kb_text_ends(names.items[i], "-info"))
			KB_PUSH(arena, out, kb_arena_copy(arena, names.items[i]));
	kb_list_dispose(&names);
}

/* An earlier kbundle withheld nothing, and what the author's run imported must not be taken from its rerun. */
static void list_kept(kb_texts *out, const kb_result *stored, kb_arena *arena)
{
	KB_EACH (package, stored->packages)
		if (package->imported.items != NULL)
			KB_PUSH(arena, out, package->name);
}

kb_status kb_venv_renew(kb_venv *venv, kb_sandbox *sandbox, const kb_python *python, kb_arena *arena, kb_error *err)
{
	request asked = {*venv,
	                 sandbox->python,
	                 kb_arena_printf(arena, "%s/" KB_BUILT_PACKAGES, sandbox->root),
	                 kb_text_or(venv->recipe->folder, "."),
	                 kb_buf_text(&sandbox->path),
	                 python->prefixes,
	                 python->package_folders,
	                 .packages = venv->recipe->packages};
	kb_list argv = {0};
	kb_status rc;

	/* JSON cannot hold such a path. The packed sources then tell which projects are the author's. */
	if (venv->checkout != NULL && !kb_text_is_utf8(venv->checkout))
		asked.venv.checkout = NULL;
	list_shown(&asked.shown, sandbox, arena);
	list_built(&asked.built, sandbox, arena);
	if (venv->stored != NULL)
		list_kept(&asked.kept, venv->stored, arena);
	kb_folder_remove(sandbox->python);
	KB_PASS(kb_folder_make(sandbox->python, err));
	kb_list_add(&argv, python->base_executable);
	kb_list_words(&argv, "-B -E -S -X utf8");
	kb_list_printf(&argv, "%s/harness/kbundle_venv.py", sandbox->work);
	kb_list_add(
	        &argv,
	        kb_text_or(kb_json_as_text(arena, kb_arena_keep(arena, kb_fields_write(&asked, request_fields))), ""));
	KB_TRY(kb_arena_check(arena, err));
	KB_TRY(kb_python_ask(venv, answer_fields, &argv, sandbox, arena, err));
	/* For a script that starts the user's interpreter by its path. */
	KB_EACH (path, venv->covers)
		kb_sandbox_hide(sandbox, *path);
done:
	kb_list_dispose(&argv);
	return kb_within(rc, err, "%s", python->executable);
}

static void show_interpreter(kb_sandbox *sandbox, const kb_python *python)
{
	KB_EACH (prefix, python->prefixes) {
		kb_sandbox_rename(sandbox, *prefix, "(python)");
		if (python->is_discovered && prefix == python->prefixes.items)
			kb_sandbox_show(sandbox, *prefix); /* as one folder, so that none of its links is followed */
		else
			kb_sandbox_show_python(sandbox, *prefix);
	}
	kb_sandbox_show(sandbox, python->base_executable);
	if (!python->is_discovered)
		kb_sandbox_show(sandbox, python->executable);
	KB_EACH (folder, python->package_folders) {
		bool is_outside = true;

		KB_EACH (prefix, python->prefixes)
			is_outside &= !kb_path_within(*folder, *prefix);
		if (is_outside)
			kb_sandbox_rename(sandbox, *folder, "(packages)");
		kb_sandbox_show(sandbox, *folder);
	}
}

/* For ninja, and a conda prefix's compilers. */
static void search_programs(kb_sandbox *sandbox, const kb_python *python)
{
	char bin[PATH_MAX], nvcc[PATH_MAX], real[PATH_MAX];

	kb_sandbox_search_first(sandbox, kb_path_parent(bin, python->executable));
	if (python->is_discovered || sandbox->isolates_nvcc || kb_sandbox_always_shows(bin) ||
	    !kb_path_try_join(nvcc, bin, "nvcc") || realpath(nvcc, real) == NULL || !kb_sandbox_shows(sandbox, real))
		return;
	snprintf(sandbox->nvcc, sizeof sandbox->nvcc, "%s", real);
	sandbox->has_nvcc = true;
}

/* It builds the projects that uv makes, and their commands often start with `uv run`. */
static void show_uv(kb_venv *venv, kb_sandbox *sandbox, kb_list *environment, kb_arena *arena)
{
	char program[PATH_MAX], real[PATH_MAX];

	if (!kb_program_find(program, "uv") || realpath(program, real) == NULL || !kb_sandbox_show(sandbox, real))
		return;
	venv->uv = kb_arena_copy(arena, real);
	kb_list_words(environment, "UV_OFFLINE=1 UV_NO_SYNC=1");
	kb_list_printf(environment, "UV_PROJECT_ENVIRONMENT=%s", venv->prefix);
	kb_list_printf(environment, "UV_PYTHON=%s", venv->executable);
}

kb_status kb_venv_open(kb_venv *venv, kb_sandbox *sandbox, kb_list *environment, const kb_python *python,
                       kb_arena *arena, kb_error *err)
{
	KB_PASS(kb_path_join(sandbox->python, sandbox->scratch, "python", err));
	venv->prefix = sandbox->bwrap[0] != '\0' ? KB_SANDBOX_PYTHON : kb_arena_copy(arena, sandbox->python);
	venv->executable = kb_arena_printf(arena, "%s/bin/python3", venv->prefix);
	show_interpreter(sandbox, python);
	show_uv(venv, sandbox, environment, arena);
	if (!venv->is_incidental)
		search_programs(sandbox, python);
	kb_sandbox_search_first(sandbox, kb_arena_printf(arena, "%s/bin", venv->prefix));
	if (venv->recipe->packages.count > 0) {
		kb_sandbox_search_first(sandbox, kb_arena_printf(arena, "%s/" KB_BUILT_PACKAGES "/bin", sandbox->root));
		kb_list_printf(environment, "PYTHONPATH=%s/" KB_BUILT_PACKAGES, sandbox->root);
	}
	/* The sandbox has no user database, which Inductor would ask for a name. */
	kb_list_words(environment, "USER=kbundle PYTHONHASHSEED=0 HF_HUB_OFFLINE=1");
	/* uv installs no bytecode, and then every process would compile all of PyTorch again. */
	if (python->has_bytecode)
		kb_list_add(environment, "PYTHONDONTWRITEBYTECODE=1");
	else
		kb_list_printf(environment, "PYTHONPYCACHEPREFIX=%s/" KB_BYTECODE, sandbox->root);
	KB_PASS(kb_list_check(environment, err));
	return kb_venv_renew(venv, sandbox, python, arena, err);
}
