#include "runner/interpreter.h"

#include "model/paths.h"

#include <stdio.h>
#include <stdlib.h>

static void choose(kb_python_choice *out, kb_execution *run)
{
	const char *checkout = run->python.checkout, *folder = run->result.plan.recipe.folder;

	kb_python_choose(out, run->python.given,
	                 checkout != NULL ? kb_arena_printf(&run->result.arena, "%s/%s", checkout, folder) : NULL);
}

static kb_status find(kb_execution *run, const kb_python_choice *choice, kb_error *err)
{
	return run->python.found.executable != NULL
	               ? KB_OK
	               : kb_python_find(&run->python.found, choice, &run->space.sandbox, &run->result.arena, err);
}

static kb_status show_models(kb_workspace *space, const char *folder, kb_error *err)
{
	char real[PATH_MAX], token[PATH_MAX + 8];

	if (realpath(folder, real) == NULL)
		return kb_fail_errno(err, folder);
	snprintf(token, sizeof token, "%s/token", real);
	if (kb_path_exists(token) || !kb_sandbox_show(&space->sandbox, real))
		return kb_fail(err, KB_EINPUT, "--hub-cache %s: holds more than models; give the folder called hub",
		               folder);
	kb_sandbox_rename(&space->sandbox, real, "(hub)");
	kb_list_printf(&space->environment, "HF_HUB_CACHE=%s", real);
	return KB_OK;
}

/* Otherwise PyTorch asks the GPU which architecture to compile for, and a rebuild has none. */
static void name_architecture(kb_list *environment, const kb_device *device)
{
	const char *name = kb_text_or(device->architecture, "");
	char *suffix;
	long number = kb_text_starts(name, "sm_") ? strtol(name + strlen("sm_"), &suffix, 10) : 0;

	if (number > 0)
		kb_list_printf(environment, "TORCH_CUDA_ARCH_LIST=%ld.%ld%s", number / 10, number % 10, suffix);
}

static kb_status admit(kb_execution *run, bool is_incidental, kb_error *err)
{
	kb_workspace *space = &run->space;
	kb_arena *arena = &run->result.arena;

	run->python.venv = (kb_venv){&run->result.plan.recipe, run->stored, run->python.checkout,
	                             kb_arena_printf(arena, "%s/" KB_SOURCES KB_MAIN_REPOSITORY, space->bag),
	                             .is_incidental = is_incidental};
	KB_PASS(kb_venv_open(&run->python.venv, &space->sandbox, &space->environment, &run->python.found, arena, err));
	name_architecture(&space->environment, &run->device.entry);
	if (run->python.hub_cache != NULL)
		KB_PASS(show_models(space, run->python.hub_cache, err));
	kb_workspace_hide(space);
	return kb_list_check(&space->environment, err);
}

/* PyTorch brings its own CUDA libraries, which the toolkit's must not replace. */
static void drop_toolkit_libraries(kb_sandbox *sandbox)
{
	kb_buf_truncate(&sandbox->library_path, sandbox->user_library_len);
}

static bool names_python(const kb_execution *run, const kb_scan *scan, const kb_python_choice *choice)
{
	bool found = run->result.needs.python != NULL;

	KB_EACH (program, run->result.needs.programs)
		found = found || kb_python_is_interpreter(*program) || kb_text_equal(*program, "pytest");
	KB_EACH (program, scan->absent)
		found = found || kb_python_has_program(choice, *program);
	return found;
}

static kb_status study(kb_execution *run, bool warns, kb_error *err)
{
	const kb_recipe *recipe = &run->result.plan.recipe;
	bool builds_programs = kb_recipe_has_build_command(recipe) || kb_recipe_can(recipe, KB_COMPILES);
	kb_scan scan = {.kind = KB_SCAN_PYTHON};

	KB_PASS(kb_execution_record_needs(run, &scan, err));
	if (warns && scan.prefix != NULL && !kb_text_equal(scan.prefix, run->python.venv.prefix))
		kb_notify(run->listener, KB_NOTICE_WARNING,
		          "%s is not the chosen Python, and lacks its packages; start python3 from kbundle's own PATH",
		          run->result.needs.python);
	/* What the spec compiles itself may be linked against them. */
	if (kb_recipe_can(recipe, KB_USES_PYTORCH) || (run->result.software.pytorch != NULL && !builds_programs))
		drop_toolkit_libraries(&run->space.sandbox);
	return KB_OK;
}

