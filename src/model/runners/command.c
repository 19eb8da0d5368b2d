/* The command runner, as specs and bundles describe it. runner/command/ runs it. */
#include "base/canonical.h"
#include "base/error.h"
#include "base/file.h"
#include "base/json.h"
#include "model/plan.h"
#include "model/quantity.h"

#define FORMAT_NAME(symbol, name, keys) name,
#define FORMAT_KEYS(symbol, name, keys) keys,

static const char *const formats[] = {NULL, KB_OUTPUT_FORMATS(FORMAT_NAME) NULL};
static const unsigned format_keys[] = {0, KB_OUTPUT_FORMATS(FORMAT_KEYS)};

static kb_status read_object(kb_pairs *out, const json_t *object, kb_arena *arena, kb_error *err)
{
	const char *name;
	json_t *value;

	if (json_object_size(object) > KB_AXES_MAX)
		return kb_fail(err, KB_EINPUT, "more than the limit of %d columns", KB_AXES_MAX);
	json_object_foreach ((json_t *)object, name, value) {
		if (name[0] == '\0' || !json_is_string(value))
			return kb_fail(err, KB_EINPUT, "\"%s\": expected a name, and the name of its column", name);
		kb_pairs_set(out, arena, kb_arena_copy(arena, name), kb_arena_copy(arena, json_string_value(value)));
	}
	return KB_OK;
}

static json_t *write_object(const void *member)
{
	return kb_field_write(member, &(kb_field){.type = KB_FIELD_PAIRS, .size = sizeof(kb_pairs)});
}

static kb_status read_values(void *member, const json_t *value, kb_arena *arena, kb_error *err)
{
	if (json_object_size(value) > 0)
		return read_object(member, value, arena, err);
	if (!json_is_string(value))
		return kb_fail(err, KB_EINPUT,
		               "expected a column's name, or one for each implementation, like {\"ours\": \"ms\"}");
	kb_pairs_set(member, arena, "", kb_arena_copy(arena, json_string_value(value)));
	return KB_OK;
}

static json_t *write_values(const void *member)
{
	const char *single = kb_pairs_find(member, "");

	return single != NULL ? json_string(single) : write_object(member);
}

static kb_status read_axes(void *member, const json_t *value, kb_arena *arena, kb_error *err)
{
	if (json_is_object(value))
		return read_object(member, value, arena, err);
	if (json_array_size(value) > KB_AXES_MAX)
		return kb_fail(err, KB_EINPUT, "more than the limit of %d axes", KB_AXES_MAX);
	for (size_t i = 0; i < json_array_size(value) || !json_is_array(value); i++) {
		const char *name = kb_arena_copy(arena, kb_json_item(value, i));

		if (name[0] == '\0')
			return kb_fail(err, KB_EINPUT,
			               "expected the names of columns, like [\"n\"] or {\"n\": \"Size\"}");
		kb_pairs_set(member, arena, name, name);
	}
	return KB_OK;
}

static const kb_conversion values_conversion = {read_values, write_values}, axes_conversion = {read_axes, write_object};

/* A field's tag is what a format must take for it to be given. */
static const kb_field column_fields[] = {
        KB_CUSTOM(kb_command_recipe, columns.time, values_conversion, "time", .tag = KB_TAKES_VALUE),
        KB_CUSTOM(kb_command_recipe, columns.rate, values_conversion, "rate", .tag = KB_TAKES_VALUE),
        KB_FIELD(kb_command_recipe, columns.implementation, "implementation", .tag = KB_TAKES_IMPLEMENTATION),
        KB_FIELD(kb_command_recipe, columns.unit, "unit", .tag = KB_TAKES_VALUE),
        KB_CUSTOM(kb_command_recipe, columns.axes, axes_conversion, "axes", .tag = KB_TAKES_AXES),
        {0},
};

static const kb_field written_fields[] = {
        KB_FIELD(kb_command_recipe, build, "build"),
        KB_FIELD(kb_command_recipe, run, "run", .required = true),
        KB_FIELD(kb_command_recipe, check, "check"),
        KB_FIELD(kb_command_recipe, fresh_seed, "freshSeed"),
        KB_FIELD(kb_command_recipe, format, "format", .fallback = "\"lines\"", .choices = formats),
        KB_FIELD(kb_command_recipe, unit, "unit"),
        KB_FIELD(kb_command_recipe, output, "output"),
        KB_FIELD(kb_command_recipe, pattern, "pattern", .tag = KB_TAKES_PATTERN),
        KB_FIELD(kb_command_recipe, rows, "rows", .tag = KB_TAKES_ROWS),
        KB_SECTION(column_fields, "columns"),
        KB_FIELD(kb_command_recipe, where, "where", .lenient = true, .tag = KB_TAKES_VALUE),
        KB_FIELD(kb_command_recipe, passed, "passed"),
        KB_FIELD(kb_command_recipe, failed, "failed"),
        {0},
};

