#include "compare/compare.h"

#include "base/buf.h"
#include "base/error.h"
#include "base/format.h"
#include "base/text.h"
#include "compare/cautions.h"
#include "compare/code.h"
#include "compare/comparability.h"
#include "compare/machine.h"
#include "compare/peaks.h"
#include "model/protocol.h"
#include "model/record.h"
#include "stats/estimate.h"
#include "stats/statistics.h"
#include "verify/bundle.h"
#include "verify/changes.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

kb_status kb_comparison_start(kb_comparison **out, const kb_result *old_result, const json_t *new_device, kb_error *err)
{
	kb_comparison *self = *out = malloc(sizeof *self);

	if (self == NULL)
		return kb_fail_memory(err);
	*self = (kb_comparison){
	        .verdict = KB_VERDICT_INCONCLUSIVE,
	        .ratio = NAN,
	        .low = NAN,
	        .high = NAN,
	        .margin = kb_json_number(old_result->meta, "protocol.margin"),
	        .correctness = "unchecked",
	        .old_on_cpu = kb_result_on_cpu(old_result),
	        .new_on_cpu = kb_json_is(new_device, "kind", "cpu"),
	        .old_figures = kb_result_figures(old_result),
	        .new_figures = kb_record_figures(NULL),
	        .machine = {.bandwidth = NAN, .arithmetic = NAN, .latency = NAN},
	        .output_note = "",
	        .old_outruns_memory_bus = kb_peaks_bus_is_outrun(NULL, old_result),
	};
	kb_escape(self->old_device, sizeof self->old_device, kb_json_text(kb_result_device(old_result), "name"));
	kb_escape(self->new_device, sizeof self->new_device, kb_json_text(new_device, "name"));
	return KB_OK;
}

static void free_lines(char **lines)
{
	for (char **line = lines; line != NULL && *line != NULL; line++)
		free(*line);
	free(lines);
}

void kb_comparison_free(kb_comparison *comparison)
{
	if (comparison == NULL)
		return;
	free(comparison->differences);
	free_lines(comparison->old_cautions);
	free_lines(comparison->new_cautions);
	free(comparison);
}

static kb_status list_cautions(char ***out, const kb_result *result, kb_error *err)
{
	kb_list lines = {0};
	kb_status rc = kb_cautions_list(&lines, result, err);

	*out = lines.items;
	return rc;
}

static kb_timing side_of(const kb_result *result, const double *values, const char *statistic)
{
	kb_figures figures = kb_result_figures(result);

	return (kb_timing){
	        .values = values,
	        .launches = figures.launches,
	        .resolution = fmax(kb_json_number(result->meta, "protocol.resolutionNs"), 1),
	        .summary = kb_record_statistic_ns(result->record, statistic),
	        .summary_is_mean = kb_text_equal(statistic, "mean"),
	        .std = figures.std_ns,
	        .count = (double)figures.samples,
	        .half_unit = kb_result_is_measured(result) ? 0.5 : kb_json_number(result->meta, "halfUnitNs"),
	};
}

/* The caller frees `*values` either way. */
static kb_status own_side(kb_timing *out, double **values, const kb_result *result, kb_error *err)
{
	const char *primary = kb_record_primary(result->record);

	KB_PASS(kb_launch_values(values, &result->samples, kb_text_equal(primary, "mean"), err));
	*out = side_of(result, *values, primary);
	return KB_OK;
}

kb_status kb_result_log_mean(kb_log_mean *out, const kb_result *result, kb_error *err)
{
	double *values = NULL;
	kb_timing side;
	kb_status rc = own_side(&side, &values, result, err);

	if (rc == KB_OK)
		*out = kb_timing_log_mean(&side);
	free(values);
	return rc;
}

kb_status kb_result_estimate(kb_estimate *out, const kb_result *result, kb_error *err)
{
	double *values = NULL;
	kb_timing side;
	kb_status rc = own_side(&side, &values, result, err);

	if (rc == KB_OK)
		*out = kb_timing_estimate(&side);
	free(values);
	return rc;
}

double kb_result_least_margin(size_t *launches, const kb_result *result)
{
	kb_timing side = side_of(result, NULL, kb_record_primary(result->record));

	*launches = kb_result_has_protocol(result) ? (size_t)kb_json_number(result->meta, "protocol.launches")
	                                           : KB_DEFAULT_LAUNCHES;
	return kb_verdict_least_margin(&side, *launches);
}

kb_status kb_result_warn_if_noisy(const kb_result *result, const kb_options *options, kb_error *err)
{
	enum { LAUNCHES_MOST = 100 };
	double margin = kb_json_number(result->meta, "protocol.margin"), needed, *values = NULL;
	char by_launches[64] = "", by_margin[64] = "";
	size_t launches;
	kb_timing side;

	if (result->samples.launches < KB_VERDICT_LAUNCHES_MIN) {
		kb_notify(options, KB_NOTICE_WARNING,
		          "with fewer than three launches every rerun will be inconclusive");
		return KB_OK;
	}
	KB_PASS(own_side(&side, &values, result, err));
	if ((needed = kb_verdict_margin_needed(&side)) > margin) {
		if ((launches = kb_verdict_launches_needed(&side, margin, LAUNCHES_MOST)) != 0)
			snprintf(by_launches, sizeof by_launches, ", or --launches %zu", launches);
		if (needed <= KB_MARGIN_MAX)
			kb_format(by_margin, sizeof by_margin, ", or --margin %g", ceil(needed * 100) / 100);
		kb_notify(options, KB_NOTICE_WARNING,
		          "%s: too noisy to be reproduced reliably within %g%%; try a quieter machine%s%s",
		          kb_json_text(result->meta, "name"), 100 * margin, by_launches, by_margin);
	}
	free(values);
	return KB_OK;
}

