#include "job/build.h"

#include "runner/code.h"
#include "runner/interpreter.h"
#include "runner/native/header.h"
#include "runner/runner.h"
#include "toolchain/install.h"
#include "toolchain/toolchain.h"

/* A reviewer who lacks one of the author's tools could not check; that is no fault of the bundle. */
static kb_status record_toolchain(kb_execution *run, kb_error *err)
{
	kb_result *result = &run->result;
	const kb_recipe *recipe = &result->plan.recipe;
	kb_list programs = {0}, missing = {0};
	kb_status rc;

	if (run->stored != NULL)
		kb_recipe_programs(&programs, recipe, run->builds_only);
	/* A stored build that had neither a GPU nor the stand-in got no answer, and so must this one. */
	run->space.sandbox.has_real_device_query =
	        run->stored != NULL && kb_toolchain_has_first_layout(run->stored) && run->stored->samples.count == 0;
	KB_TRY(kb_toolchain_probe(&result->toolchain, &missing, &run->space.sandbox, &programs, &result->arena, err));
	if (missing.count > 0)
		KB_TRY(kb_fail(
		        err, KB_ETOOL,
		        "needs the program %s, which is not in the sandbox; kbundle doctor lists what to install, and " KB_ENV_ADVICE,
		        missing.items[0]));
	if (result->rebuilt_for != NULL && !run->space.sandbox.isolates_nvcc)
		KB_TRY(kb_fail(err, KB_ETOOL, "--rebuild-for-gpu needs nvcc, the sandbox, and namespaces within that"));
	kb_toolchain_narrow(&result->toolchain, recipe, run->device.is_gpu);
	result->software.compiler =
	        kb_pairs_find(&result->toolchain, kb_recipe_can(recipe, KB_USES_PYTORCH) ? "c++" : "cc");
	result->software.cuda_toolkit = kb_pairs_find(&result->toolchain, "nvcc");
done:
	kb_list_dispose(&programs);
	kb_list_dispose(&missing);
	return rc;
}

static kb_status run_own_steps(kb_execution *run, kb_error *err)
{
	const kb_recipe *recipe = &run->result.plan.recipe;
	kb_build_steps steps = kb_recipe_own_steps(recipe, run->space.sandbox.root, &run->result.arena);

	KB_PASS(kb_arena_check(&run->result.arena, err));
	KB_EACH (own, steps) {
		kb_step step = {.name = own->name, .failure = KB_RUN_COMPILE_ERROR, .is_build = true};

		if (kb_text_starts(own->name, KB_PACKAGE_STEP))
			kb_notify(run->listener, KB_NOTICE_PROGRESS, "building the Python package in %s",
			          own->argv.items[own->argv.count - 1]);
		else
			kb_notify(run->listener, KB_NOTICE_PROGRESS, "building with %s", own->argv.items[0]);
		KB_PASS(kb_step_run_command(NULL, run, step, &own->argv, err));
	}
	return kb_recipe_has_build(recipe) ? kb_code_add_created(run, err) : KB_OK;
}

static kb_status build(double *seconds, kb_execution *run, kb_error *err)
{
	const kb_runner *runner = kb_runner_of(&run->result.plan.recipe);
	double started = kb_clock_s();
	kb_status rc = run_own_steps(run, err);

	if (rc == KB_OK && runner->build != NULL)
		rc = runner->build(run, err);
	*seconds = kb_clock_s() - started;
	return rc;
}

static kb_status build_cached(kb_build_time *out, kb_execution *run, kb_cache *cache, kb_error *err)
{
	char key[KB_ID_SIZE];
	kb_status rc;

	KB_PASS(kb_cache_key(key, run, err));
	if (strcmp(key, cache->key) == 0) {
		*out = (kb_build_time){cache->seconds, true};
		return kb_cache_restore(run, cache, err);
	}
	if ((rc = build(&out->seconds, run, err)) != KB_OK && rc != KB_ERUN)
		return rc;
	cache->seconds = out->seconds;
	return kb_cache_store(cache, run, key, rc, err);
}

kb_status kb_build(kb_build_time *out, kb_execution *run, kb_cache *cache, kb_error *err)
{
	const kb_recipe *recipe = &run->result.plan.recipe;
	bool compiles = kb_recipe_has_build(recipe) || kb_recipe_can(recipe, KB_COMPILES);

	/* First, because a conda environment brings compilers too. */
	KB_PASS(kb_interpreter_prepare(run, err));
	KB_PASS(record_toolchain(run, err));
	KB_PASS(kb_header_supply(run, err));
	KB_PASS(cache != NULL && compiles ? build_cached(out, run, cache, err) : build(&out->seconds, run, err));
	KB_PASS(kb_code_record_architectures(run, err));
	KB_PASS(kb_interpreter_settle(run, err));
	return kb_code_record_libraries(run, err);
}