const kb_field kb_command_spec_fields[] = {KB_INLINE(kb_plan, recipe.command, written_fields), {0}};

const kb_field kb_command_fields[] = {
        KB_INLINE(kb_recipe, command, written_fields),
        KB_INLINE(kb_recipe, command.label, kb_case_label_fields),
        {0},
};

static const kb_field aspects[] = {KB_SECTION(kb_command_fields, "command", .tag = KB_ASPECT_CODE), {0}};

static unsigned keys_of(const kb_command_recipe *command)
{
	size_t i = KB_COUNT(format_keys) - 1;

	while (i > 0 && !kb_text_equal(formats[i], command->format))
		i--;
	return format_keys[i];
}

/* Such a format tells its cases apart by implementation and axes. */
static bool is_labelled(const kb_command_recipe *command)
{
	return (keys_of(command) & ~(unsigned)KB_TAKES_UNIT) != 0;
}

static kb_traits traits(const kb_recipe *recipe)
{
	const kb_command_recipe *command = &recipe->command;

	return (kb_traits){.build = command->build,
	                   .run = command->run,
	                   .check = command->check,
	                   .passed = command->passed,
	                   .failed = command->failed,
	                   .reference = {command->check},
	                   .label = command->label,
	                   .is_checked = command->check.count > 0 || command->passed != NULL,
	                   .reports_axes = is_labelled(command),
	                   .has_later_format =
	                           is_labelled(command) || command->passed != NULL || command->failed != NULL,
	                   .language = "unknown"};
}

/* That with which a column's name ends, as in "time_ms" or "Triton (GB/s)". */
static const char *unit_in_name(const kb_pairs *columns, kb_arena *arena)
{
	const char *name = columns->count > 0 ? columns->items[0].value : "";
	size_t end = strlen(name) - (kb_text_ends(name, ")") || kb_text_ends(name, "]")), start = end;
	kb_measure measure;
	kb_error ignored;

	while (start > 0 && strchr(" _([", name[start - 1]) == NULL)
		start--;
	return kb_measure_parse(&measure, kb_arena_printf(arena, "%.*s", (int)(end - start), name + start), &ignored) ==
	                       KB_OK
	               ? measure.name
	               : NULL;
}

static kb_status plan(kb_recipe *recipe, kb_workload *workload, kb_device_kind device, kb_arena *arena, kb_error *err)
{
	kb_command_recipe *command = &recipe->command;
	const kb_columns *columns = &command->columns;
	kb_measure measure;
	kb_status rc;

	(void)workload;
	(void)device;
	if (command->unit == NULL)
		command->unit = kb_text_or(
		        unit_in_name(columns->rate.count > 0 ? &columns->rate : &columns->time, arena), "ns");
	rc = kb_measure_parse(&measure, command->unit, err);
	KB_PASS(kb_within(rc, err, "command: unit"));
	command->unit = measure.name;
	return KB_OK;
}

static kb_status refuse_others(const kb_command_recipe *command, const kb_field *fields, kb_error *err)
{
	for (const kb_field *field = fields; field->key != NULL; field++)
		if (field->tag != 0 && (keys_of(command) & field->tag) == 0 && kb_field_is_set(command, field))
			return kb_fail(err, KB_EINPUT,
			               "the format %s has no use for \"%s\"; remove it, or change \"format\"",
			               command->format, field->key);
	return KB_OK;
}

static kb_status check_keys(const kb_command_recipe *command, kb_error *err)
{
	const kb_columns *columns = &command->columns;
	const kb_pairs *values = columns->rate.count > 0 ? &columns->rate : &columns->time;
	unsigned keys = keys_of(command);

	KB_PASS(refuse_others(command, written_fields, err));
	KB_PASS(refuse_others(command, column_fields, err));
	if (keys & KB_TAKES_PATTERN && kb_text_is_empty(command->pattern))
		return kb_fail(err, KB_EINPUT,
		               "give a \"pattern\", such as \"took (?<time>[0-9.]+) ms\"; "
		               "kbundle init --sample FILE proposes one");
	if (keys & KB_TAKES_VALUE && (columns->time.count > 0) == (columns->rate.count > 0))
		return kb_fail(err, KB_EINPUT,
		               "columns: name either the \"time\" or the \"rate\" column, like {\"time\": \"ms\"}");
	if (columns->implementation != NULL && values->count > 0 && kb_pairs_find(values, "") == NULL)
		return kb_fail(err, KB_EINPUT,
		               "columns: each implementation has a column, so remove \"implementation\"");
	if (keys & KB_TAKES_AXES && (keys & KB_TAKES_VALUE) == 0 && columns->axes.count == 0)
		return kb_fail(err, KB_EINPUT, "columns: give the benchmark's x_names, like {\"axes\": [\"N\"]}");
	if (!kb_text_is_empty(command->rows) && command->rows[0] != '/')
		return kb_fail(err, KB_EINPUT, "rows: a JSON Pointer starts with a slash, like \"/%s\"", command->rows);
	return KB_OK;
}

