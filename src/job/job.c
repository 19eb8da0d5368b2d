#include "job/job.h"

#include "archive/layout.h"
#include "base/digest.h"
#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "base/tree.h"
#include "checkout/reference.h"
#include "job/build.h"
#include "job/cache.h"
#include "job/privacy.h"
#include "model/samples.h"
#include "proof/proof.h"
#include "runner/audit.h"
#include "runner/cases.h"
#include "runner/code.h"
#include "runner/torch/standby.h"
#include "sandbox/scrub.h"
#include "stats/calibration.h"
#include "stats/statistics.h"
#include "verify/bundle.h"
#include "verify/manifests.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* How old the calibration that ended one case may be, to serve the next case too. */
enum { READING_AGE_MAX_S = 10 };

/* Only the last name is recorded, because the rest may be the user's. */
static kb_status grant(kb_job *job, const char *given, kb_error *err)
{
	char real[PATH_MAX];

	if (realpath(given, real) == NULL)
		return kb_fail_errno(err, given);
	if (!kb_sandbox_show(&job->sandbox, given[0] == '/' ? given : real))
		return kb_fail(err, KB_EINPUT,
		               "--mount %s: holds your home folder or the scratch folder; grant one within it", given);
	kb_sandbox_rename(&job->sandbox, given[0] == '/' ? given : real, "(mount)");
	return kb_json_append(job->mounts, kb_json_clipped(kb_path_name(real), 200), err);
}

/* Of a reference such as "name@sha256:...", only the digest is kept. */
static kb_status record_image(kb_job *job, const char *given, kb_error *err)
{
	const char *digest = strchr(given, '@') != NULL ? strrchr(given, '@') + 1 : given;

	if (!kb_text_starts(digest, "sha256:") || !kb_text_is_hex(digest + 7, KB_SHA256_HEX))
		return kb_fail(err, KB_EINPUT, "--image %s: expected sha256: and 64 hex digits; a tag can move", given);
	return kb_json_set(job->device.software, "image", json_string(digest), err);
}

kb_status kb_job_open(kb_job *job, kb_error *err)
{
	job->files.want = kb_result_want;
	job->mounts = json_array();
	job->status = "passed";
	job->correctness = "unchecked";
	job->max_absolute_error = job->max_relative_error = NAN;
	KB_PASS(kb_sandbox_open(&job->sandbox, job->options, job->device.is_gpu && !job->builds_only,
	                        job->cache != NULL ? job->cache->folder : NULL, err));
	for (const char *const *given = job->options->mounts; given != NULL && *given != NULL; given++)
		KB_PASS(grant(job, *given, err));
	if (job->options->image != NULL)
		KB_PASS(record_image(job, job->options->image, err));
	kb_privacy_hide(job);
	KB_PASS(kb_path_join(job->bag, job->sandbox.scratch, "bag", err));
	return kb_folder_make(job->bag, err);
}

void kb_job_dispose(kb_job *job)
{
	kb_monitor_dispose(&job->monitor);
	kb_standby_dispose(job);
	kb_sandbox_dispose(&job->sandbox);
	kb_target_dispose(&job->device);
	kb_result_dispose(&job->result);
	kb_fileset_dispose(&job->files);
	kb_buf_dispose(&job->commands);
	kb_list_dispose(&job->environment);
	json_decref(job->python);
	json_decref(job->reference);
	json_decref(job->mounts);
	kb_list_dispose(&job->identities);
	kb_list_dispose(&job->warnings);
	kb_program_dispose(&job->cases);
}

kb_status kb_job_fail(kb_job *job, const char *status, kb_error *err)
{
	job->status = status;
	err->status = KB_ERUN;
	return KB_ERUN;
}

kb_status kb_job_confirm_device(const kb_job *job, const char *name, kb_error *err)
{
	if (kb_json_is(job->device.entry, "name", name))
		return KB_OK;
	return kb_fail(err, KB_ETOOL, "the harness ran on \"%s\", not on the chosen %s; check CUDA_VISIBLE_DEVICES",
	               name, kb_json_text(job->device.entry, "name"));
}

