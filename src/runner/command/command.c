/* The command runner: any program that reports its own timings. */
#include "formats/output.h"
#include "runner/audit.h"
#include "runner/command/cases.h"
#include "runner/command/output.h"
#include "runner/command/self_check.h"
#include "runner/runner.h"

#include <unistd.h>

/* A slip in a pattern should not wait for the build. */
static kb_status check_patterns(const kb_execution *run, kb_error *err)
{
	const kb_command_recipe *command = &run->result.plan.recipe.command;
	const kb_output_format *format = kb_output_format_named(command->format);
	kb_status rc = format->check != NULL ? format->check(&run->result.plan, command, err) : KB_OK;

	if (rc == KB_OK)
		rc = kb_self_check_validate(command, err);
	return kb_within(rc, err, "command");
}

/* Otherwise a wrong name would pass --build-only, and first show on the machine with the GPU. */
static kb_status check_program(kb_execution *run, kb_error *err)
{
	const char *program = run->result.plan.recipe.command.run.items[0], *work = run->space.sandbox.work;
	char inner[PATH_MAX], path[PATH_MAX];
	kb_buf made = {0};
	bool is_here;

	if (run->stored != NULL || !kb_path_resolve(inner, run->space.folder, program) ||
	    kb_path_join(path, work, inner, err) != KB_OK)
		return KB_OK;
	is_here = access(path, X_OK) == 0 && !kb_path_is_folder(path);
	if (strchr(program, '/') == NULL && is_here && !kb_program_find(path, program) &&
	    kb_pairs_find(&run->result.plan.recipe.environment, "PATH") == NULL)
		return kb_fail(err, KB_EINPUT, "command: run: %s is not on PATH; write ./%s", program, program);
	if (strchr(program, '/') == NULL || is_here || !run->builds_only)
		return KB_OK;
	KB_EACH (file, run->result.code)
		if (made.len < 200 && kb_path_within(file->path, run->space.folder) &&
		    kb_path_join(path, work, file->path, err) == KB_OK && access(path, X_OK) == 0)
			kb_buf_printf(&made, "%s.%s", made.len > 0 ? ", " : "; it made ",
			              file->path + strlen(run->space.folder));
	kb_error_format(err, KB_EINPUT, "command: run: after the build there is no program %s%s", program,
	                kb_buf_text(&made));
	kb_buf_dispose(&made);
	return KB_EINPUT;
}

/* Run the program and judge what it says of its own check. `*unwritten` says why there is no output file, if so. */
static kb_status start_program(kb_launch_output *out, kb_error *unwritten, kb_execution *run, kb_step *step,
                               kb_error *err)
{
	const kb_command_recipe *command = &run->result.plan.recipe.command;
	kb_status rc, judged;

	KB_PASS(kb_launch_output_clear(out, run, err));
	step->split_stdout = out->path[0] == '\0' || command->passed != NULL || command->failed != NULL;
	rc = kb_step_run_command(&out->ending, run, *step, &command->run, err);
	unwritten->status = kb_launch_output_load(out, run, unwritten);
	judged = kb_self_check_judge(run, &out->ending, &out->file, rc, err);
	return judged == rc && run->result.correctness != KB_OUTPUT_FAILED ? rc
	                                                                   : kb_within(judged, err, "%s", step->name);
}

static kb_status launch_once(kb_execution *run, const char *name, int launch, kb_error *err)
{
	kb_step step = {.name = name, .failure = KB_RUN_RUNTIME_ERROR, .launch = launch};
	kb_launch_output output = {0};
	kb_error other;
	kb_status rc;

	KB_TRY(start_program(&output, &other, run, &step, err));
	if ((rc = other.status) != KB_OK)
		*err = other;
	else
		rc = kb_launch_output_read(run, &output, launch, err);
	if (rc == KB_EINPUT)
		rc = kb_step_blame(run, &step, &output.ending, err);
	KB_TRY(kb_within(rc, err, "%s", name));
	if (launch == 0 && run->stored == NULL)
		rc = kb_cases_check_work(run, err);
done:
	if ((rc == KB_OK || rc == KB_ERUN) && kb_launch_output_keep(run, &output, name, &other) != KB_OK)
		rc = (*err = other).status;
	kb_launch_output_dispose(&output);
	return rc;
}

/* A check that passes before the program has run says nothing of what the program computes. */
static kb_status prepare(kb_execution *run, kb_error *err)
{
	const kb_texts *check = &run->result.plan.recipe.command.check;
	kb_status rc;

	if (check->count == 0)
		return KB_OK;
	rc = kb_step_run_command(NULL, run, (kb_step){.name = "check before the launches", .is_quiet = true}, check,
	                         err);
	if (rc != KB_OK)
		return rc == KB_ETOOL ? KB_OK : rc;
	run->result.correctness = KB_OUTPUT_VACUOUS;
	kb_notify(
	        run->listener, KB_NOTICE_WARNING,
	        "the check is vacuous: it passes before the program has run; make it read what the timed program writes");
	return KB_OK;
}

static kb_status run_check(kb_execution *run, const char *name, kb_error *err)
{
	kb_step step = {.name = name, .failure = KB_RUN_INCORRECT_NUMERICAL};
	kb_status rc = kb_step_run_command(NULL, run, step, &run->result.plan.recipe.command.check, err);

	if (run->status != KB_RUN_TIMEOUT)
		run->result.correctness = rc != KB_OK                                    ? KB_OUTPUT_FAILED
		                          : run->result.correctness == KB_OUTPUT_VACUOUS ? KB_OUTPUT_VACUOUS
		                                                                         : KB_OUTPUT_PASSED;
	return rc;
}

static kb_status finish(kb_execution *run, kb_error *err)
{
	const kb_command_recipe *command = &run->result.plan.recipe.command;

	if (command->check.count > 0)
		return run_check(run, "check", err);
	/* Every launch has said so. */
	if (command->passed != NULL)
		run->result.correctness = KB_OUTPUT_PASSED;
	return KB_OK;
}

/* A rerun starts the program once more, untimed, with a seed that its author could not know. */
static kb_status recheck(kb_execution *run, kb_error *err)
{
	const kb_command_recipe *command = &run->result.plan.recipe.command;
	kb_step step = {.name = "fresh launch", .failure = KB_RUN_RUNTIME_ERROR};
	kb_launch_output output = {0};
	kb_error unwritten;
	kb_status rc;

	if (run->stored == NULL || command->check.count == 0 ||
	    (command->fresh_seed.is_set && !command->fresh_seed.value))
		return KB_OK;
	KB_PASS(kb_audit_start(&run->result, err));
	run->steps.seed = run->result.audit_seed;
	rc = start_program(&output, &unwritten, run, &step, err);
	kb_launch_output_dispose(&output);
	if (rc == KB_OK)
		rc = run_check(run, "fresh check", err);
	run->steps.seed = NULL;
	return kb_audit_conclude(&run->result, rc, err);
}

const kb_runner kb_command_runner = {.check_sources = check_patterns,
                                     .build = check_program,
                                     .prepare = prepare,
                                     .launch = launch_once,
                                     .finish = finish,
                                     .recheck = recheck,
                                     .select = kb_cases_select};
