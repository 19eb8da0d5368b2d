#include "runner/execution.h"

#include "archive/layout.h"
#include "model/paths.h"
#include "process/ticker.h"
#include "sandbox/sandbox.h"
#include "sandbox/scrub.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

kb_status kb_execution_blame(kb_execution *run, kb_run_status status, kb_error *err)
{
	run->status = status;
	err->status = KB_ERUN;
	return KB_ERUN;
}

kb_status kb_target_confirm(const kb_target *device, const char *name, kb_error *err)
{
	if (kb_text_equal(device->entry.name, name))
		return KB_OK;
	return kb_fail(err, KB_ETOOL, "the harness ran on \"%s\", not on the chosen %s; check CUDA_VISIBLE_DEVICES",
	               kb_text_or(name, ""), device->entry.name);
}

static void record_command(kb_workspace *space, const kb_list *argv)
{
	if (space->commands.len == 0) {
		kb_buf_puts(&space->commands, "cd " KB_SANDBOX_ROOT "/");
		kb_text_put_quoted(&space->commands, space->folder);
		kb_buf_puts(&space->commands, "\n");
	}
	for (size_t i = 0; i < argv->count; i++) {
		kb_text_put_quoted(&space->commands, argv->items[i]);
		kb_buf_puts(&space->commands, i + 1 < argv->count ? " " : "\n");
	}
}

/* A build sees none of these, which is why many cases can share one. */
static void add_launch_variables(kb_list *out, const kb_plan *plan, const char *seed, int launch)
{
	kb_list_printf(out, "KBUNDLE_SEED=%s", kb_text_or(seed, plan->seed));
	kb_list_printf(out, "KBUNDLE_LAUNCH=%d", launch);
	if (plan->protocol.warmup.is_set)
		kb_list_printf(out, "KBUNDLE_WARMUP=%" PRId64, plan->protocol.warmup.value);
	if (plan->protocol.samples > 0)
		kb_list_printf(out, "KBUNDLE_SAMPLES=%" PRId64, plan->protocol.samples);
	KB_EACH (axis, plan->workload.axes)
		kb_list_printf(out, "KBUNDLE_AXIS_%s=%" PRId64, axis->name, axis->value);
	KB_EACH (parameter, plan->workload.parameters)
		kb_list_printf(out, "KBUNDLE_AXIS_%s=%s", parameter->name, parameter->value);
}

static void fill_environment(kb_list *out, const kb_execution *run, const kb_step *step)
{
	const char *order = getenv("CUDA_DEVICE_ORDER"), *architecture = kb_text_or(run->device.entry.architecture, "");

	if (!step->is_build)
		add_launch_variables(out, &run->result.plan, run->steps.seed, step->launch);
	kb_list_printf(out, "KBUNDLE_SOURCES=%s/sources", run->space.sandbox.root);
	kb_list_printf(out, "SOURCE_DATE_EPOCH=%d", KB_SOURCE_DATE);
	if (kb_text_starts(architecture, "sm_")) {
		kb_list_printf(out, "KBUNDLE_ARCH=%s", architecture);
		kb_list_printf(out, "CUDAARCHS=%s", architecture + 3);
	}
	/* Empty for the CPU, so that a CPU bundle cannot have used a GPU. */
	kb_list_printf(out, "CUDA_VISIBLE_DEVICES=%s", run->builds_only ? "" : run->device.visible);
	if (order != NULL)
		kb_list_printf(out, "CUDA_DEVICE_ORDER=%s", order);
	kb_list_extend(out, &run->space.environment);
	KB_EACH (variable, run->result.plan.recipe.environment)
		kb_list_printf(out, "%s=%s", variable->name, variable->value);
}

/* The author built these same sources, so a file or program that the build cannot find is missing from this machine. */
static bool lacks_dependency(const kb_result *stored, const kb_step *step, const kb_exit *ending)
{
	static const char *const signs[] = {"No such file or directory", "cannot find -l", "Could NOT find",
	                                    "Could not find a package",  ": not found",    "command not found"};
	bool found = false;

	for (size_t i = 0; i < KB_COUNT(signs); i++)
		found |= strstr(kb_buf_text(&ending->log), signs[i]) != NULL;
	return found && step->is_build && !ending->timed_out && stored != NULL && stored->code.items != NULL;
}

