#include "init/command/trial.h"

#include "formats/output.h"
#include "model/record.h"
#include "spec/spec.h"

enum { CASES_NAMED = 60 };

static void tell(const kb_program_cases *cases, const char *path, kb_listener listener)
{
	size_t samples = 0, count = cases->list.count;

	KB_EACH (one, cases->list)
		samples += one->samples.count;
	kb_notify(listener, KB_NOTICE_PROGRESS, "%s reads as %zu sample%s of %zu case%s", path, samples,
	          kb_plural(samples), count, kb_plural(count));
	for (size_t i = 0; count > 1 && i < count && i < CASES_NAMED; i++)
		kb_notify(listener, KB_NOTICE_PROGRESS, "  %s: %zu sample%s", cases->list.items[i].name,
		          cases->list.items[i].samples.count, kb_plural(cases->list.items[i].samples.count));
	if (count > CASES_NAMED)
		kb_notify(listener, KB_NOTICE_PROGRESS, "  and %zu more", count - CASES_NAMED);
}

/* Any amount of work will do to count the cases of a program that prints rates. */
static kb_status read_cases(kb_program_cases *out, const json_t *command, const kb_buf *text, kb_listener listener,
                            kb_arena *arena, kb_error *err)
{
	const json_t *written =
	        kb_arena_keep(arena, json_pack("{ss s[s] s{ss ss} sO}", "name", "sample", "sources", ".", "workload",
	                                       "flops", "1000000000000", "bytes", "1000000000000", "command", command));
	const kb_output_format *format;
	kb_program_case *only;
	kb_spec spec;
	kb_plan plan;

	KB_PASS(kb_arena_check(arena, err));
	KB_PASS(kb_spec_read(&spec, written, &(kb_settings){0}, ".", false, arena, err));
	KB_PASS(kb_spec_plan(&plan, &spec, KB_DEVICE_CPU, arena, err));
	format = kb_output_format_named(plan.recipe.command.format);
	if (format->read_rows != NULL)
		return kb_output_read_rows(
		        &(kb_rows){.cases = out, .plan = &plan, .command = &plan.recipe.command, .listener = listener},
		        text, err);
	if (format->read_launch == NULL)
		return kb_output_read_cases(out, plan.recipe.command.format, text, (kb_output_place){".", ""}, err);
	KB_PASS(kb_program_add(&only, out, "lines", err));
	return format->read_launch(&only->samples, text, "it", kb_unit_ns(plan.recipe.command.unit), err);
}

kb_status kb_trial_read(const json_t *command, const char *path, const char *text, kb_listener listener, kb_error *err)
{
	kb_program_cases cases = {0};
	kb_arena arena = {0};
	kb_buf copy = {0};
	kb_status rc;

	kb_buf_puts(&copy, text);
	if ((rc = read_cases(&cases, command, &copy, listener, &arena, err)) == KB_OK)
		tell(&cases, path, listener);
	if (rc == KB_EINPUT)
		kb_notify(listener, KB_NOTICE_WARNING, "the spec cannot read %s: %s", path, err->message);
	kb_program_dispose(&cases);
	kb_arena_dispose(&arena);
	kb_buf_dispose(&copy);
	return rc == KB_EINPUT ? KB_OK : rc;
}
