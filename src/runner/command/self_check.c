#include "runner/command/self_check.h"

#include "formats/closest.h"
#include "formats/regex.h"

#include <ctype.h>
#include <strings.h>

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

static bool follows(const char *text, size_t offset, const char *words)
{
	size_t len = strlen(words);

	return offset >= len && strncasecmp(text + offset - len, words, len) == 0 &&
	       (offset == len || !isalnum((unsigned char)text[offset - len - 1]));
}

/* As in "Not all results match" and "Results match: False". */
static bool is_denied(const char *text, size_t start, size_t end)
{
	const char *sign = text + end + strspn(text + end, " \t"), *word = sign + strspn(sign, ":=? \t");
	bool is_answer = word > sign || (end > start && strchr(":=?", text[end - 1]) != NULL);
	size_t len = strcspn(word, " \t\n.,;!|");

	if (follows(text, start, "not ") || follows(text, start, "not all ") ||
	    (len == strlen("false") && strncasecmp(word, "false", len) == 0))
		return true;
	/* But not "Test passed: no errors". */
	return is_answer && word[len + strspn(word + len, " \t.!")] == '\n' &&
	       ((len == 1 && word[0] == '0') || (len == 2 && strncasecmp(word, "no", len) == 0));
}

/* `*line` is the start of the first line that matches, or NULL. With `only_denied` the line must also deny the match.
 */
static kb_status find_line(const char **line, const char *pattern, bool only_denied, const kb_buf *text, kb_error *err)
{
	kb_regex regex = {0};
	bool found = false;
	kb_status rc = KB_OK;
	size_t offset = 0;

	*line = NULL;
	if (pattern == NULL)
		return KB_OK;
	KB_TRY(kb_regex_compile(&regex, pattern, 0, err));
	do {
		KB_TRY(kb_regex_find(&found, &regex, text->data, text->len, offset, err));
		offset = regex.end > offset ? regex.end : offset + 1;
	} while (found && only_denied && !is_denied(text->data, regex.start, regex.end));
	for (*line = found ? text->data + regex.start : NULL; found && *line > text->data && (*line)[-1] != '\n';)
		(*line)--;
done:
	kb_regex_dispose(&regex);
	return rc;
}

static kb_status judge(kb_execution *run, const kb_buf *text, bool has_ended_well, kb_error *err)
{
	const kb_command_recipe *command = &run->result.plan.recipe.command;
	const char *line;

	KB_PASS(find_line(&line, command->failed, false, text, err));
	if (line == NULL)
		KB_PASS(find_line(&line, command->passed, true, text, err));
	if (line != NULL) {
		run->result.correctness = KB_OUTPUT_FAILED;
		return kb_execution_fail(run, KB_RUN_INCORRECT_NUMERICAL, err, "the program's own check failed: %.*s",
		                         (int)strcspn(line, "\n"), line);
	}
	if (command->passed == NULL || !has_ended_well)
		return KB_OK;
	KB_PASS(find_line(&line, command->passed, false, text, err));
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