static double timeout_of(const kb_execution *run)
{
	return run->steps.timeout_s > 0 ? run->steps.timeout_s : run->result.plan.recipe.timeout_s;
}

static kb_status judge_step(kb_execution *run, const kb_step *step, const kb_exit *ending, kb_error *err)
{
	double allowed_s = run->result.plan.recipe.timeout_s;
	char slug[64], path[PATH_MAX];
	kb_buf why = {0};

	snprintf(path, sizeof path, KB_PAYLOAD "logs/%s.log", kb_text_slug(slug, sizeof slug, step->name, ""));
	if (ending->log.len > 0 && !run->space.withholds_text && !step->is_quiet)
		KB_PASS(kb_fileset_put_buf(&run->space.files, path, &ending->log, err));
	if (kb_exit_is_success(ending))
		return KB_OK;
	kb_exit_explain(&why, ending, timeout_of(run));
	kb_error_format(err, KB_ETOOL, "%s: %s", step->name, kb_buf_text(&why));
	kb_buf_dispose(&why);
	/* Its author allowed more, so this says nothing of the bundle. */
	if (ending->timed_out && timeout_of(run) < allowed_s)
		return kb_fail(err, KB_ELIMIT, "%s; its author allowed %g s", err->message, allowed_s);
	if (lacks_dependency(run->stored, step, ending))
		return kb_fail(err, KB_ETOOL,
		               "%s; it seems to need a library or tool that is not here, and kbundle doctor lists "
		               "what its author had",
		               err->message);
	return step->failure != KB_RUN_UNSET
	               ? kb_execution_blame(run, ending->timed_out ? KB_RUN_TIMEOUT : step->failure, err)
	               : KB_ETOOL;
}

kb_status kb_step_start(kb_process *out, kb_execution *run, const kb_step *step, kb_error *err)
{
	kb_command command = {.argv = step->argv->items,
	                      .folder = run->space.folder,
	                      .split_stdout = step->split_stdout,
	                      .converses = step->slot > 0,
	                      .timeout_s = timeout_of(run)};
	kb_list environment = {0};
	kb_status rc;

	fill_environment(&environment, run, step);
	command.envp = environment.items;
	KB_TRY(kb_list_check(&environment, err));
	KB_TRY(kb_list_check(step->argv, err));
	if (step->is_build)
		record_command(&run->space, step->argv);
	rc = kb_sandbox_start(out, &run->space.sandbox, &command, step->slot, err);
done:
	kb_list_dispose(&environment);
	return kb_within(rc, err, "%s", step->name);
}

kb_status kb_step_finish(kb_exit *out, kb_execution *run, const kb_step *step, kb_process *process, kb_status rc,
                         kb_error *err)
{
	kb_exit own = {0}, *ending = out != NULL ? out : &own;

	rc = kb_process_finish(ending, process, rc, err);
	if (rc == KB_OK && step->slot > 0)
		rc = kb_sandbox_take_outputs(&run->space.sandbox, step->slot, err);
	KB_TRY(kb_within(rc, err, "%s", step->name));
	run->steps.last_s = ending->elapsed_s;
	kb_scrub_prose(&ending->log, &run->space.sandbox);
	kb_scrub_paths(&ending->out, &run->space.sandbox);
	rc = judge_step(run, step, ending, err);
done:
	kb_exit_dispose(&own);
	return rc;
}

kb_status kb_step_run(kb_exit *out, kb_execution *run, const kb_step *step, kb_error *err)
{
	kb_ticker ticker = kb_ticker_start();
	kb_process process;
	kb_status rc = KB_OK;

	KB_PASS(kb_step_start(&process, run, step, err));
	while (rc == KB_OK && kb_process_is_running(&process)) {
		kb_ticker_tick(&ticker, run->listener, step->name, NULL);
		rc = kb_process_advance(&process, err);
	}
	return kb_step_finish(out, run, step, &process, rc, err);
}

kb_status kb_step_run_command(kb_exit *out, kb_execution *run, kb_step step, const kb_texts *command, kb_error *err)
{
	kb_list argv = {0};
	kb_status rc;

	kb_list_add_texts(&argv, command);
	step.argv = &argv;
	rc = kb_step_run(out, run, &step, err);
	kb_list_dispose(&argv);
	return rc;
}
