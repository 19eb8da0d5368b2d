#include "init/command/trial.h"

#include "formats/output.h"
#include "init/command/words.h"
#include "model/record.h"
#include "spec/spec.h"

#include <stdlib.h>

enum { CASES_NAMED = 60 };

#define WORK "1000000000000" /* any amount will do to read a program's rates back */

static void put_sample(kb_buf *out, uint64_t ns, kb_quantity quantity)
{
	kb_quantity_put(out, quantity,
	                kb_quantity_is_rate(quantity) ? 1e9 * strtod(WORK, NULL) / (double)ns : (double)ns);
}

/* The figures let the author see whether the right number of each line was taken. */
static void tell_case(const kb_program_case *one, kb_quantity quantity, kb_listener listener)
{
	uint64_t least = UINT64_MAX, most = 0;
	kb_buf text = {0};

	for (size_t i = 0; i < one->samples.count; i++) {
		least = one->samples.ns[i] < least ? one->samples.ns[i] : least;
		most = one->samples.ns[i] > most ? one->samples.ns[i] : most;
	}
	if (one->samples.count > 1) {
		kb_buf_printf(&text, "%zu samples from ", one->samples.count);
		put_sample(&text, least, quantity);
		kb_buf_puts(&text, " to ");
	}
	if (one->samples.count > 0)
		put_sample(&text, most, quantity);
	kb_notify(listener, KB_NOTICE_PROGRESS, "  %s%s%s", one->name, one->name[0] != '\0' ? ": " : "",
	          kb_text_or(one->error, kb_text_or(kb_buf_text(&text), kb_text_or(one->skipped, "no samples"))));
	kb_buf_dispose(&text);
}

static void tell(const kb_program_cases *cases, kb_quantity quantity, const char *path, kb_listener listener)
{
	size_t samples = 0, count = cases->list.count;

	KB_EACH (one, cases->list)
		samples += one->samples.count;
	kb_notify(listener, KB_NOTICE_PROGRESS, "%s reads as %zu sample%s of %zu case%s", path, samples,
	          kb_plural(samples), count, kb_plural(count));
	for (size_t i = 0; i < count && i < CASES_NAMED; i++)
		tell_case(&cases->list.items[i], quantity, listener);
	if (count > CASES_NAMED)
		kb_notify(listener, KB_NOTICE_PROGRESS, "  and %zu more", count - CASES_NAMED);
}

static kb_status read_cases(kb_program_cases *out, const json_t *command, const kb_buf *text, kb_listener listener,
                            kb_arena *arena, kb_error *err)
{
	const json_t *written =
	        kb_arena_keep(arena, json_pack("{ss s[s] s{ss ss} sO}", "name", "sample", "sources", ".", "workload",
	                                       "flops", WORK, "bytes", WORK, "command", command));
	const kb_output_format *format;
	kb_program_case *only;
	kb_spec spec;
	kb_plan plan;

	KB_PASS(kb_arena_check(arena, err));
	KB_PASS(kb_spec_read(&spec, written, &(kb_settings){0}, ".", false, arena, err));
	KB_PASS(kb_spec_plan(&plan, &spec, KB_DEVICE_CPU, arena, err));
	/* The made-up work would give a wrong resolution to advise. */
	if (kb_words_is_rate(plan.recipe.command.unit))
		plan.protocol.resolution_ns = INT64_MAX;
	format = kb_output_format_named(plan.recipe.command.format);
	if (format->read_rows != NULL)
		return kb_output_read_rows(
		        &(kb_rows){.cases = out, .plan = &plan, .command = &plan.recipe.command, .listener = listener},
		        text, err);
	if (format->read_launch == NULL)
		return kb_output_read_cases(out, plan.recipe.command.format, text, (kb_output_place){".", ""}, err);
	KB_PASS(kb_program_add(&only, out, "lines", err));
	only->name = "";
	return format->read_launch(&only->samples, text, "it", kb_unit_ns(plan.recipe.command.unit), err);
}

/* The first that is a whole number and not the same in all cases, or else the first that is a whole number. */
static const char *find_size(const kb_program_cases *cases)
{
	const char *found = NULL;
	int64_t unused;

	KB_EACH (one, cases->list)
		KB_EACH (axis, one->label.axes) {
			if (!kb_axis_value_parse(&unused, axis->value))
				continue;
			if (!kb_text_equal(axis->value, kb_pairs_find(&cases->list.items[0].label.axes, axis->name)))
				return axis->name;
			found = kb_text_or(found, axis->name);
		}
	return found;
}

kb_status kb_trial_read(const char **size, kb_project *project, const json_t *command, kb_sample sample, kb_error *err)
{
	kb_listener listener = project->listener;
	kb_program_cases cases = {0};
	kb_arena arena = {0};
	kb_buf copy = {0};
	kb_status rc;

	kb_buf_puts(&copy, sample.text);
	if ((rc = read_cases(&cases, command, &copy, listener, &arena, err)) == KB_OK)
		tell(&cases, kb_words_quantity(kb_json_text(command, "unit")), sample.path, listener);
	if (rc == KB_EINPUT)
		kb_notify(listener, KB_NOTICE_WARNING, "the spec cannot read %s: %s", sample.path, err->message);
	*size = kb_arena_copy(&project->arena, find_size(&cases));
	kb_program_dispose(&cases);
	kb_arena_dispose(&arena);
	kb_buf_dispose(&copy);
	return rc == KB_EINPUT ? KB_OK : rc;
}
