/* One program of a job: its environment, its log, and whose fault its failure is. */
#include "archive/fileset.h"
#include "archive/layout.h"
#include "base/buf.h"
#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "job/job.h"
#include "process/process.h"
#include "process/ticker.h"
#include "sandbox/sandbox.h"
#include "sandbox/scrub.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void record_command(kb_job *job, const kb_list *argv)
{
	if (job->commands.len == 0) {
		kb_buf_puts(&job->commands, "cd " KB_SANDBOX_ROOT "/");
		kb_text_put_quoted(&job->commands, job->folder);
		kb_buf_puts(&job->commands, "\n");
	}
	for (size_t i = 0; i < argv->count; i++) {
		kb_text_put_quoted(&job->commands, argv->items[i]);
		kb_buf_puts(&job->commands, i + 1 < argv->count ? " " : "\n");
	}
}

/* A build sees none of these, which is why many cases can share one. */
static void add_launch_variables(kb_list *out, const kb_job *job, int launch)
{
	const json_t *meta = job->result.meta;
	const char *name;
	json_t *value;

	kb_list_printf(out, "KBUNDLE_SEED=%s", job->seed != NULL ? job->seed : kb_json_text(meta, "seed"));
	kb_list_printf(out, "KBUNDLE_LAUNCH=%d", launch);
	if (kb_json_at(meta, "protocol.warmup") != NULL)
		kb_list_printf(out, "KBUNDLE_WARMUP=%.0f", kb_json_number(meta, "protocol.warmup"));
	if (kb_json_at(meta, "protocol.samples") != NULL)
		kb_list_printf(out, "KBUNDLE_SAMPLES=%.0f", kb_json_number(meta, "protocol.samples"));
	json_object_foreach (kb_json_at(meta, "workload.axes"), name, value)
		kb_list_printf(out, "KBUNDLE_AXIS_%s=%.0f", name, json_number_value(value));
	json_object_foreach (kb_json_at(meta, "workload.parameters"), name, value)
		kb_list_printf(out, "KBUNDLE_AXIS_%s=%s", name, json_string_value(value));
}

static void fill_environment(kb_list *out, const kb_job *job, const kb_step *step)
{
	const char *order = getenv("CUDA_DEVICE_ORDER"),
	           *architecture = kb_json_text(job->device.entry, "architecture"), *name;
	json_t *value;

	if (!step->is_build)
		add_launch_variables(out, job, step->launch);
	kb_list_printf(out, "KBUNDLE_SOURCES=%s/sources", job->sandbox.root);
	kb_list_printf(out, "SOURCE_DATE_EPOCH=%d", KB_SOURCE_DATE);
	if (kb_text_starts(architecture, "sm_")) {
		kb_list_printf(out, "KBUNDLE_ARCH=%s", architecture);
		kb_list_printf(out, "CUDAARCHS=%s", architecture + 3);
	}
	/* Empty for the CPU, so that a CPU bundle cannot have used a GPU. */
	kb_list_printf(out, "CUDA_VISIBLE_DEVICES=%s", job->builds_only ? "" : job->device.visible);
	if (order != NULL)
		kb_list_printf(out, "CUDA_DEVICE_ORDER=%s", order);
	kb_list_extend(out, &job->environment);
	json_object_foreach (kb_json_at(job->result.meta, "recipe.environment"), name, value)
		kb_list_printf(out, "%s=%s", name, json_string_value(value));
}

/* The author built these same sources, so a file or program that the build cannot find is missing from this machine. */
static bool lacks_dependency(const kb_job *job, const kb_step *step, const kb_exit *ending)
{
	static const char *const signs[] = {"No such file or directory", "cannot find -l", "Could NOT find",
	                                    "Could not find a package",  ": not found",    "command not found"};
	bool found = false;

	for (size_t i = 0; i < KB_COUNT(signs); i++)
		found |= strstr(kb_buf_text(&ending->log), signs[i]) != NULL;
	return found && step->is_build && !ending->timed_out && json_object_get(job->stored, "code") != NULL;
}

