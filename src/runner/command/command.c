/* The command runner: any program that reports its own timings. */
#include "base/buf.h"
#include "base/error.h"
#include "base/file.h"
#include "base/json.h"
#include "base/text.h"
#include "formats/program.h"
#include "job/job.h"
#include "model/record.h"
#include "process/process.h"
#include "runner/audit.h"
#include "runner/cases.h"

#include <unistd.h>

static const json_t *part(const kb_job *job, const char *key)
{
	return json_object_get(kb_json_at(job->result.meta, "recipe.command"), key);
}

/* The file that the program writes, below the sandbox's root. Empty for standard output. */
static void find_output(char out[PATH_MAX], const kb_job *job)
{
	if (part(job, "output") == NULL || !kb_path_resolve(out, job->folder, json_string_value(part(job, "output"))))
		out[0] = '\0';
}

/* What an earlier launch or the sources left there is not this launch's result. */
static kb_status remove_output(const kb_job *job, const char *relative, kb_error *err)
{
	char path[PATH_MAX];
	uint64_t size;
	int fd;

	if (relative[0] == '\0' || kb_file_open_beneath(&fd, &size, job->sandbox.work, relative, err) != KB_OK)
		return KB_OK;
	close(fd);
	KB_PASS(kb_path_join(path, job->sandbox.work, relative, err));
	return unlink(path) == 0 ? KB_OK : kb_fail_errno(err, relative);
}

static kb_status read_results(kb_job *job, kb_buf *text, const char *output, kb_error *err)
{
	const char *source = output[0] != '\0' ? json_string_value(part(job, "output")) : "standard output";
	const char *format = json_string_value(part(job, "format"));
	kb_program_cases launch = {0};
	char folder[PATH_MAX];
	kb_status rc;

	if (output[0] != '\0' &&
	    kb_file_read_beneath(text, job->sandbox.work, output, job->sandbox.limits.output_bytes, err) != KB_OK)
		return kb_fail(err, KB_EINPUT, "the program did not write its output: %s", err->message);
	if (kb_text_equal(format, "lines"))
		return kb_lines_read(&job->result.samples, text, source,
		                     kb_unit_ns(json_string_value(part(job, "unit"))), err);
	rc = kb_program_read(&launch, format, text, job->sandbox.work,
	                     output[0] != '\0' ? kb_path_parent(folder, output) : job->folder, err);
	KB_TRY(kb_within(rc, err, "%s", source));
	rc = kb_cases_add_launch(job, &launch, err);
done:
	kb_program_dispose(&launch);
	return rc;
}

static kb_status launch_once(kb_job *job, const char *name, int launch, kb_error *err)
{
	char output[PATH_MAX];
	kb_list argv = {0};
	kb_exit ending = {0};
	kb_status rc;

	find_output(output, job);
	kb_json_to_list(&argv, part(job, "run"));
	KB_TRY(remove_output(job, output, err));
	KB_TRY(kb_job_step(
	        &ending, job,
	        &(kb_step){name, &argv, "runtime_error", .split_stdout = output[0] == '\0', .launch = launch}, err));
	rc = read_results(job, &ending.out, output, err);
	if (rc == KB_EINPUT)
		rc = kb_job_fail(job, "runtime_error", err);
	rc = kb_within(rc, err, "%s", name);
done:
	kb_exit_dispose(&ending);
	kb_list_dispose(&argv);
	return rc;
}

static kb_status run_check(kb_job *job, const char *name, kb_error *err)
{
	kb_list argv = {0};
	kb_status rc;

	kb_json_to_list(&argv, part(job, "check"));
	rc = kb_job_do(job, &(kb_step){.name = name, .argv = &argv, .failure = "incorrect_numerical"}, err);
	if (!kb_text_equal(job->status, "timeout"))
		job->correctness = rc == KB_OK ? "passed" : "failed";
	kb_list_dispose(&argv);
	return rc;
}

static kb_status finish(kb_job *job, kb_error *err)
{
	return json_array_size(part(job, "check")) > 0 ? run_check(job, "check", err) : KB_OK;
}

/* A rerun starts the program once more, untimed, with a seed that its author could not know. */
static kb_status recheck(kb_job *job, kb_error *err)
{
	kb_list argv = {0};
	kb_status rc;

	if (job->stored == NULL || json_array_size(part(job, "check")) == 0 || json_is_false(part(job, "freshSeed")))
		return KB_OK;
	KB_PASS(kb_audit_start(job, err));
	job->seed = kb_audit_seed(job);
	kb_json_to_list(&argv, part(job, "run"));
	rc = kb_job_do(job, &(kb_step){.name = "fresh launch", .argv = &argv, .failure = "runtime_error"}, err);
	if (rc == KB_OK)
		rc = run_check(job, "fresh check", err);
	job->seed = NULL;
	kb_list_dispose(&argv);
	return kb_audit_conclude(job, rc, err);
}

const kb_runner kb_command_runner = {.launch = launch_once, .finish = finish, .recheck = recheck};
