#include "job/job.h"

#include "compare/lock.h"
#include "job/build.h"
#include "job/privacy.h"
#include "model/paths.h"
#include "runner/audit.h"
#include "runner/code.h"
#include "runner/hardware.h"
#include "runner/runner.h"
#include "runner/triton.h"
#include "sandbox/scrub.h"
#include "stats/calibration.h"
#include "stats/statistics.h"
#include "toolchain/lock.h"
#include "toolchain/toolchain.h"
#include "verify/manifests.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* How old the calibration that ended one case may be, to serve the next case too. */
enum { READING_AGE_MAX_S = 10 };

/* Only the last name is recorded, because the rest may be the user's. */
static kb_status grant(kb_result *result, kb_sandbox *sandbox, const char *given, kb_error *err)
{
	char real[PATH_MAX];

	KB_PASS(kb_sandbox_grant(sandbox, given, err));
	if (realpath(given, real) == NULL)
		return kb_fail_errno(err, given);
	KB_PUSH(&result->arena, &result->mounts, kb_arena_clip(&result->arena, kb_path_name(real), 200));
	return KB_OK;
}

/* Of a reference such as "name@sha256:...", only the digest is kept. */
static kb_status record_image(kb_software *software, const char *given, kb_error *err)
{
	software->image = strchr(given, '@') != NULL ? strrchr(given, '@') + 1 : given;
	if (!kb_text_starts(software->image, "sha256:") || !kb_text_is_hex(software->image + 7, KB_SHA256_HEX))
		return kb_fail(err, KB_EINPUT, "--image %s: expected sha256: and 64 hex digits; a tag can move", given);
	return KB_OK;
}

kb_status kb_job_open(kb_job *job, kb_error *err)
{
	kb_job_options *options = &job->options;
	kb_execution *run = &job->run;
	kb_workspace *space = &run->space;
	kb_result *result = &run->result;

	run->listener = options->listener;
	run->python.hub_cache = options->hub_cache;
	run->status = KB_RUN_PASSED;
	result->kind = KB_KIND_RUN;
	result->origin = KB_MEASURED;
	result->generator = "kbundle " PACKAGE_VERSION;
	result->correctness = KB_OUTPUT_UNCHECKED;
	result->sandbox = (kb_maybe_bool){true, !options->sandbox.is_off};
	result->software = run->device.software;
	KB_PUSH(&result->arena, &result->devices, run->device.entry);

	options->sandbox.with_gpu = run->device.is_gpu && !run->builds_only;
	options->sandbox.has_first_layout = kb_toolchain_has_first_layout(run->stored);
	options->sandbox.parent = job->cache != NULL ? job->cache->folder : NULL;
	KB_PASS(kb_sandbox_open(&space->sandbox, options->sandbox, err));
	run->python.given = kb_python_of_environment(options->python, &space->sandbox, &result->arena);
	for (const char *const *given = options->mounts; given != NULL && *given != NULL; given++)
		KB_PASS(grant(result, &space->sandbox, *given, err));
	if (options->image != NULL)
		KB_PASS(record_image(&result->software, options->image, err));
	for (const char *const *path = options->secrets; path != NULL && *path != NULL; path++)
		kb_list_add(&space->secrets, *path);
	kb_list_add(&space->bundle_folders, options->output_folder != NULL ? options->output_folder : ".");
	kb_workspace_hide(space);
	KB_PASS(kb_arena_check(&result->arena, err));
	KB_PASS(kb_path_join(space->bag, space->sandbox.scratch, "bag", err));
	return kb_folder_make(space->bag, err);
}

static void stop(kb_job *job)
{
	const kb_runner *runner = kb_runner_of(&job->run.result.plan.recipe);

	kb_monitor_dispose(&job->monitor);
	if (runner->stop != NULL)
		runner->stop(&job->run);
}

void kb_job_dispose(kb_job *job)
{
	stop(job);
	kb_workspace_dispose(&job->run.space);
	kb_target_dispose(&job->run.device);
	kb_result_dispose(&job->run.result);
	kb_program_dispose(&job->run.cases);
}

