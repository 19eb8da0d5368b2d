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

#define DIGITS "0123456789"
#define UNIT_ENDS " \t\n,.;:|)]"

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

typedef struct {
	kb_arena arena;
	kb_regex regex;
	kb_texts names;
	const char *figure; /* the name of its group */
	kb_pairs headings;
	size_t figures;
	const char *word; /* the unit that is printed after the first figure, outside its group; or NULL */
} search;

/* The spec decides, since a program may mislabel its figure. */
static void note_unit(search *self, const kb_rows *rows, const char *value, const char *after)
{
	const char *word = after + strspn(after, " )]"), *printed;
	size_t len = strcspn(word, UNIT_ENDS);

	if (value[strspn(value, DIGITS ".eE+- ")] != '\0' || !kb_printed_unit(&printed, word, len))
		return;
	self->word = kb_arena_printf(&self->arena, "%.*s", (int)len, word);
	if (!kb_text_equal(printed, rows->command->unit))
		kb_notify(rows->listener, KB_NOTICE_WARNING,
		          "the program prints %s after the figure, but it is read as %s; check \"unit\"", printed,
		          rows->command->unit);
}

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
	if (self->figures++ == 0)
		note_unit(self, rows, row.value, text + end);
	if ((rc = check_figure(self, text, row.value, end, err)) == KB_OK)
		rc = kb_rows_add(rows, &row, err);
	return kb_within(rc, err, "line %zu", kb_text_line(text, self->regex.start));
}

/* Copy `text` with `word` in place of each other unit of its kind that follows a number. */
static void put_in_one_unit(kb_buf *out, const char *text, const char *word)
{
	const char *own, *other;

	kb_printed_unit(&own, word, strlen(word));
	while (*text != '\0') {
		size_t len = strcspn(text, DIGITS);

		len += strspn(text + len, DIGITS " ");
		kb_buf_add(out, text, len);
		text += len;
		len = strcspn(text, UNIT_ENDS DIGITS);
		if (kb_printed_unit(&other, text, len) && kb_units_are_alike(own, other)) {
			kb_buf_puts(out, word);
			text += len;
		}
	}
}

/* A program that scales its figures prints some that a pattern with one unit would pass over in silence. */
static void warn_of_other_units(const kb_rows *rows, search *self, const char *text)
{
	size_t figures = 0;
	kb_buf copy = {0};
	kb_error ignored;
	bool found;

	if (self->word == NULL || rows->listener.notify == NULL)
		return;
	put_in_one_unit(&copy, text, self->word);
	if (!copy.failed && !kb_text_equal(kb_buf_text(&copy), text))
		for (size_t at = 0;
		     kb_regex_find(&found, &self->regex, copy.data, copy.len, at, &ignored) == KB_OK && found;
		     at = self->regex.end > at ? self->regex.end : at + 1)
			figures += kb_regex_group(NULL, &self->regex, self->figure, &self->arena) != NULL;
	if (figures > self->figures)
		kb_notify(
		        rows->listener, KB_NOTICE_WARNING,
		        "the pattern passes over %zu figure%s only for not being in %s; let the group take the unit too, like "
		        "(?<%s>[0-9.]+ *\\S+)",
		        figures - self->figures, kb_plural(figures - self->figures), self->word, self->figure);
	kb_buf_dispose(&copy);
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
	warn_of_other_units(rows, &self, text->data);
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
