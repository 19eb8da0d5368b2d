#include "formats/rows.h"

#include "base/json.h"
#include "base/text.h"
#include "model/record.h"
#include "stats/statistics.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#define BLANKS " \t"
#define POOLED 1.3  /* the ratio of a case's quartiles from which they may be two cases */
#define COARSE 0.01 /* the share of a time from which its last digit is worth a warning */

enum { CASES_MAX = 10000, LABEL_MAX = 200 };

static const char *trimmed(const char *text, kb_arena *arena)
{
	size_t len = strlen(text += strspn(text, BLANKS));

	while (len > 0 && strchr(BLANKS, text[len - 1]) != NULL)
		len--;
	return kb_arena_printf(arena, "%.*s", (int)len, text);
}

/* So that 512 and 512.0 are one value. */
static const char *normal_value(const char *text, kb_arena *arena)
{
	int64_t whole;

	text = trimmed(kb_text_or(text, ""), arena);
	return kb_axis_value_parse(&whole, text) ? kb_arena_printf(arena, "%" PRId64, whole) : text;
}

static const char *given_value(const kb_workload *workload, const char *name, kb_arena *arena)
{
	const kb_workload_axis *axis = kb_axes_find(&workload->axes, name);
	const char *parameter = kb_pairs_find(&workload->parameters, name);

	if (axis != NULL)
		return kb_arena_printf(arena, "%" PRId64, axis->value);
	return parameter != NULL ? normal_value(parameter, arena) : NULL;
}

/* What the program only repeats of its plan, such as the size that a matrix gave it, tells no cases apart. */
static kb_status reduce(kb_case_label *out, const kb_case_label *printed, const kb_plan *plan, kb_arena *arena,
                        kb_error *err)
{
	const char *implementation = trimmed(kb_text_or(printed->implementation, ""), arena);

	*out = (kb_case_label){0};
	if (implementation[0] != '\0' && !kb_text_equal(implementation, plan->implementation))
		out->implementation = implementation;
	if (strlen(implementation) > LABEL_MAX)
		return kb_fail(err, KB_EINPUT, "the implementation's name is longer than the limit of %d bytes",
		               LABEL_MAX);
	KB_EACH (axis, printed->axes) {
		const char *value = normal_value(axis->value, arena),
		           *given = given_value(&plan->workload, axis->name, arena);

		if (strlen(value) > LABEL_MAX)
			return kb_fail(err, KB_EINPUT, "the value of %s is longer than the limit of %d bytes",
			               axis->name, LABEL_MAX);
		if (value[0] != '\0' && given != NULL && !kb_text_equal(value, given))
			return kb_fail(
			        err, KB_EINPUT,
			        "the program reports %s as %s, but the spec gives it as %s; remove that axis from the spec",
			        axis->name, value, given);
		if (value[0] != '\0' && given == NULL)
			KB_PUSH(arena, &out->axes, (kb_pair){kb_arena_copy(arena, axis->name), value});
	}
	return kb_arena_check(arena, err);
}

static kb_status add_case(kb_rows *rows, const kb_case_label *printed, kb_error *err)
{
	kb_program_cases *cases = rows->cases;
	kb_program_case added = {.summary = KB_NO_FIGURES, .last_digit_ns = INFINITY};
	kb_plan narrowed = *rows->plan;

	if (cases->list.count == CASES_MAX)
		return kb_fail(err, KB_EINPUT, "more than the limit of %d cases; is a measured figure read as an axis?",
		               CASES_MAX);
	KB_PASS(reduce(&added.label, printed, rows->plan, &cases->arena, err));
	KB_PASS(kb_plan_take_case(&narrowed, added.label, &rows->scratch, err));
	added.name = kb_case_label_text(&added.label, &cases->arena);
	KB_PASS(kb_index_set(&rows->known, added.name, cases->list.count, err));
	KB_PUSH(&cases->arena, &cases->list, added);
	return kb_arena_check(&cases->arena, err);
}

static kb_status find_case(kb_program_case **out, kb_rows *rows, const kb_case_label *printed, kb_error *err)
{
	kb_case_label label;
	const char *name;

	KB_PASS(reduce(&label, printed, rows->plan, &rows->scratch, err));
	if (!kb_index_has(&rows->known, name = kb_case_label_text(&label, &rows->scratch)))
		KB_PASS(add_case(rows, printed, err));
	*out = &rows->cases->list.items[kb_index_get(&rows->known, name)];
	return KB_OK;
}