static kb_status judge_step(kb_job *job, const kb_step *step, const kb_exit *ending, double timeout_s, kb_error *err)
{
	char slug[64], path[PATH_MAX];
	kb_buf why = {0};

	snprintf(path, sizeof path, KB_PAYLOAD "logs/%s.log", kb_text_slug(slug, sizeof slug, step->name, ""));
	if (ending->log.len > 0 && !job->withholds_text && !step->is_quiet)
		KB_PASS(kb_fileset_put_buf(&job->files, path, &ending->log, err));
	if (kb_exit_is_success(ending))
		return KB_OK;
	kb_exit_explain(&why, ending, timeout_s);
	kb_error_format(err, KB_ETOOL, "%s: %s", step->name, kb_buf_text(&why));
	kb_buf_dispose(&why);
	/* Its author allowed more, so this says nothing of the bundle. */
	if (ending->timed_out && timeout_s < kb_json_number(job->result.meta, "recipe.timeout"))
		return kb_fail(err, KB_ELIMIT, "%s; its author allowed %g s", err->message,
		               kb_json_number(job->result.meta, "recipe.timeout"));
	if (lacks_dependency(job, step, ending))
		return kb_fail(
		        err, KB_ETOOL,
		        "%s; it seems to need a library or tool that is not here, and kbundle doctor lists what its author had",
		        err->message);
	return step->failure != NULL ? kb_job_fail(job, ending->timed_out ? "timeout" : step->failure, err) : KB_ETOOL;
}

static double timeout_of(const kb_job *job)
{
	return job->timeout_s > 0 ? job->timeout_s : kb_json_number(job->result.meta, "recipe.timeout");
}

kb_status kb_step_start(kb_process *out, kb_job *job, const kb_step *step, kb_error *err)
{
	kb_command command = {.argv = step->argv->items,
	                      .folder = job->folder,
	                      .split_stdout = step->split_stdout,
	                      .converses = step->slot > 0,
	                      .timeout_s = timeout_of(job)};
	kb_list environment = {0};
	kb_status rc;

	fill_environment(&environment, job, step);
	command.envp = environment.items;
	KB_TRY(kb_list_check(&environment, err));
	KB_TRY(kb_list_check(step->argv, err));
	if (step->is_build)
		record_command(job, step->argv);
	rc = kb_sandbox_start(out, &job->sandbox, &command, step->slot, err);
done:
	kb_list_dispose(&environment);
	return kb_within(rc, err, "%s", step->name);
}

kb_status kb_step_finish(kb_exit *out, kb_job *job, const kb_step *step, kb_process *process, kb_status rc,
                         kb_error *err)
{
	rc = kb_process_finish(out, process, rc, err);
	if (rc == KB_OK && step->slot > 0)
		rc = kb_sandbox_take_outputs(&job->sandbox, step->slot, err);
	KB_PASS(kb_within(rc, err, "%s", step->name));
	job->step_s = out->elapsed_s;
	kb_scrub_prose(&out->log, &job->sandbox);
	kb_scrub_paths(&out->out, &job->sandbox);
	return judge_step(job, step, out, timeout_of(job), err);
}

kb_status kb_job_step(kb_exit *out, kb_job *job, const kb_step *step, kb_error *err)
{
	kb_ticker ticker = kb_ticker_start();
	kb_process process;
	kb_status rc = KB_OK;

	KB_PASS(kb_step_start(&process, job, step, err));
	while (rc == KB_OK && kb_process_is_running(&process)) {
		kb_ticker_tick(&ticker, job->options, step->name, NULL);
		rc = kb_process_advance(&process, err);
	}
	return kb_step_finish(out, job, step, &process, rc, err);
}

kb_status kb_job_do(kb_job *job, const kb_step *step, kb_error *err)
{
	kb_exit ending = {0};
	kb_status rc = kb_job_step(&ending, job, step, err);

	kb_exit_dispose(&ending);
	return rc;
}
