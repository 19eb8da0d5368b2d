/* The command runner: any program that reports its own timings. */
#include "formats/output.h"
#include "runner/audit.h"
#include "runner/command/cases.h"
#include "runner/runner.h"

#include <unistd.h>

/* What an earlier launch or the sources left there is not this launch's result. */
static kb_status remove_output(const char *work, const char *relative, kb_error *err)
{
	char path[PATH_MAX];
	uint64_t size;
	int fd;

	if (relative[0] == '\0' || kb_file_open_beneath(&fd, &size, work, relative, err) != KB_OK)
		return KB_OK;
	close(fd);
	KB_PASS(kb_path_join(path, work, relative, err));
	return unlink(path) == 0 ? KB_OK : kb_fail_errno(err, relative);
}

/* `output` is the file that the program writes, below the sandbox's root, or empty if `text` is what it printed. */
static kb_status read_results(kb_execution *run, kb_buf *text, const char *output, kb_error *err)
{
	const kb_command_recipe *command = &run->result.plan.recipe.command;
	const kb_output_format *format = kb_output_format_named(command->format);
	const char *source = output[0] != '\0' ? command->output : "standard output";
	const kb_sandbox *sandbox = &run->space.sandbox;
	kb_program_cases launch = {0};
	char folder[PATH_MAX];
	kb_status rc;

	if (output[0] != '\0' &&
	    kb_file_read_beneath(text, sandbox->work, output, sandbox->limits.output_bytes, err) != KB_OK)
		return kb_fail(err, KB_EINPUT, "the program did not write its output: %s", err->message);
	if (format->read_launch != NULL)
		return format->read_launch(&run->result.samples, text, source, kb_unit_ns(command->unit), err);
	rc = kb_output_read_cases(&launch, command->format, text,
	                          (kb_output_place){sandbox->work, output[0] != '\0' ? kb_path_parent(folder, output)
	                                                                             : run->space.folder},
	                          err);
	KB_TRY(kb_within(rc, err, "%s", source));
	rc = kb_cases_add_launch(run, &launch, err);
done:
	kb_program_dispose(&launch);
	return rc;
}

static kb_status launch_once(kb_execution *run, const char *name, int launch, kb_error *err)
{
	const kb_command_recipe *command = &run->result.plan.recipe.command;
	kb_step step = {.name = name, .failure = KB_RUN_RUNTIME_ERROR, .launch = launch};
	char output[PATH_MAX];
	kb_exit ending = {0};
	kb_status rc;

	if ((step.split_stdout =
	             command->output == NULL || !kb_path_resolve(output, run->space.folder, command->output)))
		output[0] = '\0';
	KB_TRY(remove_output(run->space.sandbox.work, output, err));
	KB_TRY(kb_step_run_command(&ending, run, step, &command->run, err));
	rc = read_results(run, &ending.out, output, err);
	if (rc == KB_EINPUT)
		rc = kb_step_blame(run, &step, &ending, err);
	rc = kb_within(rc, err, "%s", name);
done:
	kb_exit_dispose(&ending);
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
	return run->result.plan.recipe.command.check.count > 0 ? run_check(run, "check", err) : KB_OK;
}

/* A rerun starts the program once more, untimed, with a seed that its author could not know. */
static kb_status recheck(kb_execution *run, kb_error *err)
{
	const kb_command_recipe *command = &run->result.plan.recipe.command;
	kb_status rc;

	if (run->stored == NULL || command->check.count == 0 ||
	    (command->fresh_seed.is_set && !command->fresh_seed.value))
		return KB_OK;
	KB_PASS(kb_audit_start(&run->result, err));
	run->steps.seed = run->result.audit_seed;
	rc = kb_step_run_command(NULL, run, (kb_step){.name = "fresh launch", .failure = KB_RUN_RUNTIME_ERROR},
	                         &command->run, err);
	if (rc == KB_OK)
		rc = run_check(run, "fresh check", err);
	run->steps.seed = NULL;
	return kb_audit_conclude(&run->result, rc, err);
}

const kb_runner kb_command_runner = {
        .prepare = prepare, .launch = launch_once, .finish = finish, .recheck = recheck, .select = kb_cases_select};