static kb_status to_ns(double *out, kb_rows *rows, const kb_program_case *found, kb_printed_figure printed,
                       kb_error *err)
{
	kb_quantity quantity = printed.measure.quantity;
	kb_plan narrowed = *rows->plan;

	*out = printed.value * printed.measure.size;
	if (!kb_quantity_is_rate(quantity))
		return KB_OK;
	if (kb_work_expression(&narrowed.workload, quantity) == NULL)
		return kb_fail(err, KB_EINPUT, "to turn %s into a time, add \"%s\" to \"workload\"",
		               printed.measure.name, kb_quantity_names[quantity]);
	KB_PASS(kb_plan_take_case(&narrowed, found->label, &rows->scratch, err));
	KB_PASS(kb_workload_check_work(&narrowed.workload, err));
	*out = 1e9 * kb_work_amount(&narrowed.workload, quantity) / *out;
	return KB_OK;
}

/* One case that is too short for the program's digits, or that it could not time, does not spoil the others. */
static kb_status add_row(kb_rows *rows, const kb_row *row, kb_error *err)
{
	const char *text = trimmed(kb_text_or(row->value, ""), &rows->scratch);
	kb_program_case *found;
	kb_printed_figure printed;
	double ns;

	KB_PASS(find_case(&found, rows, &row->label, err));
	KB_PASS(kb_figure_parse(&printed, text, kb_text_or(row->unit, kb_text_or(rows->command->unit, "ns")),
	                        &rows->scratch, err));
	if (!isfinite(printed.value)) {
		found->skipped = "it has no figure";
		found->error = kb_figure_is_failure(text) ? kb_arena_copy(&rows->cases->arena, text) : found->error;
		return KB_OK;
	}
	KB_PASS(to_ns(&ns, rows, found, printed, err));
	if (!(round(ns) >= 1 && ns <= KB_JSON_INTEGER_MAX)) {
		found->error = kb_arena_printf(&rows->cases->arena,
		                               "%.40s is not a time from 1 ns to 104 days; check \"unit\"", text);
		return KB_OK;
	}
	found->last_digit_ns = fmin(found->last_digit_ns, ns * printed.last_digit / printed.value);
	return kb_program_add_sample(found, ns, err);
}

kb_status kb_rows_add(kb_rows *rows, const kb_row *row, kb_error *err)
{
	kb_status rc = add_row(rows, row, err);

	kb_arena_dispose(&rows->scratch);
	return rc;
}

/* The recipe's unit holds over that of the columns' names, unless those differ among themselves. */
static const char *own_unit(const kb_pairs *values, const kb_pair *column)
{
	const char *own = kb_heading_unit(column->value);

	KB_EACH (other, *values)
		if (kb_heading_unit(other->value) != NULL && !kb_text_equal(kb_heading_unit(other->value), own))
			return own;
	return NULL;
}

bool kb_rows_label(kb_row *out, kb_rows *rows, const kb_pair *column, kb_cell_fn cell, void *context)
{
	const kb_columns *columns = &rows->command->columns;
	kb_arena *arena = &rows->scratch;

	out->label = (kb_case_label){.implementation = columns->implementation != NULL
	                                                       ? cell(columns->implementation, context)
	                                                       : column->name};
	out->unit = own_unit(kb_rows_values(rows), column);
	if (columns->unit != NULL) {
		const char *printed = trimmed(kb_text_or(cell(columns->unit, context), ""), arena);

		if (!kb_printed_unit(&out->unit, printed, strlen(printed)) ||
		    !kb_units_are_alike(out->unit, rows->command->unit))
			return false;
	}
	KB_EACH (axis, columns->axes)
		KB_PUSH(arena, &out->label.axes, (kb_pair){axis->name, cell(axis->value, context)});
	KB_EACH (wanted, rows->command->where)
		if (!kb_text_equal(normal_value(cell(wanted->name, context), arena),
		                   normal_value(wanted->value, arena)))
			return false;
	return true;
}

kb_status kb_rows_fail_left_out(const kb_rows *rows, kb_error *err)
{
	const kb_command_recipe *command = rows->command;

	if (command->columns.unit == NULL)
		return kb_fail(err, KB_EINPUT, "no row has the values of \"where\"");
	return kb_fail(err, KB_EINPUT, "no row has a unit like %s in the column \"%s\"%s", command->unit,
	               command->columns.unit, command->where.count > 0 ? " and the values of \"where\"" : "");
}

const kb_pairs *kb_rows_values(const kb_rows *rows)
{
	const kb_columns *columns = &rows->command->columns;

	return columns->rate.count > 0 ? &columns->rate : &columns->time;
}

