/* The command runner: any program that prints its own timings. */
#include "run/job.h"

#include "base/text.h"
#include "record/index.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>

static const json_t *part(const kb_job *job, const char *key)
{
	return json_object_get(kb_json_at(job->result.meta, "recipe.command"), key);
}

static kb_status prepare(kb_job *job, kb_error *err)
{
	kb_list argv = {0};
	kb_status rc = KB_OK;

	kb_json_to_list(&argv, part(job, "build"));
	if (argv.count > 0 || argv.failed)
		rc = kb_job_do(job, &(kb_step){"build", &argv, "compile_error", .is_build = true}, err);
	kb_list_dispose(&argv);
	return rc;
}

static kb_status read_line(kb_samples *out, char *line, double unit_ns, locale_t plain, kb_error *err)
{
	size_t len;
	char *end;
	double ns;

	line += strspn(line, " \t\r");
	for (len = strlen(line); len > 0 && strchr(" \t\r", line[len - 1]) != NULL;)
		line[--len] = '\0';
	if (len == 0)
		return KB_OK;
	ns = round(strtod_l(line, &end, plain) * unit_ns);
	if (*end != '\0' || strspn(line, "0123456789.eE+-") != len)
		return kb_fail(err, KB_EINPUT,
		               "\"%.80s\" is not a number like 12.5; print other text to standard error", line);
	if (!(ns >= 1 && ns <= KB_JSON_INTEGER_MAX))
		return kb_fail(err, KB_EINPUT, "\"%.80s\" is no time from 1 ns to 104 days; check \"unit\"", line);
	return kb_samples_add(out, (uint64_t)ns, err);
}

static kb_status read_lines(kb_samples *out, kb_buf *text, double unit_ns, kb_error *err)
{
	locale_t plain = newlocale(LC_NUMERIC_MASK, "C", (locale_t)0);
	char *rest = text->data;
	kb_status rc;

	if (plain == (locale_t)0)
		return kb_fail_memory(err);
	if (strlen(kb_buf_text(text)) != text->len)
		KB_TRY(kb_fail(err, KB_EINPUT, "standard output is not text"));
	for (size_t number = 1; rest != NULL; number++) {
		rc = read_line(out, strsep(&rest, "\n"), unit_ns, plain, err);
		KB_TRY(kb_within(rc, err, "line %zu of standard output", number));
	}
	rc = kb_samples_end_launch(out, err);
done:
	freelocale(plain);
	return rc;
}

static kb_status launch_once(kb_job *job, const char *name, int launch, kb_error *err)
{
	kb_list argv = {0};
	kb_exit ending = {0};
	kb_status rc;

	kb_json_to_list(&argv, part(job, "run"));
	KB_TRY(kb_job_step(&ending, job,
	                   &(kb_step){name, &argv, "runtime_error", .split_stdout = true, .launch = launch}, err));
	rc = read_lines(&job->result.samples, &ending.out, kb_unit_ns(json_string_value(part(job, "unit"))), err);
	if (rc == KB_EINPUT)
		rc = kb_job_fail(job, "runtime_error", err);
	rc = kb_within(rc, err, "%s", name);
done:
	kb_exit_dispose(&ending);
	kb_list_dispose(&argv);
	return rc;
}

static kb_status finish(kb_job *job, kb_error *err)
{
	kb_list argv = {0};
	kb_status rc = KB_OK;

	kb_json_to_list(&argv, part(job, "check"));
	if (argv.count > 0 || argv.failed) {
		rc = kb_job_do(job, &(kb_step){.name = "check", .argv = &argv, .failure = "incorrect_numerical"}, err);
		if (!kb_text_equal(job->status, "timeout"))
			job->correctness = rc == KB_OK ? "passed" : "failed";
	}
	kb_list_dispose(&argv);
	return rc;
}

const kb_runner kb_command_runner = {prepare, launch_once, finish};
