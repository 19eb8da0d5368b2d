/* Google Benchmark's JSON. Each repetition's real time is a sample, and aggregates are passed over. */
#include "base/error.h"
#include "base/json.h"
#include "formats/program.h"
#include "model/record.h"
#include "model/samples.h"

#include <math.h>

/* Two benchmarks may have one name, so the indices tell which rows belong together. */
static kb_status find_case(kb_program_case **out, kb_program_cases *cases, json_t *known, const json_t *row,
                           kb_error *err)
{
	const char *name = kb_json_text_or(row, "run_name", "name");
	json_t *key = json_sprintf("%g %g %s", kb_json_number(row, "family_index"),
	                           kb_json_number(row, "per_family_instance_index"), name);
	const json_t *index = json_object_get(known, json_string_value(key));
	kb_status rc = KB_OK;

	if (index != NULL && (size_t)json_integer_value(index) < cases->count) {
		*out = &cases->cases[json_integer_value(index)];
		goto done;
	}
	KB_TRY(kb_json_set(known, json_string_value(key), json_integer((json_int_t)cases->count), err));
	rc = kb_program_add(out, cases, name, err);
done:
	json_decref(key);
	return rc;
}

static kb_status read_row(kb_program_case *found, const json_t *row, kb_error *err)
{
	double ns = kb_json_number(row, "real_time") * kb_unit_ns(kb_json_text(row, "time_unit"));

	if (json_is_true(json_object_get(row, "error_occurred")))
		return kb_json_set(found->facts, "error", json_string(kb_json_text(row, "error_message")), err);
	if (json_is_true(json_object_get(row, "skipped")))
		return kb_json_set(found->facts, "skipped", json_string(kb_json_text(row, "skip_message")), err);
	if (isnan(ns))
		return kb_fail(err, KB_EINPUT,
		               "%s: expected a number as \"real_time\", and ns, us, ms or s as \"time_unit\"",
		               kb_json_text(row, "name"));
	return kb_program_add_sample(found, ns, err);
}

kb_status kb_gbench_read(kb_program_cases *out, const json_t *document, kb_error *err)
{
	const json_t *rows = json_object_get(document, "benchmarks");
	json_t *known = json_object(), *row;
	kb_program_case *found;
	kb_status rc = KB_OK;
	size_t i;

	json_array_foreach (rows, i, row) {
		/* A fit of complexity belongs to a whole family, and is no case. */
		if (kb_json_is(row, "aggregate_name", "BigO") || kb_json_is(row, "aggregate_name", "RMS"))
			continue;
		KB_TRY(find_case(&found, out, known, row, err));
		if (!kb_json_is(row, "run_type", "aggregate"))
			KB_TRY(read_row(found, row, err));
	}
	for (i = 0; i < out->count; i++) {
		found = &out->cases[i];
		if (json_object_get(found->facts, "error") != NULL || json_object_get(found->facts, "skipped") != NULL)
			kb_samples_dispose(&found->samples);
		else if (kb_samples_end_launch(&found->samples, err) != KB_OK)
			KB_TRY(kb_fail(
			        err, KB_EINPUT,
			        "%s: has only aggregates; turn off report_aggregates_only and display_aggregates_only",
			        kb_json_text(found->facts, "name")));
	}
done:
	json_decref(known);
	return rc;
}