/* So that the spec's path to a further repository leads there. */
static kb_status link_repositories(const kb_job *job, kb_error *err)
{
	char path[3 * PATH_MAX], parent[PATH_MAX], target[3 * PATH_MAX];
	json_t *place;
	size_t i;

	json_array_foreach (kb_json_at(job->result.meta, "recipe.places"), i, place) {
		snprintf(path, sizeof path, "%s/sources/%s", job->sandbox.work, kb_json_text(place, "path"));
		snprintf(target, sizeof target, "%s/sources/%s", job->sandbox.root, kb_json_text(place, "repository"));
		KB_PASS(kb_folder_make(kb_path_parent(parent, path), err));
		if (symlink(target, path) != 0 && errno != EEXIST)
			return kb_fail_errno(err, kb_json_text(place, "path"));
	}
	return KB_OK;
}

/* The code gets a copy, so that whatever it does to its sources, the bundle has what it started from. */
kb_status kb_job_stage(kb_job *job, const char *const *clones, kb_error *err)
{
	const json_t *pins = json_object_get(job->result.meta, "pins");
	char path[PATH_MAX];
	const kb_file *sources;
	size_t count;

	KB_PASS(kb_fileset_read(&job->files, job->bag, err));
	KB_PASS(kb_fileset_check_names(&job->files, err));
	kb_payload_mark_executable(&job->files, job->result.meta);
	sources = kb_fileset_range(&count, &job->files, KB_SOURCES);
	for (size_t i = 0; i < count; i++)
		KB_PASS(kb_file_save(&sources[i], job->sandbox.work, sources[i].path + strlen(KB_PAYLOAD), err));
	KB_PASS(kb_references_supply(pins, json_object_get(job->result.meta, "executable"), clones, job->sandbox.work,
	                             err));
	for (size_t i = 0; i < json_array_size(pins); i++)
		job->withholds_text |= json_object_get(json_array_get(pins, i), "references") != NULL;
	if (!kb_path_resolve(job->folder, "sources/" KB_MAIN_REPOSITORY,
	                     kb_json_text(job->result.meta, "recipe.folder")))
		return kb_fail(err, KB_ELIMIT, "the spec's folder has too long a path");
	KB_PASS(kb_path_join(path, job->sandbox.work, job->folder, err));
	KB_PASS(kb_folder_make(path, err));
	KB_PASS(kb_tree_date(job->sandbox.work, "sources", KB_SOURCE_DATE, err));
	return link_repositories(job, err);
}

static kb_status collect_artifacts(kb_job *job, kb_error *err)
{
	const json_t *artifacts = kb_json_at(job->result.meta, "recipe.artifacts");
	char name[PATH_MAX], path[PATH_MAX], relative[PATH_MAX];

	for (size_t i = 0; i < json_array_size(artifacts); i++) {
		kb_path_resolve(name, "", kb_json_item(artifacts, i));
		KB_PASS(kb_path_join(path, KB_ARTIFACTS, name, err));
		KB_PASS(kb_path_join(relative, job->folder, name, err));
		if (kb_fileset_put_file(&job->files, path, job->sandbox.work, relative, err) == KB_OK) {
			KB_PASS(job->stored != NULL ? kb_privacy_scrub_artifact(job, path, err) : KB_OK);
			continue;
		}
		KB_PASS(kb_cancel_check(err));
		kb_error_prepend(err, "the run did not write its artifact");
		return kb_job_fail(job, "incomplete_evidence", err);
	}
	return KB_OK;
}

static kb_status report_launch(const kb_job *job, int launch, int launches, kb_error *err)
{
	const kb_samples *samples = &job->result.samples;
	const char *statistic = kb_json_text(job->result.meta, "protocol.statistic");
	kb_samples last = {.launches = 1, .ends = &last.count};
	bool is_member = job->stored != NULL && job->cache != NULL;
	double *value = NULL;
	char time[32];
	kb_status rc;

	if (job->cases.count > 0) {
		kb_notify(job->options, KB_NOTICE_PROGRESS, "launch %d of %d: %zu case%s", launch, launches,
		          job->cases.count, kb_plural(job->cases.count));
		return KB_OK;
	}
	last.ns = (uint64_t *)kb_samples_launch(&last.count, samples, samples->launches - 1);
	KB_TRY(kb_launch_values(&value, &last, kb_text_equal(statistic, "mean"), err));
	/* In a collection's rerun the launches of several bundles alternate. */
	kb_notify(job->options, KB_NOTICE_PROGRESS, "%s%slaunch %d of %d: %s %s",
	          is_member ? kb_json_text(job->stored, "name") : "", is_member ? ": " : "", launch, launches,
	          statistic, kb_duration_format(time, sizeof time, *value));
done:
	free(value);
	return rc;
}