static kb_status check_unit(const kb_command_recipe *command, const kb_workload *workload, kb_error *err)
{
	const char *unit = kb_text_or(command->unit, "ns");
	kb_measure measure;

	KB_PASS(kb_measure_parse(&measure, unit, err));
	if ((keys_of(command) & KB_TAKES_UNIT) == 0 && !kb_text_equal(unit, "ns"))
		return kb_fail(err, KB_EINPUT, "%s states its own units; remove \"unit\"", command->format);
	if (!kb_quantity_is_rate(measure.quantity))
		return command->columns.rate.count == 0
		               ? KB_OK
		               : kb_fail(err, KB_EINPUT, "unit: a rate needs a unit such as TFLOP/s or GB/s");
	if (!is_labelled(command) || command->columns.time.count > 0)
		return kb_fail(err, KB_EINPUT, "unit: %s is a rate; %s", unit,
		               is_labelled(command) ? "write \"rate\" in place of \"time\" among the columns"
		                                    : "read it with the format pattern and a group (?<rate>...)");
	if (kb_text_is_empty(kb_work_expression(workload, measure.quantity)))
		return kb_fail(
		        err, KB_EINPUT,
		        "to turn %s into a time, kbundle needs the work of one call: fill in \"%s\" in \"workload\", "
		        "like \"%s\"",
		        unit, kb_quantity_names[measure.quantity],
		        measure.quantity == KB_FLOPS ? "2 * m * n * k" : "12 * n");
	return KB_OK;
}

/* A stored case may have only what its format can report. Groups are told by name, since this half has no PCRE2. */
static kb_status check_label(const kb_command_recipe *command, kb_error *err)
{
	const kb_case_label *label = &command->label;

	if (is_labelled(command) ? label->name != NULL : label->implementation != NULL || label->axes.items != NULL)
		return kb_fail(err, KB_EINPUT, "the format %s does not report such a case", command->format);
	KB_EACH (axis, label->axes)
		if (keys_of(command) & KB_TAKES_PATTERN ? strstr(command->pattern, axis->name) == NULL
		    : keys_of(command) & KB_TAKES_VALUE ? kb_pairs_find(&command->columns.axes, axis->name) == NULL
		                                        : false)
			return kb_fail(err, KB_EINPUT, "reported: the recipe reads no axis \"%s\"", axis->name);
	return KB_OK;
}

static kb_status check(const kb_recipe *recipe, const kb_workload *workload, kb_error *err)
{
	const kb_command_recipe *command = &recipe->command;
	char path[PATH_MAX];
	kb_status rc;

	if (command->output != NULL && (!kb_path_resolve(path, "", command->output) || path[0] == '\0'))
		KB_TRY(kb_fail(err, KB_EINPUT, "output: expected a file in or below the spec's folder"));
	KB_TRY(check_keys(command, err));
	KB_TRY(check_unit(command, workload, err));
	rc = check_label(command, err);
done:
	return kb_within(rc, err, "command");
}

static void describe(kb_buf *out, const kb_recipe *recipe, const kb_workload *workload, kb_words words)
{
	const kb_command_recipe *command = &recipe->command;
	kb_measure measure;
	kb_error ignored;

	(void)workload;
	if (words != KB_WORDS_READ || !is_labelled(command))
		return;
	kb_buf_printf(out, "%s, as %s", kb_text_or(command->output, "standard output"), command->format);
	if (command->pattern != NULL)
		kb_buf_printf(out, " %s", command->pattern);
	if (kb_measure_parse(&measure, kb_text_or(command->unit, ""), &ignored) == KB_OK &&
	    kb_quantity_is_rate(measure.quantity))
		kb_buf_printf(out, "; it gives %s, and each time is the workload's %s over that", measure.name,
		              kb_quantity_names[measure.quantity]);
}

static void take_case(kb_recipe *recipe, kb_case_label label)
{
	recipe->command.label = label;
}

static void keep_build(kb_recipe *recipe)
{
	recipe->command = (kb_command_recipe){.build = recipe->command.build};
}

const kb_runner_kind kb_command_kind = {
        .name = "command",
        .abilities = KB_TIMES_ITSELF,
        .aspects = aspects,
        .traits = traits,
        .plan = plan,
        .check = check,
        .describe = describe,
        .take_case = take_case,
        .keep_build = keep_build,
};
