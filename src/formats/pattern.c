/*
 * Any text. Each match of the spec's pattern is one sample, and its named groups say of which case. A match in which
 * the figure's group takes no part is a heading: its groups hold for the matches after it.
 */
#include "base/text.h"
#include "formats/closest.h"
#include "formats/output.h"
#include "formats/regex.h"
#include "model/quantity.h"

#include <ctype.h>

static kb_status check_groups(const kb_texts *names, const kb_plan *plan, const kb_command_recipe *command,
                              kb_arena *arena, kb_error *err)
{
	bool has_rate = kb_texts_have(names, "rate");
	kb_case_label label = {0};
	kb_plan narrowed = *plan;
	kb_measure measure;

	if (has_rate == kb_texts_have(names, "time"))
		return kb_fail(err, KB_EINPUT, "name one group \"time\", like (?<time>[0-9.]+), or else one \"rate\"");
	KB_PASS(kb_measure_parse(&measure, command->unit, err));
	if (has_rate != kb_quantity_is_rate(measure.quantity))
		return kb_fail(err, KB_EINPUT, "has a group \"%s\", so \"unit\" must be one such as %s",
		               has_rate ? "rate" : "time", has_rate ? "TFLOP/s or GB/s" : "ms");
	KB_EACH (name, *names)
		if (!kb_text_equal(*name, has_rate ? "rate" : "time") && !kb_text_equal(*name, "implementation") &&
		    kb_axes_find(&plan->workload.axes, *name) == NULL &&
		    kb_pairs_find(&plan->workload.parameters, *name) == NULL)
			KB_PUSH(arena, &label.axes, (kb_pair){*name, "1"});
	KB_PASS(kb_plan_take_case(&narrowed, label, arena, err));
	return kb_rows_check_work(&narrowed.workload, err);
}

static kb_status check(const kb_plan *plan, const kb_command_recipe *command, kb_error *err)
{
	kb_regex regex = {0};
	kb_arena arena = {0};
	kb_texts names;
	kb_status rc;

	KB_TRY(kb_regex_compile(&regex, command->pattern, 0, err));
	names = kb_regex_names(&regex, &arena);
	rc = check_groups(&names, plan, command, &arena, err);
done:
	kb_arena_dispose(&arena);
	kb_regex_dispose(&regex);
	return rc == KB_OK || kb_text_starts(err->message, "workload") ? rc : kb_within(rc, err, "pattern");
}

/* The spec decides, since a program may mislabel its figure. */
static void warn_of_unit(const kb_rows *rows, const char *value, const char *after)
{
	const char *printed;

	after += strspn(after, " )]");
	if (value[strspn(value, "0123456789.eE+- ")] == '\0' &&
	    kb_printed_unit(&printed, after, strcspn(after, " \t\n,.;:|)]")) &&
	    !kb_text_equal(printed, rows->command->unit))
		kb_notify(rows->listener, KB_NOTICE_WARNING,
		          "the program prints %s after the figure, but it is read as %s; check \"unit\"", printed,
		          rows->command->unit);
}

typedef struct {
	kb_arena arena;
	kb_regex regex;
	kb_texts names;
	const char *figure; /* the name of its group */
	kb_pairs headings;
} search;

static void note_heading(search *self)
{
	KB_EACH (name, self->names) {
		const char *taken = kb_regex_group(NULL, &self->regex, *name, &self->arena);

		if (taken != NULL)
			kb_pairs_set(&self->headings, &self->arena, *name, taken);
	}
}

/* Whether the match starts or ends with its figure, and does so at a comma of a number such as 1,234.5 or 1,5. */
static bool cuts_number(const kb_regex *regex, const char *text, const char *value, size_t end)
{
	size_t start = end - strlen(value), digits = strspn(value, "0123456789");
	bool is_whole = digits > 0 && value[digits] != '.';

	if (start == regex->start && start >= 2 && text[start - 1] == ',' && isdigit((unsigned char)text[start - 2]))
		return is_whole || digits == 3;
	return end == regex->end && is_whole && value[digits] == '\0' && text[end] == ',' &&
	       isdigit((unsigned char)text[end + 1]);
}

static kb_status check_figure(const search *self, const char *text, const char *value, size_t end, kb_error *err)
{
	if (cuts_number(&self->regex, text, value, end))
		return kb_fail(
		        err, KB_EINPUT,
		        "\"%.80s\" is only a part of a number with a comma; let the group take it, like (?<%s>[0-9.,]+)",
		        value, self->figure);
	if (kb_figure_is_spread(text, end - strlen(value)))
		return kb_fail(
		        err, KB_EINPUT,
		        "\"%.80s\" is the spread of the number before it; let the group \"%s\" take that one, as "
		        "kbundle init --sample FILE would",
		        value, self->figure);
	return KB_OK;
}

static kb_status add_match(kb_rows *rows, search *self, const char *text, kb_error *err)
{
	size_t end = 0;
	kb_row row = {.value = kb_regex_group(&end, &self->regex, self->figure, &rows->scratch)};
	kb_status rc;

	if (row.value == NULL) {
		note_heading(self);
		return kb_arena_check(&self->arena, err);
	}
	KB_EACH (name, self->names) {
		const char *taken = kb_text_or(kb_regex_group(NULL, &self->regex, *name, &rows->scratch),
		                               kb_pairs_find(&self->headings, *name));

		if (kb_text_equal(*name, "implementation"))
			row.label.implementation = taken;
		else if (!kb_text_equal(*name, self->figure))
			KB_PUSH(&rows->scratch, &row.label.axes, (kb_pair){*name, taken});
	}
	if (rows->cases->list.count == 0)
		warn_of_unit(rows, row.value, text + end);
	if ((rc = check_figure(self, text, row.value, end, err)) == KB_OK)
		rc = kb_rows_add(rows, &row, err);
	return kb_within(rc, err, "line %zu", kb_text_line(text, self->regex.start));
}

static kb_status read_rows(kb_rows *rows, const kb_buf *text, kb_error *err)
{
	const char *pattern = rows->command->pattern;
	search self = {0};
	bool found = true;
	kb_status rc;

	KB_TRY(kb_regex_compile(&self.regex, pattern, 0, err));
	self.names = kb_regex_names(&self.regex, &self.arena);
	self.figure = kb_texts_have(&self.names, "rate") ? "rate" : "time";
	for (size_t offset = 0; found; offset = self.regex.end > offset ? self.regex.end : offset + 1) {
		KB_TRY(kb_regex_find(&found, &self.regex, text->data, text->len, offset, err));
		if (found && self.regex.end > self.regex.start)
			KB_TRY(add_match(rows, &self, text->data, err));
	}
	if (rows->cases->list.count > 0)
		goto done;
	KB_TRY(kb_closest_show(rows->listener, pattern, text, err));
	rc = kb_fail(err, KB_EINPUT, "nothing matches \"pattern\"%s",
	             self.headings.count > 0 ? " but its heading" : "");
done:
	kb_arena_dispose(&self.arena);
	kb_regex_dispose(&self.regex);
	return rc;
}

const kb_output_format kb_pattern_format = {.check = check, .read_rows = read_rows};