/* Whether the code could start Python before a harness of kbundle's does, and should get the user's if so. */
static bool may_use_python(const kb_execution *run)
{
	const kb_recipe *recipe = &run->result.plan.recipe;
	const kb_result *stored = run->stored;

	if (kb_recipe_can(recipe, KB_HAS_HARNESS) && !kb_recipe_has_build(recipe))
		return false;
	if (stored == NULL || recipe->packages.count > 0)
		return true;
	/* An earlier kbundle gave these the system's Python, and so they get that again. */
	if (kb_recipe_can(recipe, KB_USES_PYTORCH))
		return kb_pairs_find(&stored->toolchain, KB_PYTHON_BUILD) != NULL;
	return stored->software.python != NULL || run->python.given != NULL;
}

static bool is_known_to_use_python(const kb_execution *run)
{
	const kb_recipe *recipe = &run->result.plan.recipe;

	if (recipe->packages.count > 0)
		return true;
	if (kb_recipe_can(recipe, KB_USES_PYTORCH))
		return run->stored != NULL || run->python.given != NULL;
	return run->stored != NULL && run->stored->software.python != NULL;
}

kb_status kb_interpreter_prepare(kb_execution *run, kb_error *err)
{
	const kb_recipe *recipe = &run->result.plan.recipe;
	const kb_python *found = &run->python.found;
	kb_scan survey = {.kind = KB_SCAN_SURVEY}, plain = {.kind = KB_SCAN_PLAIN};
	bool is_used = is_known_to_use_python(run);
	kb_python_choice choice;
	kb_status rc;

	if (!may_use_python(run))
		return kb_execution_record_needs(run, &plain, err);
	choose(&choice, run);
	if (!is_used) {
		KB_PASS(kb_execution_record_needs(run, &survey, err));
		is_used = names_python(run, &survey, &choice);
	}
	if (!is_used && run->python.given == NULL)
		return KB_OK;
	rc = find(run, &choice, err);
	/* Where the user has no Python to speak of, the system's may still do. */
	if (rc == KB_ETOOL && recipe->packages.count == 0 && choice.is_default) {
		run->python.found = (kb_python){0};
		return kb_execution_record_needs(run, &plain, err);
	}
	KB_PASS(rc);
	KB_PASS(admit(run, !is_used, err));
	if (!is_used)
		return KB_OK;
	kb_notify(run->listener, KB_NOTICE_PROGRESS, "using Python %s, %s", found->release, found->executable);
	if (kb_recipe_has_build(recipe))
		kb_pairs_set(&run->result.toolchain, &run->result.arena, KB_PYTHON_BUILD, run->python.venv.build);
	return study(run, true, err);
}

kb_status kb_interpreter_settle(kb_execution *run, kb_error *err)
{
	if (run->result.plan.recipe.packages.count == 0 || run->builds_only)
		return KB_OK;
	KB_PASS(kb_venv_renew(&run->python.venv, &run->space.sandbox, &run->python.found, &run->result.arena, err));
	return study(run, false, err);
}

kb_status kb_interpreter_find_pytorch(kb_execution *run, kb_error *err)
{
	kb_python_choice choice;

	choose(&choice, run);
	KB_PASS(find(run, &choice, err));
	return run->python.found.pytorch != NULL ? KB_OK : kb_python_missing("torch", run->stored, err);
}

kb_status kb_interpreter_need_pytorch(kb_execution *run, kb_error *err)
{
	const kb_python *found = &run->python.found;

	KB_PASS(kb_interpreter_find_pytorch(run, err));
	if (run->python.venv.executable == NULL)
		KB_PASS(admit(run, false, err));
	drop_toolkit_libraries(&run->space.sandbox);
	/* A version that the stored run did not record would read as a difference. */
	if (run->stored == NULL || run->stored->software.triton != NULL)
		run->result.software.triton = kb_text_or(kb_python_version_of(found, "triton"),
		                                         kb_python_version_of(found, "pytorch-triton"));
	return KB_OK;
}
