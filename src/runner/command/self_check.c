#include "runner/command/self_check.h"

#include "formats/check_lines.h"
#include "formats/closest.h"
#include "formats/regex.h"

static kb_status validate(const char *key, const char *pattern, kb_error *err)
{
	kb_regex regex = {0};
	kb_status rc = KB_OK;
	bool found;

	if (pattern == NULL)
		return KB_OK;
	KB_TRY(kb_regex_compile(&regex, pattern, 0, err));
	KB_TRY(kb_regex_find(&found, &regex, "", 0, 0, err));
	if (found)
		rc = kb_fail(err, KB_EINPUT,
		             "matches even if the program prints nothing; give the words that it prints");
done:
	kb_regex_dispose(&regex);
	return kb_within(rc, err, "%s", key);
}

kb_status kb_self_check_validate(const kb_command_recipe *command, kb_error *err)
{
	KB_PASS(validate("passed", command->passed, err));
	return validate("failed", command->failed, err);
}

static kb_status judge(kb_execution *run, const kb_buf *text, bool has_ended_well, kb_error *err)
{
	const kb_command_recipe *command = &run->result.plan.recipe.command;
	const char *line;

	KB_PASS(kb_check_line_find(&line, command->failed, kb_buf_text(text), err));
	if (line == NULL)
		KB_PASS(kb_check_line_find_denial(&line, command->passed, kb_buf_text(text), err));
	if (line != NULL) {
		run->result.correctness = KB_OUTPUT_FAILED;
		return kb_execution_fail(run, KB_RUN_INCORRECT_NUMERICAL, err, "the program's own check failed: %.*s",
		                         (int)strcspn(line, "\n"), line);
	}
	if (command->passed == NULL || !has_ended_well)
		return KB_OK;
	KB_PASS(kb_check_line_find(&line, command->passed, kb_buf_text(text), err));
	if (line != NULL)
		return KB_OK;
	KB_PASS(kb_closest_show(run->listener, command->passed, text, err));
	run->result.correctness = KB_OUTPUT_FAILED;
	return kb_execution_fail(run, KB_RUN_INCORRECT_NUMERICAL, err,
	                         "the program did not say that its own check passed: nothing matches \"passed\"");
}

kb_status kb_self_check_judge(kb_execution *run, const kb_exit *ending, const kb_buf *file, kb_status rc, kb_error *err)
{
	const kb_command_recipe *command = &run->result.plan.recipe.command;
	const kb_buf *const parts[] = {&ending->out, &ending->log, file};
	kb_status judged = KB_OK;
	kb_buf text = {0};
	kb_error why;

	if ((command->passed == NULL && command->failed == NULL) || (rc != KB_OK && rc != KB_ERUN))
		return rc;
	if (rc == KB_OK && ending->is_log_cut)
		return kb_fail(err, KB_ELIMIT,
		               "the program printed more than 1 MiB on standard error, which is too much "
		               "to search for \"passed\" and \"failed\"; send that to standard output");
	for (size_t i = 0; judged == KB_OK && i < KB_COUNT(parts); i++) {
		judged = kb_regex_prepare(&text, parts[i], &why);
		kb_buf_puts(&text, "\n");
	}
	if (judged == KB_OK)
		judged = judge(run, &text, rc == KB_OK, &why);
	kb_buf_dispose(&text);
	if (judged == KB_OK)
		return rc;
	*err = why;
	return judged;
}