static kb_status collect_artifacts(kb_execution *run, bool is_attested, kb_error *err)
{
	char name[PATH_MAX], path[PATH_MAX], relative[PATH_MAX];
	kb_workspace *space = &run->space;

	KB_EACH (artifact, run->result.plan.recipe.artifacts) {
		kb_path_resolve(name, "", *artifact);
		KB_PASS(kb_path_join(path, KB_ARTIFACTS, name, err));
		KB_PASS(kb_path_join(relative, space->folder, name, err));
		if (kb_fileset_put_file(&space->files, path, space->sandbox.work, relative, err) != KB_OK) {
			KB_PASS(kb_cancel_check(err));
			return kb_execution_fail(run, KB_RUN_INCOMPLETE_EVIDENCE, err,
			                         "the run did not write its artifact: %s", err->message);
		}
		if (is_attested)
			KB_PASS(kb_privacy_scrub_artifact(space, path, run->listener, err));
	}
	return KB_OK;
}

/* In a collection's rerun the launches of several bundles alternate, so each `is_named`. */
static kb_status report_launch(const kb_execution *run, int launch, bool is_named, kb_error *err)
{
	const kb_samples *samples = &run->result.samples;
	const kb_plan *plan = &run->result.plan;
	kb_samples last = {.launches = 1, .ends = &last.count};
	size_t cases = run->cases.list.count;
	double *value = NULL;
	char time[32];
	kb_status rc;

	if (cases > 0) {
		kb_notify(run->listener, KB_NOTICE_PROGRESS, "launch %d of %" PRId64 ": %zu case%s", launch,
		          plan->protocol.launches, cases, kb_plural(cases));
		return KB_OK;
	}
	last.ns = (uint64_t *)kb_samples_launch(&last.count, samples, samples->launches - 1);
	KB_TRY(kb_launch_values(&value, &last, plan->protocol.statistic == KB_PRIMARY_MEAN, err));
	kb_notify(run->listener, KB_NOTICE_PROGRESS, "%s%slaunch %d of %" PRId64 ": %s %s", is_named ? plan->name : "",
	          is_named ? ": " : "", launch, plan->protocol.launches, kb_primary_names[plan->protocol.statistic],
	          kb_duration_format(time, sizeof time, *value));
done:
	free(value);
	return rc;
}

/* A run is worth keeping without a calibration, so failing to take one is only a warning. */
static kb_status take_reading(kb_reading *out, const kb_job *job, double since, kb_error *err)
{
	if (kb_text_equal(getenv("KBUNDLE_CALIBRATE"), "0")) {
		*out = (kb_reading){.problem = "it is switched off"};
		return KB_OK;
	}
	*out = job->shared_reading != NULL ? *job->shared_reading : (kb_reading){0};
	KB_PASS(kb_calibrate(out, &job->run.device, since, err));
	if (job->shared_reading != NULL)
		*job->shared_reading = *out;
	if (out->problem[0] != '\0')
		kb_notify(job->run.listener, KB_NOTICE_WARNING,
		          "the device cannot be calibrated, so the run has no calibration: %s", out->problem);
	return KB_OK;
}

static kb_status store_calibration(kb_job *job, kb_error *err)
{
	kb_reading after;

	if (job->before.problem[0] != '\0')
		return KB_OK;
	KB_PASS(take_reading(&after, job, job->launched, err));
	if (after.problem[0] == '\0')
		job->run.result.calibration = kb_calibration_store(job->before.figures, after.figures);
	return KB_OK;
}

static bool repeats_success(const kb_execution *run)
{
	return run->stored != NULL && kb_result_has_status(run->stored, KB_RUN_PASSED);
}