static kb_status judge(kb_comparison *out, const kb_result *old_result, const kb_result *new_result, kb_error *err)
{
	const char *primary = kb_record_primary(old_result->record);
	bool by_mean = kb_text_equal(primary, "mean");
	double *old_values = NULL, *new_values = NULL;
	kb_timing old_timing, new_timing;
	kb_buf disturbance = {0};
	kb_judgement judgement;
	kb_status rc;

	KB_TRY(kb_launch_values(&old_values, &old_result->samples, by_mean, err));
	KB_TRY(kb_launch_values(&new_values, &new_result->samples, by_mean, err));
	old_timing = side_of(old_result, old_values, primary);
	new_timing = side_of(new_result, new_values, primary);
	judgement = kb_verdict_judge(&old_timing, &new_timing, out->margin);
	out->verdict = judgement.verdict;
	out->ratio = judgement.ratio;
	out->low = judgement.low;
	out->high = judgement.high;
	kb_escape(out->reason, sizeof out->reason, judgement.reason);
	kb_cautions_disturbance(&disturbance, old_result, "the old run");
	kb_cautions_disturbance(&disturbance, new_result, "the new run");
	KB_TRY(kb_buf_check(&disturbance, err));
	if (disturbance.len > 0) {
		out->verdict = KB_VERDICT_INCONCLUSIVE;
		kb_escape(out->reason, sizeof out->reason, disturbance.data);
	}
done:
	kb_buf_dispose(&disturbance);
	free(old_values);
	free(new_values);
	return rc;
}

static void explain_failure(kb_comparison *out, const char *side, const kb_result *result)
{
	const char *failure = kb_json_text(result->meta, "failure");
	char text[sizeof out->reason];

	snprintf(text, sizeof text, "the %s run failed: %s", side,
	         failure[0] != '\0' ? failure : kb_result_status(result));
	kb_escape(out->reason, sizeof out->reason, text);
}

static void compare_builds(kb_comparison *out, const json_t *old_meta, const json_t *new_meta)
{
	kb_buf difference = {0};

	if (json_array_size(json_object_get(old_meta, "code")) == 0 ||
	    json_array_size(json_object_get(new_meta, "code")) == 0)
		return;
	kb_code_compare(&difference, old_meta, new_meta);
	out->build = difference.len > 0 || difference.failed ? KB_BUILD_DIFFERENT : KB_BUILD_IDENTICAL;
	kb_escape(out->build_difference, sizeof out->build_difference, kb_buf_text(&difference));
	kb_buf_dispose(&difference);
}

kb_status kb_results_compare(kb_comparison **out, const kb_result *old_result, const kb_result *new_result,
                             kb_error *err)
{
	kb_comparison *self;

	KB_PASS(kb_comparison_start(out, old_result, kb_result_device(new_result), err));
	self = *out;
	self->new_figures = kb_result_figures(new_result);
	kb_escape(self->correctness, sizeof self->correctness, kb_result_correctness(new_result));
	if (!kb_result_is_measured(old_result) && kb_text_equal(self->correctness, "unchecked") &&
	    kb_text_equal(kb_result_status(new_result), "passed"))
		self->output_note = KB_NO_STORED_OUTPUT;
	self->new_outruns_memory_bus = kb_peaks_bus_is_outrun(NULL, new_result);
	KB_PASS(list_cautions(&self->old_cautions, old_result, err));
	KB_PASS(list_cautions(&self->new_cautions, new_result, err));
	compare_builds(self, old_result->meta, new_result->meta);
	KB_PASS(kb_differences_of_runs(self, old_result, new_result, err));
	if (!kb_text_equal(kb_result_status(new_result), "passed")) {
		self->verdict = KB_VERDICT_NONE;
		explain_failure(self, "new", new_result);
	} else if (self->verdict != KB_VERDICT_NOT_COMPARABLE) {
		if (kb_text_equal(kb_result_status(old_result), "passed"))
			KB_PASS(judge(self, old_result, new_result, err));
		else
			explain_failure(self, "old", old_result);
	}
	return kb_machine_compare(self, old_result, new_result, KB_TOLD_IN_RERUN, err);
}

kb_status kb_compare(kb_comparison **out, const kb_bundle *old_bundle, const kb_bundle *new_bundle, kb_error *err)
{
	kb_status rc;

	*out = NULL;
	KB_PASS(kb_bundle_check_single(old_bundle, err));
	KB_PASS(kb_bundle_check_single(new_bundle, err));
	rc = kb_results_compare(out, &old_bundle->result, &new_bundle->result, err);
	if (rc == KB_OK)
		rc = kb_machine_compare(*out, &old_bundle->result, &new_bundle->result, KB_TOLD_IN_COMPARE, err);
	if (rc == KB_OK)
		rc = kb_changes_list(*out, old_bundle, new_bundle, err);
	if (rc != KB_OK) {
		kb_comparison_free(*out);
		*out = NULL;
	}
	return rc;
}
