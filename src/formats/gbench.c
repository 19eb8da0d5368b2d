/* Google Benchmark's JSON. Each repetition's real time is a sample, and aggregates are passed over. */
#include "base/index.h"
#include "base/text.h"
#include "formats/output.h"
#include "model/record.h"

#define MEAN "_mean"

static const char *name_at(const json_t *rows, size_t index)
{
	return kb_json_text(json_array_get(rows, index), "name");
}

/* What a row's name has after `stem` and an underscore, or "". */
static const char *ending_at(const json_t *rows, size_t index, const char *stem)
{
	const char *name = name_at(rows, index);

	return kb_text_starts(name, stem) && name[strlen(stem)] == '_' ? name + strlen(stem) + 1 : "";
}

/*
 * Before version 1.5 only the name marks an aggregate. The mean comes first, after the repetitions unless those are
 * left out, and no aggregate is repeated. But a benchmark may be called BM_mean, and be followed by BM_stddev.
 */
static bool starts_old_aggregates(const json_t *rows, size_t index, const char *stem)
{
	size_t deviation = index + 1 + kb_text_equal(ending_at(rows, index + 1, stem), "median");
	double iterations = kb_json_number(json_array_get(rows, deviation), "iterations");

	if (kb_text_equal(name_at(rows, index), name_at(rows, index + 1)))
		return false;
	if (index >= 2 && kb_text_equal(name_at(rows, index - 1), stem) &&
	    kb_text_equal(name_at(rows, index - 2), stem))
		return true;
	return kb_text_equal(ending_at(rows, deviation, stem), "stddev") &&
	       (iterations == 0 || iterations == kb_json_number(json_array_get(rows, index), "iterations"));
}

/* The benchmark of which a row is an aggregate in such a file, or NULL. `last` is that of the row before. */
static const char *old_aggregate_of(const json_t *rows, size_t index, const char *last, kb_arena *arena)
{
	const json_t *row = json_array_get(rows, index);
	const char *name = name_at(rows, index), *stem;

	if (json_object_get(row, "run_name") != NULL || kb_json_is(row, "run_type", "iteration"))
		return NULL;
	if (kb_text_ends(name, MEAN)) {
		stem = kb_arena_printf(arena, "%.*s", (int)(strlen(name) - strlen(MEAN)), name);
		return starts_old_aggregates(rows, index, stem) ? stem : NULL;
	}
	if (last == NULL || ending_at(rows, index, last)[0] == '\0' || kb_text_equal(name, name_at(rows, index + 1)))
		return NULL;
	return last;
}

/* A fit of complexity belongs to a whole family, and is no case. */
static bool is_fit(const json_t *row)
{
	return json_object_get(row, "real_time") == NULL &&
	       (json_object_get(row, "big_o") != NULL || json_object_get(row, "rms") != NULL);
}

/* Two benchmarks may have one name, so the indices tell which rows belong together. */
static kb_status find_case(kb_program_case **out, kb_program_cases *cases, kb_index *known, const json_t *row,
                           const char *name, kb_error *err)
{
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
	/* The first version has no unit but the nanosecond. */
	bool has_unit = json_object_get(row, "time_unit") != NULL || json_object_get(row, "run_name") != NULL;
	double ns = kb_json_number(row, "real_time") * (has_unit ? kb_unit_ns(kb_json_text(row, "time_unit")) : 1);

	if (json_is_true(json_object_get(row, "error_occurred")))
		found->error = kb_arena_copy(arena, kb_json_text(row, "error_message"));
	else if (json_is_true(json_object_get(row, "skipped")))
		found->skipped = kb_arena_copy(arena, kb_json_text(row, "skip_message"));
	else if (json_is_null(json_object_get(row, "real_time")))
		found->error = "its time is not a finite number";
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
	const json_t *rows = json_object_get(document, "benchmarks");
	const char *aggregated = NULL;
	kb_program_case *found;
	kb_index known = {0};
	kb_status rc = KB_OK;
	json_t *row;
	size_t i;

	(void)place;
	json_array_foreach (rows, i, row) {
		if (is_fit(row) || kb_json_is(row, "aggregate_name", "BigO") ||
		    kb_json_is(row, "aggregate_name", "RMS"))
			continue;
		aggregated = old_aggregate_of(rows, i, aggregated, &out->arena);
		KB_TRY(find_case(&found, out, &known, row,
		                 kb_text_or(aggregated, kb_json_text_or(row, "run_name", "name")), err));
		if (aggregated == NULL && !kb_json_is(row, "run_type", "aggregate"))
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
/* pytest-benchmark has such a list too. */
static bool recognises(const json_t *document)
{
	return json_is_array(json_object_get(document, "benchmarks")) &&
	       json_object_get(document, "machine_info") == NULL;
}

const kb_output_format kb_gbench_format = {
        .recognises = recognises, .read_cases = read_cases, .option = "--benchmark_format=json"};