static kb_status time_launch(kb_job *job, int launch, kb_error *err)
{
	kb_execution *run = &job->run;
	const kb_runner *runner = kb_runner_of(&run->result.plan.recipe);
	kb_launch_conditions conditions;
	char name[32];
	kb_status rc;

	snprintf(name, sizeof name, "launch %d", launch + 1);
	if (runner->ready != NULL)
		KB_PASS(runner->ready(run, launch, err));
	if (launch == 0)
		KB_PASS(take_reading(&job->before, job, kb_clock_s() - READING_AGE_MAX_S, err));
	kb_monitor_begin(&job->monitor, run->device.uuid);
	rc = runner->launch != NULL ? runner->launch(run, name, launch, err)
	                            : kb_fail(err, KB_EINPUT, "there is no runner");
	conditions = kb_monitor_end(&job->monitor);
	job->launched = kb_clock_s();
	if (rc == KB_ERUN && repeats_success(run) && conditions.other_processes.value > 0 &&
	    strstr(err->message, "out of memory") != NULL)
		return kb_fail(err, KB_ETOOL, "%s; another process was on the GPU, so rerun it when that is free",
		               err->message);
	KB_PASS(rc);
	if (!kb_recipe_can(&run->result.plan.recipe, KB_COMPILES))
		KB_PASS(kb_triton_collect(run, err));
	if (run->device.is_gpu)
		KB_PUSH(&run->result.arena, &run->result.conditions, conditions);
	rc = kb_audit_check_clock(run, (size_t)launch, err);
	KB_PASS(kb_within(rc, err, "%s", name));
	return report_launch(run, launch + 1, run->stored != NULL && job->cache != NULL, err);
}

static kb_status conclude(kb_job *job, kb_error *err)
{
	const kb_runner *runner = kb_runner_of(&job->run.result.plan.recipe);

	KB_PASS(store_calibration(job, err));
	if (runner->finish != NULL)
		KB_PASS(runner->finish(&job->run, err));
	KB_PASS(kb_code_check_unchanged(&job->run, err));
	KB_PASS(collect_artifacts(&job->run, job->is_attested, err));
	return runner->recheck != NULL ? runner->recheck(&job->run, err) : KB_OK;
}

/* Keep a failure of the case, and pass on any other. */
static kb_status absorb(kb_execution *run, kb_status rc, kb_error *err)
{
	kb_result *result = &run->result;
	kb_buf message = {0};

	if (rc != KB_ERUN)
		return rc == KB_OK ? kb_arena_check(&result->arena, err) : rc;
	/* A program may miss a failed write and go on, so that its output is what seems wrong. */
	if (repeats_success(run) && kb_scratch_is_full(&run->space.sandbox))
		return kb_fail(err, KB_ETOOL, "%s; " KB_DISK_FULL, err->message);
	kb_buf_puts(&message, err->message);
	kb_scrub_prose(&message, &run->space.sandbox);
	kb_error_format(err, KB_ERUN, "%s", kb_buf_text(&message));
	kb_buf_dispose(&message);
	result->failure = kb_arena_copy(&result->arena, err->message);
	kb_samples_dispose(&result->samples);
	result->calibration = (kb_stored_calibration){0};
	if (result->correctness != KB_OUTPUT_FAILED)
		result->correctness = KB_OUTPUT_UNCHECKED;
	return kb_arena_check(&result->arena, err);
}

static bool is_timing(const kb_execution *run)
{
	return run->result.failure == NULL && !run->builds_only;
}

kb_status kb_job_begin(kb_job *job, kb_error *err)
{
	kb_execution *run = &job->run;
	const kb_runner *runner = kb_runner_of(&run->result.plan.recipe);
	double started = kb_clock_s();
	time_t now = time(NULL);
	kb_build_time built = {0};
	char date[32];
	struct tm utc;
	kb_status rc;

	strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &utc));
	run->result.observed_at = kb_arena_copy(&run->result.arena, date);
	kb_notify(run->listener, KB_NOTICE_PROGRESS, "%s: %s %s%s", run->result.plan.name,
	          run->builds_only ? "for" : "on", run->device.is_gpu ? "" : "the CPU ", run->device.entry.name);
	rc = kb_build(&built, run, job->cache, err);
	if (rc == KB_OK && runner->prepare != NULL && !run->builds_only)
		rc = runner->prepare(run, err);
	job->build_s = built.seconds;
	job->run_s = fmax(kb_clock_s() - started - (built.was_cached ? 0 : built.seconds), 0);
	return absorb(run, rc, err);
}

