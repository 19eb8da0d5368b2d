#include "runner/execution.h"

#include "archive/layout.h"
#include "model/paths.h"
#include "process/ticker.h"
#include "runner/absent.h"
#include "runner/hardware.h"
#include "runner/withheld.h"
#include "sandbox/sandbox.h"
#include "sandbox/scrub.h"
#include "toolchain/install.h"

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
	kb_arena arena = {0};
	/* The author's launches had none of the axes that the program then reported. */
	const kb_workload workload = kb_plan_whole(plan, &arena).workload;

	kb_list_printf(out, "KBUNDLE_SEED=%s", kb_text_or(seed, plan->seed));
	kb_list_printf(out, "KBUNDLE_LAUNCH=%d", launch);
	/* Line information would put this machine's paths and dates into Triton's cubins, so no two would be alike. */
	kb_list_add(out, "TRITON_DISABLE_LINE_INFO=1");
	if (plan->protocol.warmup.is_set)
		kb_list_printf(out, "KBUNDLE_WARMUP=%" PRId64, plan->protocol.warmup.value);
	if (plan->protocol.samples > 0)
		kb_list_printf(out, "KBUNDLE_SAMPLES=%" PRId64, plan->protocol.samples);
	KB_EACH (axis, workload.axes)
		kb_list_printf(out, "KBUNDLE_AXIS_%s=%" PRId64, axis->name, axis->value);
	KB_EACH (parameter, workload.parameters)
		kb_list_printf(out, "KBUNDLE_AXIS_%s=%s", parameter->name, parameter->value);
	out->failed |= arena.failed;
	kb_arena_dispose(&arena);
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
	if (run->result.rebuilt_for != NULL)
		kb_list_add(out, "KBUNDLE_REPLACE_ARCH=1");
	/* Empty for the CPU, so that a CPU bundle cannot have used a GPU. */
	kb_list_printf(out, "CUDA_VISIBLE_DEVICES=%s", run->builds_only ? "" : run->device.visible);
	if (order != NULL)
		kb_list_printf(out, "CUDA_DEVICE_ORDER=%s", order);
	kb_list_extend(out, &run->space.environment);
	KB_EACH (variable, run->result.plan.recipe.environment)
		kb_list_printf(out, "%s=%s", variable->name, variable->value);
}

kb_status kb_execution_record_needs(kb_execution *run, kb_scan *scan, kb_error *err)
{
	kb_result *result = &run->result;
	kb_list environment = {0};
	kb_status rc;

	fill_environment(&environment, run, &(kb_step){.is_build = true});
	KB_TRY(kb_list_check(&environment, err));
	rc = kb_needs_record(result, scan, (kb_site){&run->space.sandbox, run->space.folder, &environment, NULL}, err);
	/* A reviewer's would tell more of their machine than an attestation needs. */
	if (run->stored == NULL) {
		kb_cpu_features(&result->needs.cpu_features, &result->arena);
		result->needs.memory_bytes = kb_host_memory_bytes();
	}
done:
	kb_list_dispose(&environment);
	/* What cannot be found out stays unknown. */
	return rc == KB_ETOOL ? KB_OK : rc;
}

/* Only then can a failure here be this machine's doing. */
static bool author_got_past(const kb_execution *run, const kb_step *step)
{
	static const kb_run_status after_launching[] = {KB_RUN_INCORRECT_SHAPE, KB_RUN_INCORRECT_DTYPE,
	                                                KB_RUN_INCORRECT_NUMERICAL, KB_RUN_INCOMPLETE_EVIDENCE};
	const kb_result *stored = run->stored;
	const char *failure;

	if (stored == NULL || kb_result_has_status(stored, KB_RUN_PASSED))
		return stored != NULL;
	failure = kb_text_or(stored->failure, "");
	if (step->is_build || run->builds_only)
		return stored->code.items != NULL ||
		       (!kb_result_has_status(stored, KB_RUN_COMPILE_ERROR) && !kb_text_starts(failure, "build") &&
		        !kb_text_starts(failure, "command build"));
	if (stored->is_built_only || step->failure == KB_RUN_INCORRECT_NUMERICAL)
		return false;
	if (kb_text_starts(failure, "launch "))
		return !kb_text_starts(step->name, "launch ") ||
		       step->launch + 1 < strtol(failure + strlen("launch "), NULL, 10);
	for (size_t i = 0; i < KB_COUNT(after_launching); i++)
		if (kb_result_has_status(stored, after_launching[i]))
			return true;
	return false;
}

/* The author built these same sources, so a file or program that the build cannot find is missing from this machine. */
static bool build_lacks_file(const kb_exit *ending)
{
	static const char *const signs[] = {"No such file or directory", "cannot find -l", "Could NOT find",
	                                    "Could not find a package",  ": not found",    "command not found"};
	bool found = false;

	for (size_t i = 0; i < KB_COUNT(signs); i++)
		found |= strstr(kb_buf_text(&ending->log), signs[i]) != NULL;
	return found;
}

/* KB_OK unless this machine explains the failure that `err` tells of. */
static kb_status blame_machine(const kb_execution *run, const kb_step *step, const kb_exit *ending, kb_error *err)
{
	const kb_error told = *err;
	kb_list environment = {0};
	kb_failure failure = {run->stored,
	                      &run->result,
	                      ending,
	                      step->argv != NULL && step->slot == 0 ? step->argv->items[0] : NULL,
	                      step->is_build,
	                      {&run->space.sandbox, run->space.folder, &environment,
	                       kb_text_or(run->stored->needs.python, run->result.needs.python)}};
	kb_buf cause = {0};
	kb_status rc = KB_OK;

	fill_environment(&environment, run, step);
	KB_TRY(kb_list_check(&environment, err));
	kb_hardware_explain(&cause, &failure);
	if (cause.len == 0) {
		KB_TRY(kb_absent_explain(&cause, &failure, err));
		if (cause.len > 0 && run->space.sandbox.env[0] == '\0' && strstr(cause.data, KB_ENV_ADVICE) == NULL &&
		    (step->is_build || run->stored->software.python != NULL))
			kb_buf_puts(&cause, "; " KB_ENV_ADVICE);
	}
	KB_TRY(kb_buf_check(&cause, err));
	*err = told;
	if (cause.len > 0)
		rc = kb_fail(err, KB_ETOOL, "%s; %s", told.message, cause.data);
	else if (step->is_build && build_lacks_file(ending))
		rc = kb_fail(err, KB_ETOOL,
		             "%s; it seems to need a library or tool that is not here, and kbundle doctor lists "
		             "what its author had; " KB_ENV_ADVICE,
		             told.message);
done:
	kb_list_dispose(&environment);
	kb_buf_dispose(&cause);
	return rc;
}

kb_status kb_step_blame(kb_execution *run, const kb_step *step, const kb_exit *ending, kb_error *err)
{
	if (step->failure == KB_RUN_UNSET)
		return KB_ETOOL;
	if (!ending->timed_out && run->stored == NULL)
		KB_PASS(kb_withheld_explain(&run->python.venv, step->name, ending, err));
	if (!ending->timed_out && author_got_past(run, step))
		KB_PASS(blame_machine(run, step, ending, err));
	return kb_execution_blame(run, ending->timed_out ? KB_RUN_TIMEOUT : step->failure, err);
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
	return kb_step_blame(run, step, ending, err);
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
