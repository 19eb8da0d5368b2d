#include "job/build.h"

#include "base/error.h"
#include "base/text.h"
#include "job/cache.h"
#include "model/recipe.h"
#include "process/process.h"
#include "runner/code.h"
#include "toolchain/toolchain.h"

#include <string.h>

static const char *const steps[] = {"build", "command.build", "command.run", "command.check"};

enum { BUILD_STEPS = 2 };

void kb_recipe_programs(kb_list *out, const json_t *recipe, bool builds_only)
{
	/* The spec's own PATH may lead to what its build makes. */
	if (kb_json_at(recipe, "environment.PATH") != NULL)
		return;
	for (size_t i = 0; i < (builds_only ? BUILD_STEPS : KB_COUNT(steps)); i++) {
		const char *program = kb_json_item(kb_json_at(recipe, steps[i]), 0);

		if (program[0] != '\0' && strchr(program, '/') == NULL && !kb_list_has(out, program))
			kb_list_add(out, program);
	}
}

static kb_status copy_version(kb_job *job, const char *tool, const char *key, kb_error *err)
{
	json_t *version = json_object_get(json_object_get(job->result.meta, "toolchain"), tool);

	return version != NULL ? kb_json_set(job->device.software, key, json_incref(version), err) : KB_OK;
}

/* A reviewer who lacks one of the author's tools could not check; that is no fault of the bundle. */
static kb_status record_toolchain(kb_job *job, kb_error *err)
{
	const json_t *recipe = json_object_get(job->result.meta, "recipe");
	kb_list programs = {0}, missing = {0};
	json_t *toolchain = NULL;
	kb_status rc;

	if (job->stored != NULL)
		kb_recipe_programs(&programs, recipe, job->builds_only);
	KB_TRY(kb_toolchain_probe(&toolchain, &missing, &job->sandbox, &programs, err));
	if (missing.count > 0)
		KB_TRY(kb_fail(
		        err, KB_ETOOL,
		        "needs the program %s, which is not in the sandbox; kbundle doctor lists what to install",
		        missing.items[0]));
	kb_toolchain_narrow(toolchain, recipe, job->device.is_gpu);
	KB_TRY(kb_json_set(job->result.meta, "toolchain", json_incref(toolchain), err));
	KB_TRY(copy_version(job, json_object_get(recipe, "torch") != NULL ? "c++" : "cc", "compiler", err));
	rc = copy_version(job, "nvcc", "cudaToolkit", err);
done:
	json_decref(toolchain);
	kb_list_dispose(&programs);
	kb_list_dispose(&missing);
	return rc;
}

static kb_status run_own_steps(kb_job *job, kb_error *err)
{
	const json_t *recipe = json_object_get(job->result.meta, "recipe");
	const char *name = "build";
	kb_status rc = KB_OK;

	for (size_t i = 0; rc == KB_OK && i < BUILD_STEPS; i++) {
		kb_list argv = {0};

		kb_json_to_list(&argv, kb_json_at(recipe, steps[i]));
		if (argv.count > 0 || argv.failed) {
			kb_notify(job->options, KB_NOTICE_PROGRESS, "building with %s",
			          kb_json_item(kb_json_at(recipe, steps[i]), 0));
			rc = kb_job_do(job, &(kb_step){name, &argv, "compile_error", .is_build = true}, err);
			name = "command build";
		}
		kb_list_dispose(&argv);
	}
	return rc == KB_OK && kb_recipe_has_build(recipe) ? kb_code_add_created(job, err) : rc;
}

static kb_status build(kb_job *job, const kb_runner *runner, kb_error *err)
{
	double started = kb_clock_s();
	kb_status rc = run_own_steps(job, err);

	if (rc == KB_OK && runner->build != NULL)
		rc = runner->build(job, err);
	job->build_s = kb_clock_s() - started;
	return rc;
}

static kb_status build_cached(kb_job *job, const kb_runner *runner, kb_error *err)
{
	char key[KB_ID_SIZE];
	kb_status rc;

	KB_PASS(kb_cache_key(key, job, err));
	if (kb_text_equal(key, job->cache->key))
		return kb_cache_restore(job, err);
	rc = build(job, runner, err);
	return rc == KB_OK || rc == KB_ERUN ? kb_cache_store(job, key, rc, err) : rc;
}

kb_status kb_job_build(kb_job *job, const kb_runner *runner, kb_error *err)
{
	const json_t *recipe = json_object_get(job->result.meta, "recipe");
	bool compiles = kb_recipe_has_build(recipe) || json_object_get(recipe, "native") != NULL;

	KB_PASS(record_toolchain(job, err));
	KB_PASS(job->cache != NULL && compiles ? build_cached(job, runner, err) : build(job, runner, err));
	return kb_code_record_libraries(job, err);
}