kb_status kb_job_launch(kb_job *job, int launch, kb_error *err)
{
	double started = kb_clock_s();

	if (is_timing(&job->run) && launch < job->run.result.plan.protocol.launches)
		KB_PASS(absorb(&job->run, time_launch(job, launch, err), err));
	job->run_s += kb_clock_s() - started;
	return KB_OK;
}

/* A collection's rerun shows no list of differences, so those of an environment that was made to match are told here.
 */
static kb_status record_lock(kb_execution *run, kb_error *err)
{
	static const char *const compilers[] = {"cc", "nvcc"};
	const kb_result *stored = run->stored;
	kb_result *result = &run->result;
	kb_lock_differences all;

	KB_PASS(kb_lock_record(result, &run->space.sandbox, &run->python.found, err));
	if (stored == NULL)
		return KB_OK;
	result->lock = kb_lock_narrow(&result->lock, &stored->lock, &result->arena);
	all = kb_lock_compare(&stored->lock, &result->lock, &result->arena);
	for (size_t i = 0; i < KB_COUNT(compilers) && stored->code.count > 0; i++) {
		kb_lock_difference one = {compilers[i], kb_pairs_find(&stored->toolchain, compilers[i]),
		                          kb_text_or(kb_pairs_find(&result->toolchain, compilers[i]), "none")};

		if (one.needed != NULL && !kb_text_equal(one.needed, one.found) && (i == 0 || run->device.is_gpu))
			KB_PUSH(&result->arena, &all, one);
	}
	if (all.count > 0 && run->space.sandbox.env[0] != '\0')
		kb_notify(run->listener, KB_NOTICE_WARNING,
		          "%s: the environment has %zu difference%s from the author's, such as %s: %s, here %s",
		          result->plan.name, all.count, kb_plural(all.count), all.items[0].name, all.items[0].needed,
		          all.items[0].found);
	return kb_arena_check(&result->arena, err);
}

kb_status kb_job_end(kb_job *job, kb_error *err)
{
	kb_workspace *space = &job->run.space;
	double started = kb_clock_s();

	stop(job);
	if (is_timing(&job->run))
		KB_PASS(absorb(&job->run, conclude(job, err), err));
	job->run_s += kb_clock_s() - started;
	KB_PASS(record_lock(&job->run, err));
	if (job->run.result.failure != NULL)
		kb_program_dispose(&job->run.cases);
	kb_scrub_paths(&space->commands, &space->sandbox);
	return space->commands.len > 0 ? kb_fileset_put_buf(&space->files, KB_COMMANDS, &space->commands, err) : KB_OK;
}

kb_status kb_job_execute(kb_job *job, kb_error *err)
{
	KB_PASS(kb_job_begin(job, err));
	for (int i = 0; i < job->run.result.plan.protocol.launches; i++)
		KB_PASS(kb_job_launch(job, i, err));
	return kb_job_end(job, err);
}

void kb_job_rewind(kb_job *job, const kb_result *ended)
{
	kb_result *result = &job->run.result, earlier = *ended;

	/* These two own memory, and the copy's are out of date. */
	earlier.arena = result->arena;
	earlier.samples = result->samples;
	*result = earlier;
	if (result->failure == NULL)
		job->run.status = KB_RUN_PASSED;
}

kb_status kb_job_describe(kb_job *job, kb_error *err)
{
	kb_execution *run = &job->run;
	kb_result *result = &run->result;
	const kb_runner *runner = kb_runner_of(&result->plan.recipe);

	if (runner->select != NULL)
		KB_PASS(absorb(run, runner->select(run, err), err));
	if ((result->is_built_only = run->builds_only && result->failure == NULL)) {
		run->status = KB_RUN_INCOMPLETE_EVIDENCE;
		result->failure = "it was only built";
	}
	result->status = kb_run_status_names[run->status];
	result->build_s = kb_maybe_finite(ceil(job->build_s));
	result->run_s = kb_maybe_finite(ceil(job->run_s));
	return kb_manifests_build(result, &run->space.files, err);
}