static const kb_runner *runner_of(const json_t *meta)
{
	if (kb_json_is(meta, "recipe.runner", "native"))
		return &kb_native_runner;
	return kb_json_is(meta, "recipe.runner", "torch") ? &kb_torch_runner : &kb_command_runner;
}

static kb_status get_ready(kb_job *job, kb_error *err)
{
	const json_t *meta = job->result.meta;
	const kb_runner *runner = runner_of(meta);

	kb_notify(job->options, KB_NOTICE_PROGRESS, "%s: %s %s%s", kb_json_text(meta, "name"),
	          job->builds_only ? "for" : "on", job->device.is_gpu ? "" : "the CPU ",
	          kb_json_text(job->device.entry, "name"));
	KB_PASS(kb_job_build(job, runner, err));
	return runner->prepare != NULL && !job->builds_only ? runner->prepare(job, err) : KB_OK;
}

/* A run is worth keeping without a calibration, so failing to take one is only a warning. */
static kb_status take_reading(kb_reading *out, const kb_job *job, double since, kb_error *err)
{
	*out = job->shared_reading != NULL ? *job->shared_reading : (kb_reading){0};
	KB_PASS(kb_calibrate(out, &job->device, since, err));
	if (job->shared_reading != NULL)
		*job->shared_reading = *out;
	if (out->problem[0] != '\0')
		kb_notify(job->options, KB_NOTICE_WARNING,
		          "the device cannot be calibrated, so the run has no calibration: %s", out->problem);
	return KB_OK;
}

static kb_status store_calibration(kb_job *job, kb_error *err)
{
	kb_reading after;

	if (job->before.problem[0] != '\0')
		return KB_OK;
	KB_PASS(take_reading(&after, job, job->launched, err));
	if (after.problem[0] != '\0')
		return KB_OK;
	return kb_json_set(job->result.meta, "calibration", kb_calibration_json(job->before.figures, after.figures),
	                   err);
}

static kb_status time_launch(kb_job *job, int launch, kb_error *err)
{
	const kb_runner *runner = runner_of(job->result.meta);
	json_t *conditions;
	char name[32];
	kb_status rc;

	snprintf(name, sizeof name, "launch %d", launch + 1);
	if (runner->ready != NULL)
		KB_PASS(runner->ready(job, launch, err));
	if (launch == 0)
		KB_PASS(take_reading(&job->before, job, kb_clock_s() - READING_AGE_MAX_S, err));
	kb_monitor_begin(&job->monitor, job->device.uuid);
	rc = runner->launch(job, name, launch, err);
	conditions = kb_monitor_end(&job->monitor);
	job->launched = kb_clock_s();
	if (job->device.is_gpu && rc == KB_OK)
		rc = kb_json_push(job->result.meta, "conditions", json_incref(conditions), err);
	json_decref(conditions);
	KB_PASS(rc);
	rc = kb_audit_check_clock(job, (size_t)launch, err);
	KB_PASS(kb_within(rc, err, "%s", name));
	return report_launch(job, launch + 1, (int)kb_json_number(job->result.meta, "protocol.launches"), err);
}

static kb_status conclude(kb_job *job, kb_error *err)
{
	const kb_runner *runner = runner_of(job->result.meta);

	KB_PASS(store_calibration(job, err));
	KB_PASS(runner->finish(job, err));
	KB_PASS(kb_code_check_unchanged(job, err));
	KB_PASS(collect_artifacts(job, err));
	return runner->recheck != NULL ? runner->recheck(job, err) : KB_OK;
}

