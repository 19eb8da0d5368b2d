/* Google Benchmark's JSON. Each repetition's real time is a sample, and aggregates are passed over. */
#include "base/index.h"
#include "formats/output.h"
#include "model/record.h"

/* Two benchmarks may have one name, so the indices tell which rows belong together. */
static kb_status find_case(kb_program_case **out, kb_program_cases *cases, kb_index *known, const json_t *row,
                           kb_error *err)
{
	const char *name = kb_json_text_or(row, "run_name", "name");
	const char *key = kb_arena_printf(&cases->arena, "%g %g %s", kb_json_number(row, "family_index"),
	                                  kb_json_number(row, "per_family_instance_index"), name);

	if (kb_index_has(known, key) && kb_index_get(known, key) < cases->list.count) {
		*out = &cases->list.items[kb_index_get(known, key)];
		return KB_OK;
	}
	KB_PASS(kb_index_set(known, key, cases->list.count, err));
	return kb_program_add(out, cases, name, err);
}

static kb_status read_row(kb_program_case *found, const json_t *row, kb_arena *arena, kb_error *err)
{
	double ns = kb_json_number(row, "real_time") * kb_unit_ns(kb_json_text(row, "time_unit"));

	if (json_is_true(json_object_get(row, "error_occurred")))
		found->error = kb_arena_copy(arena, kb_json_text(row, "error_message"));
	else if (json_is_true(json_object_get(row, "skipped")))
		found->skipped = kb_arena_copy(arena, kb_json_text(row, "skip_message"));
	else if (isnan(ns))
		return kb_fail(err, KB_EINPUT,
		               "%s: expected a number as \"real_time\", and ns, us, ms or s as \"time_unit\"",
		               kb_json_text(row, "name"));
	else
		return kb_program_add_sample(found, ns, err);
	return KB_OK;
}

static kb_status read_cases(kb_program_cases *out, const json_t *document, kb_output_place place, kb_error *err)
{
	kb_program_case *found;
	kb_index known = {0};
	kb_status rc = KB_OK;
	json_t *row;
	size_t i;

	(void)place;
	json_array_foreach (json_object_get(document, "benchmarks"), i, row) {
		/* A fit of complexity belongs to a whole family, and is no case. */
		if (kb_json_is(row, "aggregate_name", "BigO") || kb_json_is(row, "aggregate_name", "RMS"))
			continue;
		KB_TRY(find_case(&found, out, &known, row, err));
		if (!kb_json_is(row, "run_type", "aggregate"))
			KB_TRY(read_row(found, row, &out->arena, err));
	}
	KB_EACH (one, out->list)
		if (one->error != NULL || one->skipped != NULL)
			kb_samples_dispose(&one->samples);
		else if (kb_samples_end_launch(&one->samples, err) != KB_OK)
			KB_TRY(kb_fail(err, KB_EINPUT,
			               "%s: has only aggregates; turn off report_aggregates_only and "
			               "display_aggregates_only",
			               one->name));
done:
	kb_index_dispose(&known);
	return rc;
}

/* nvbench has such a list too, and comes earlier in the table. */
static bool recognises(const json_t *document)
{
	return json_is_array(json_object_get(document, "benchmarks"));
}

const kb_output_format kb_gbench_format = {
        .recognises = recognises, .read_cases = read_cases, .option = "--benchmark_format=json"};