const char *kb_rows_missing(const kb_rows *rows, kb_cell_fn cell, void *context)
{
	const kb_columns *columns = &rows->command->columns;

	KB_EACH (value, *kb_rows_values(rows))
		if (cell(value->value, context) == NULL)
			return value->value;
	KB_EACH (axis, columns->axes)
		if (cell(axis->value, context) == NULL)
			return axis->value;
	KB_EACH (wanted, rows->command->where)
		if (cell(wanted->name, context) == NULL)
			return wanted->name;
	if (columns->unit != NULL && cell(columns->unit, context) == NULL)
		return columns->unit;
	return columns->implementation != NULL && cell(columns->implementation, context) == NULL
	               ? columns->implementation
	               : NULL;
}

static void warn_of_digits(const kb_rows *rows)
{
	const kb_program_case *worst = NULL;
	double share = COARSE;

	KB_EACH (one, rows->cases->list)
		if (one->samples.count > 0 &&
		    one->last_digit_ns > 1.001 * fmax((double)rows->plan->protocol.resolution_ns, 1) &&
		    one->last_digit_ns / (double)one->samples.ns[0] > share) {
			share = one->last_digit_ns / (double)one->samples.ns[0];
			worst = one;
		}
	if (worst != NULL)
		kb_notify(
		        rows->listener, KB_NOTICE_WARNING,
		        "%s%sthe last digit that the program prints is %.0f%% of the time, so launches seem to agree better than they do; "
		        "read a figure with more digits, or add \"resolutionNs\": %.0f to \"protocol\"",
		        worst->name, worst->name[0] != '\0' ? ": " : "", 100 * share, fmin(worst->last_digit_ns, 1e9));
}

/* The quartiles pass over a cold first sample and other outliers. */
static void warn_of_pooling(const kb_rows *rows)
{
	KB_EACH (one, rows->cases->list) {
		size_t count = one->samples.count;
		uint64_t *ns = count > 1 ? kb_sorted_copy(one->samples.ns, count) : NULL, low, high;

		if (ns == NULL)
			continue;
		low = ns[count / 4], high = ns[count - 1 - count / 4];
		free(ns);
		if ((double)high < POOLED * (double)low)
			continue;
		kb_notify(
		        rows->listener, KB_NOTICE_WARNING,
		        "%s%s%zu figures that differ by a factor of %.1f or more are pooled as samples of one case; if they are of "
		        "different sizes or implementations, name what tells them apart in \"%s\"",
		        one->name, one->name[0] != '\0' ? ": " : "", count, floor(10 * (double)high / (double)low) / 10,
		        rows->command->pattern != NULL ? "pattern" : "columns");
		return;
	}
}

kb_status kb_rows_check_work(const kb_workload *workload, kb_error *err)
{
	return kb_workload_check_work(workload, err) == KB_OK || strstr(err->message, "there is no axis") == NULL
	               ? KB_OK
	               : KB_EINPUT;
}

kb_status kb_rows_check_columns(const kb_plan *plan, const kb_command_recipe *command, kb_error *err)
{
	const kb_pairs *values = command->columns.rate.count > 0 ? &command->columns.rate : &command->columns.time;
	kb_workload workload = plan->workload;
	kb_arena arena = {0};
	kb_status rc;

	KB_EACH (column, *values)
		if (own_unit(values, column) != NULL && !kb_units_are_alike(own_unit(values, column), command->unit))
			return kb_fail(
			        err, KB_EINPUT,
			        "columns: \"%s\" does not measure the same as %s; name only times, or only rates of one kind",
			        column->value, command->unit);
	workload.axes = (kb_axes){0};
	KB_EACH (axis, plan->workload.axes)
		KB_PUSH(&arena, &workload.axes, *axis);
	KB_EACH (axis, command->columns.axes)
		KB_PUSH(&arena, &workload.axes, (kb_workload_axis){.name = axis->name, .value = 1});
	rc = kb_rows_check_work(&workload, err);
	kb_arena_dispose(&arena);
	return rc;
}

kb_status kb_rows_finish(kb_rows *rows, kb_error *err)
{
	KB_EACH (one, rows->cases->list) {
		if (one->skipped != NULL && one->samples.count > 0 && one->error == NULL)
			one->error = "only some of its rows have a figure";
		if (one->error != NULL)
			one->skipped = NULL;
		if (one->samples.count > 0)
			KB_PASS(kb_samples_end_launch(&one->samples, err));
	}
	warn_of_digits(rows);
	if (rows->command->pattern != NULL || kb_rows_values(rows)->count > 0)
		warn_of_pooling(rows);
	return kb_arena_check(&rows->cases->arena, err);
}

void kb_rows_dispose(kb_rows *rows)
{
	kb_index_dispose(&rows->known);
	kb_arena_dispose(&rows->scratch);
}