static kb_status describe_run(kb_job *job, kb_error *err)
{
	bool built_only = job->builds_only && job->failure.status == KB_OK;
	const char *failure = built_only                     ? "it was only built"
	                      : job->failure.status != KB_OK ? job->failure.message
	                                                     : NULL;
	json_t *all = json_pack("{ss ss s[O] sO sO* sb ss ss ss ss* so* s{sf sf} s{ss so* so*}}", "kind", "run",
	                        "origin", "measured", "devices", job->device.entry, "software", job->device.software,
	                        "mounts", json_array_size(job->mounts) > 0 ? job->mounts : NULL, "sandbox",
	                        !job->options->no_sandbox, "generator", "kbundle " PACKAGE_VERSION, "observedAt",
	                        job->started, "status", built_only ? "incomplete_evidence" : job->status, "failure",
	                        failure, "builtOnly", built_only ? json_true() : NULL, "seconds", "build",
	                        ceil(job->build_s), "run", ceil(job->run_s), "correctness", "result", job->correctness,
	                        "maxAbsoluteError", kb_json_finite(job->max_absolute_error), "maxRelativeError",
	                        kb_json_finite(job->max_relative_error));
	kb_status rc;

	if (json_object_update(all, job->result.meta) != 0)
		KB_TRY(kb_fail_memory(err));
	json_decref(job->result.meta);
	rc = kb_meta_read(&job->result.meta, all, err);
done:
	json_decref(all);
	return rc;
}

/* Keep a failure of the case, and pass on any other. */
static kb_status absorb(kb_job *job, kb_status rc, kb_error *err)
{
	kb_buf message = {0};

	if (rc != KB_ERUN)
		return rc;
	kb_buf_puts(&message, err->message);
	kb_scrub_prose(&message, &job->sandbox);
	kb_error_format(&job->failure, KB_ERUN, "%s", kb_buf_text(&message));
	kb_buf_dispose(&message);
	kb_samples_dispose(&job->result.samples);
	json_object_del(job->result.meta, "calibration");
	if (!kb_text_equal(job->correctness, "failed"))
		job->correctness = "unchecked";
	return KB_OK;
}

static bool is_timing(const kb_job *job)
{
	return job->failure.status == KB_OK && !job->builds_only;
}

kb_status kb_job_begin(kb_job *job, kb_error *err)
{
	double started = kb_clock_s();
	time_t now = time(NULL);
	struct tm utc;

	strftime(job->started, sizeof job->started, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &utc));
	KB_PASS(absorb(job, get_ready(job, err), err));
	job->run_s = fmax(kb_clock_s() - started - (job->cached ? 0 : job->build_s), 0);
	return KB_OK;
}

kb_status kb_job_launch(kb_job *job, int launch, kb_error *err)
{
	double started = kb_clock_s();

	if (is_timing(job) && launch < kb_json_number(job->result.meta, "protocol.launches"))
		KB_PASS(absorb(job, time_launch(job, launch, err), err));
	job->run_s += kb_clock_s() - started;
	return KB_OK;
}

kb_status kb_job_end(kb_job *job, kb_error *err)
{
	double started = kb_clock_s();

	kb_monitor_dispose(&job->monitor);
	kb_standby_dispose(job);
	if (is_timing(job))
		KB_PASS(absorb(job, conclude(job, err), err));
	job->run_s += kb_clock_s() - started;
	if (job->failure.status != KB_OK)
		kb_program_dispose(&job->cases);
	kb_scrub_paths(&job->commands, &job->sandbox);
	return job->commands.len > 0
	               ? kb_fileset_put_buf(&job->files, KB_PAYLOAD "build/commands.txt", &job->commands, err)
	               : KB_OK;
}

kb_status kb_job_execute(kb_job *job, kb_error *err)
{
	KB_PASS(kb_job_begin(job, err));
	for (int i = 0; i < kb_json_number(job->result.meta, "protocol.launches"); i++)
		KB_PASS(kb_job_launch(job, i, err));
	return kb_job_end(job, err);
}

kb_status kb_job_describe(kb_job *job, kb_error *err)
{
	const json_t *name = kb_json_at(job->result.meta, "recipe.command.case");

	if (name != NULL && job->cases.count > 0)
		KB_PASS(absorb(job, kb_cases_take(job, json_string_value(name), err), err));
	KB_PASS(describe_run(job, err));
	json_decref(job->result.record);
	return kb_manifests_build(&job->result, &job->files, err);
}
