#include "run/job.h"

#include "archive/layout.h"
#include "base/text.h"
#include "bundle/bundle.h"
#include "bundle/manifests.h"
#include "pin/reference.h"
#include "record/index.h"
#include "record/statistics.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

kb_status kb_job_open(kb_job *job, kb_error *err)
{
	job->files.want = kb_result_want;
	job->status = "passed";
	job->correctness = "unchecked";
	job->max_absolute_error = job->max_relative_error = NAN;
	KB_PASS(kb_sandbox_open(&job->sandbox, !job->options->no_sandbox, job->device.is_gpu, err));
	KB_PASS(kb_path_join(job->bag, job->sandbox.scratch, "bag", err));
	return kb_folder_make(job->bag, err);
}

void kb_job_dispose(kb_job *job)
{
	kb_sandbox_dispose(&job->sandbox);
	kb_device_dispose(&job->device);
	kb_result_dispose(&job->result);
	kb_fileset_dispose(&job->files);
	kb_buf_dispose(&job->commands);
	kb_list_dispose(&job->environment);
	json_decref(job->python);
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

void kb_job_scrub(kb_buf *text, const kb_job *job)
{
	kb_sandbox_scrub(text, &job->sandbox);
	kb_buf_replace(text, job->device.uuid, "(uuid)");
}

static void quote(kb_buf *out, const char *word)
{
	static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=,./:@";
	kb_buf escaped = {0};

	kb_buf_puts(&escaped, word);
	kb_buf_replace(&escaped, "'", "'\\''");
	kb_buf_printf(out, word[0] != '\0' && word[strspn(word, plain)] == '\0' ? "%s" : "'%s'", kb_buf_text(&escaped));
	kb_buf_dispose(&escaped);
}

static void record_command(kb_job *job, const kb_list *argv)
{
	if (job->commands.len == 0) {
		kb_buf_puts(&job->commands, "cd " KB_SANDBOX_ROOT "/");
		quote(&job->commands, job->folder);
		kb_buf_puts(&job->commands, "\n");
	}
	for (size_t i = 0; i < argv->count; i++) {
		quote(&job->commands, argv->items[i]);
		kb_buf_puts(&job->commands, i + 1 < argv->count ? " " : "\n");
	}
}

static void fill_environment(kb_list *out, const kb_job *job, int launch)
{
	const json_t *meta = job->result.meta;
	const char *order = getenv("CUDA_DEVICE_ORDER");

	kb_list_printf(out, "KBUNDLE_SEED=%s", kb_json_text(meta, "seed"));
	kb_list_printf(out, "KBUNDLE_LAUNCH=%d", launch);
	if (kb_json_at(meta, "protocol.warmup") != NULL)
		kb_list_printf(out, "KBUNDLE_WARMUP=%.0f", kb_json_number(meta, "protocol.warmup"));
	if (kb_json_at(meta, "protocol.samples") != NULL)
		kb_list_printf(out, "KBUNDLE_SAMPLES=%.0f", kb_json_number(meta, "protocol.samples"));
	/* Empty for the CPU, so that a CPU bundle cannot have used a GPU. */
	kb_list_printf(out, "CUDA_VISIBLE_DEVICES=%s", job->device.visible);
	if (order != NULL)
		kb_list_printf(out, "CUDA_DEVICE_ORDER=%s", order);
	kb_list_extend(out, &job->environment);
}

static kb_status judge_step(kb_job *job, const kb_step *step, const kb_exit *ending, double timeout_s, kb_error *err)
{
	char slug[64], path[PATH_MAX];
	kb_buf why = {0};

	snprintf(path, sizeof path, KB_PAYLOAD "logs/%s.log", kb_text_slug(slug, sizeof slug, step->name, ""));
	if (ending->log.len > 0 && !job->withholds_text)
		KB_PASS(kb_fileset_put_buf(&job->files, path, &ending->log, err));
	if (kb_exit_is_success(ending))
		return KB_OK;
	kb_exit_explain(&why, ending, timeout_s);
	kb_error_format(err, KB_ETOOL, "%s: %s", step->name, kb_buf_text(&why));
	kb_buf_dispose(&why);
	return step->failure != NULL ? kb_job_fail(job, ending->timed_out ? "timeout" : step->failure, err) : KB_ETOOL;
}

kb_status kb_job_step(kb_exit *out, kb_job *job, const kb_step *step, kb_error *err)
{
	kb_command command = {.argv = step->argv->items, .folder = job->folder, .split_stdout = step->split_stdout};
	kb_list environment = {0};
	kb_status rc;

	fill_environment(&environment, job, step->launch);
	command.envp = environment.items;
	command.timeout_s = job->timeout_s > 0 ? job->timeout_s : kb_json_number(job->result.meta, "recipe.timeout");
	KB_TRY(kb_list_check(&environment, err));
	KB_TRY(kb_list_check(step->argv, err));
	if (step->is_build)
		record_command(job, step->argv);
	rc = kb_sandbox_run(out, &job->sandbox, &command, err);
	KB_TRY(kb_within(rc, err, "%s", step->name));
	kb_job_scrub(&out->log, job);
	kb_job_scrub(&out->out, job);
	rc = judge_step(job, step, out, command.timeout_s, err);
done:
	kb_list_dispose(&environment);
	return rc;
}

kb_status kb_job_do(kb_job *job, const kb_step *step, kb_error *err)
{
	kb_exit ending = {0};
	kb_status rc = kb_job_step(&ending, job, step, err);

	kb_exit_dispose(&ending);
	return rc;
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
	return kb_folder_make(path, err);
}

static kb_status collect_artifacts(kb_job *job, kb_error *err)
{
	const json_t *artifacts = kb_json_at(job->result.meta, "recipe.artifacts");
	char name[PATH_MAX], path[PATH_MAX], relative[PATH_MAX];

	for (size_t i = 0; i < json_array_size(artifacts); i++) {
		kb_path_resolve(name, "", kb_json_item(artifacts, i));
		KB_PASS(kb_path_join(path, KB_ARTIFACTS, name, err));
		KB_PASS(kb_path_join(relative, job->folder, name, err));
		if (kb_fileset_put_file(&job->files, path, job->sandbox.work, relative, err) == KB_OK)
			continue;
		KB_PASS(kb_cancel_check(err));
		kb_error_prepend(err, "the run did not write its artifact");
		return kb_job_fail(job, "incomplete_evidence", err);
	}
	return KB_OK;
}

static kb_status report_launch(const kb_job *job, int launches, kb_error *err)
{
	const kb_samples *samples = &job->result.samples;
	const char *statistic = kb_json_text(job->result.meta, "protocol.statistic");
	kb_samples last = {.launches = 1, .ends = &last.count};
	double *value = NULL;
	char time[32];
	kb_status rc;

	last.ns = (uint64_t *)kb_samples_launch(&last.count, samples, samples->launches - 1);
	KB_TRY(kb_launch_values(&value, &last, kb_text_equal(statistic, "mean"), err));
	kb_notify(job->options, KB_NOTICE_PROGRESS, "launch %zu of %d: %s %s", samples->launches, launches, statistic,
	          kb_duration_format(time, sizeof time, *value));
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

static kb_status time_case(kb_job *job, kb_error *err)
{
	const json_t *meta = job->result.meta;
	const kb_runner *runner = runner_of(meta);
	int launches = (int)kb_json_number(meta, "protocol.launches");

	kb_notify(job->options, KB_NOTICE_PROGRESS, "%s: on %s%s", kb_json_text(meta, "name"),
	          job->device.is_gpu ? "" : "the CPU ", kb_json_text(job->device.entry, "name"));
	KB_PASS(runner->prepare(job, err));
	for (int i = 0; i < launches; i++) {
		char name[32];

		snprintf(name, sizeof name, "launch %d", i + 1);
		KB_PASS(runner->launch(job, name, i, err));
		KB_PASS(report_launch(job, launches, err));
	}
	KB_PASS(runner->finish(job, err));
	return collect_artifacts(job, err);
}

static kb_status describe_run(kb_job *job, const char *started, const char *failure, kb_error *err)
{
	json_t *all = json_pack("{ss ss s[O] sO sb ss ss ss ss* s{ss so* so*}}", "kind", "run", "origin", "measured",
	                        "devices", job->device.entry, "software", job->device.software, "sandbox",
	                        !job->options->no_sandbox, "generator", "kbundle " PACKAGE_VERSION, "observedAt",
	                        started, "status", job->status, "failure", failure, "correctness", "result",
	                        job->correctness, "maxAbsoluteError", kb_json_finite(job->max_absolute_error),
	                        "maxRelativeError", kb_json_finite(job->max_relative_error));
	kb_status rc;

	if (json_object_update(all, job->result.meta) != 0)
		KB_TRY(kb_fail_memory(err));
	json_decref(job->result.meta);
	rc = kb_meta_read(&job->result.meta, all, err);
done:
	json_decref(all);
	return rc;
}

kb_status kb_job_measure(kb_job *job, kb_error *err)
{
	time_t now = time(NULL);
	char started[32];
	kb_error failure;
	struct tm utc;
	kb_status rc;

	strftime(started, sizeof started, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &utc));
	rc = time_case(job, &failure);
	if (rc != KB_OK && rc != KB_ERUN) {
		*err = failure;
		return rc;
	}
	if (rc == KB_ERUN) {
		kb_samples_dispose(&job->result.samples);
		if (!kb_text_equal(job->correctness, "failed"))
			job->correctness = "unchecked";
	}
	kb_job_scrub(&job->commands, job);
	if (job->commands.len > 0)
		KB_PASS(kb_fileset_put_buf(&job->files, KB_PAYLOAD "build/commands.txt", &job->commands, err));
	KB_PASS(describe_run(job, started, rc == KB_ERUN ? failure.message : NULL, err));
	return kb_manifests_build(&job->result, &job->files, err);
}
