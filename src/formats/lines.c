/* Samples as a program prints them, one a line. */
#include "base/error.h"
#include "formats/output.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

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
		return kb_fail(
		        err, KB_EINPUT,
		        "\"%.80s\" is not a number like 12.5; print other text to standard error, or save the output and let kbundle init --sample FILE propose a format such as pattern",
		        line);
	if (!(ns >= 1 && ns <= KB_JSON_INTEGER_MAX))
		return kb_fail(err, KB_EINPUT, "\"%.80s\" is not a time from 1 ns to 104 days; check \"unit\"", line);
	return kb_samples_add(out, (uint64_t)ns, err);
}

static kb_status read_launch(kb_samples *out, const kb_buf *text, const char *source, double unit_ns, kb_error *err)
{
	locale_t plain = newlocale(LC_NUMERIC_MASK, "C", (locale_t)0);
	char *copy = strdup(kb_buf_text(text)), *rest = copy;
	kb_status rc;

	if (plain == (locale_t)0 || copy == NULL)
		KB_TRY(kb_fail_memory(err));
	if (strlen(kb_buf_text(text)) != text->len)
		KB_TRY(kb_fail(err, KB_EINPUT, "%s is not text", source));
	for (size_t number = 1; rest != NULL; number++) {
		rc = read_line(out, strsep(&rest, "\n"), unit_ns, plain, err);
		KB_TRY(kb_within(rc, err, "line %zu of %s", number, source));
	}
	rc = kb_samples_end_launch(out, err);
done:
	if (plain != (locale_t)0)
		freelocale(plain);
	free(copy);
	return rc;
}

const kb_output_format kb_lines_format = {.read_launch = read_launch};
