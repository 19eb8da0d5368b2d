#include "compare/compare.h"

#include "compare/cautions.h"
#include "compare/code.h"
#include "compare/comparability.h"
#include "compare/differences.h"
#include "compare/machine.h"
#include "compare/peaks.h"
#include "stats/estimate.h"
#include "stats/statistics.h"

#include <stdio.h>
#include <stdlib.h>

static kb_timing timing_of(const kb_result *result, const double *values, const char *statistic)
{
	kb_figures figures = kb_result_figures(result);

	return (kb_timing){
	        .values = values,
	        .launches = figures.launches,
	        .resolution = fmax((double)result->plan.protocol.resolution_ns, 1),
	        .summary = kb_record_statistic_ns(&result->record, statistic),
	        .summary_is_mean = kb_text_equal(statistic, "mean"),
	        .std = figures.std_ns,
	        .count = (double)figures.samples,
	        .half_unit = result->origin == KB_MEASURED ? 0.5 : result->half_unit_ns,
	};
}

static kb_status time_by(double *out, const kb_result *result, const char *statistic, kb_error *err)
{
	double *values = NULL;
	kb_status rc = kb_launch_values(&values, &result->samples, kb_text_equal(statistic, "mean"), err);
	kb_timing timing = timing_of(result, values, statistic);

	*out = rc == KB_OK ? kb_timing_estimate(&timing).value : NAN;
	free(values);
	return rc;
}

static kb_status list_cautions(char ***out, const kb_result *result, kb_error *err)
{
	kb_list lines = {0};
	kb_status rc = kb_cautions_list(&lines, result, err);

	*out = lines.items;
	return rc;
}

kb_status kb_comparison_start(kb_comparison **out, const kb_result *old_result, const kb_device *new_device,
                              kb_error *err)
{
	kb_comparison *self = *out = malloc(sizeof *self);

	if (self == NULL)
		return kb_fail_memory(err);
	*self = (kb_comparison){
	        .verdict = KB_VERDICT_INCONCLUSIVE,
	        .ratio = NAN,
	        .low = NAN,
	        .high = NAN,
	        .margin = old_result->plan.protocol.margin,
	        .correctness = "unchecked",
	        .old_on_cpu = kb_result_on_cpu(old_result),
	        .new_on_cpu = kb_device_is_cpu(new_device),
	        .old_figures = kb_result_figures(old_result),
	        .new_figures = KB_NO_FIGURES,
	        .machine = {.bandwidth = NAN, .arithmetic = NAN, .latency = NAN},
	        .output_note = "",
	        .new_time_ns = NAN,
	        .old_outruns_memory_bus = kb_peaks_bus_is_outrun(NULL, old_result),
	};
	KB_PASS(time_by(&self->old_time_ns, old_result, old_result->record.primary, err));
	kb_escape(self->old_device, sizeof self->old_device, kb_result_device(old_result)->name);
	kb_escape(self->new_device, sizeof self->new_device, new_device->name);
	return list_cautions(&self->old_cautions, old_result, err);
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

/* The caller frees `*values` either way. */
static kb_status own_timing(kb_timing *out, double **values, const kb_result *result, kb_error *err)
{
	const char *primary = result->record.primary;

	KB_PASS(kb_launch_values(values, &result->samples, kb_text_equal(primary, "mean"), err));
	*out = timing_of(result, *values, primary);
	return KB_OK;
}

kb_status kb_result_log_mean(kb_log_mean *out, const kb_result *result, kb_error *err)
{
	double *values = NULL;
	kb_timing timing;
	kb_status rc = own_timing(&timing, &values, result, err);

	if (rc == KB_OK)
		*out = kb_timing_log_mean(&timing);
	free(values);
	return rc;
}

kb_status kb_result_estimate(kb_estimate *out, const kb_result *result, kb_error *err)
{
	double *values = NULL;
	kb_timing timing;
	kb_status rc = own_timing(&timing, &values, result, err);

	if (rc == KB_OK)
		*out = kb_timing_estimate(&timing);
	free(values);
	return rc;
}

double kb_result_least_margin(size_t *launches, const kb_result *result)
{
	kb_timing timing = timing_of(result, NULL, result->record.primary);

	*launches = result->plan.protocol.method > 0 ? (size_t)result->plan.protocol.launches : KB_DEFAULT_LAUNCHES;
	return kb_verdict_least_margin(&timing, *launches);
}

kb_status kb_result_warn_if_noisy(const kb_result *result, kb_listener listener, kb_error *err)
{
	enum { LAUNCHES_MOST = 100 };
	double margin = result->plan.protocol.margin, needed, *values = NULL;
	char by_launches[64] = "", by_margin[64] = "";
	size_t launches;
	kb_timing timing;

	if (result->samples.launches < KB_VERDICT_LAUNCHES_MIN)
		return KB_OK;
	KB_PASS(own_timing(&timing, &values, result, err));
	if ((needed = kb_verdict_margin_needed(&timing)) > margin) {
		if ((launches = kb_verdict_launches_needed(&timing, margin, LAUNCHES_MOST)) != 0)
			snprintf(by_launches, sizeof by_launches, ", or --launches %zu", launches);
		if (needed <= KB_MARGIN_MAX)
			kb_format(by_margin, sizeof by_margin, ", or --margin %g", ceil(needed * 100) / 100);
		kb_notify(listener, KB_NOTICE_WARNING,
		          "%s: too noisy to be reproduced reliably within %g%%; try a quieter machine%s%s",
		          result->plan.name, 100 * margin, by_launches, by_margin);
	}
	free(values);
	return KB_OK;
}

static kb_status judge(kb_comparison *out, const kb_result *old_result, const kb_result *new_result, kb_error *err)
{
	const char *primary = old_result->record.primary;
	bool by_mean = kb_text_equal(primary, "mean");
	double *old_values = NULL, *new_values = NULL;
	kb_timing old_timing, new_timing;
	kb_buf disturbance = {0};
	kb_judgement judgement;
	kb_status rc;

	KB_TRY(kb_launch_values(&old_values, &old_result->samples, by_mean, err));
	KB_TRY(kb_launch_values(&new_values, &new_result->samples, by_mean, err));
	old_timing = timing_of(old_result, old_values, primary);
	new_timing = timing_of(new_result, new_values, primary);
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

static void explain_failure(kb_comparison *out, const char *which, const kb_result *result)
{
	char text[sizeof out->reason];

	snprintf(text, sizeof text, "the %s run failed: %s", which, kb_text_or(result->failure, result->record.status));
	kb_escape(out->reason, sizeof out->reason, text);
}

static void compare_builds(kb_comparison *out, const kb_listed_files *before, const kb_listed_files *after)
{
	kb_buf difference = {0};

	if (before->count == 0 || after->count == 0)
		return;
	kb_code_compare(&difference, before, after);
	out->build = difference.len > 0 || difference.failed ? KB_BUILD_DIFFERENT : KB_BUILD_IDENTICAL;
	kb_escape(out->build_difference, sizeof out->build_difference, kb_buf_text(&difference));
	kb_buf_dispose(&difference);
}

static void compare_cubins(kb_comparison *out, const kb_listed_files *before, const kb_listed_files *after)
{
	kb_buf words = {0};

	kb_cubins_compare(&words, before, after);
	kb_escape(out->triton, sizeof out->triton, words.failed ? "" : kb_buf_text(&words));
	kb_buf_dispose(&words);
}

kb_status kb_results_compare(kb_comparison **out, const kb_result *old_result, const kb_result *new_result,
                             kb_error *err)
{
	kb_comparison *self;

	KB_PASS(kb_comparison_start(out, old_result, kb_result_device(new_result), err));
	self = *out;
	self->new_figures = kb_result_figures(new_result);
	KB_PASS(time_by(&self->new_time_ns, new_result,
	                kb_text_or(old_result->record.primary, new_result->record.primary), err));
	kb_escape(self->correctness, sizeof self->correctness, kb_correctness_names[kb_result_correctness(new_result)]);
	if (old_result->origin == KB_IMPORTED && kb_result_correctness(new_result) == KB_OUTPUT_UNCHECKED &&
	    kb_result_has_status(new_result, KB_RUN_PASSED))
		self->output_note = KB_NO_STORED_OUTPUT;
	if (kb_result_is_self_checked(new_result))
		self->output_note = "as checked by the author's own program";
	self->new_outruns_memory_bus = kb_peaks_bus_is_outrun(NULL, new_result);
	KB_PASS(list_cautions(&self->new_cautions, new_result, err));
	compare_builds(self, &old_result->code, &new_result->code);
	compare_cubins(self, &old_result->triton, &new_result->triton);
	if (old_result->plan.workload.pass != KB_TIMED_UNSET &&
	    old_result->plan.workload.pass == new_result->plan.workload.pass)
		self->pass = kb_pass_words(old_result->plan.workload.pass);
	KB_PASS(kb_differences_of_runs(self, old_result, new_result, err));
	KB_PASS(kb_differences_of_environments(self, old_result, new_result, err));
	if (!kb_result_has_status(new_result, KB_RUN_PASSED)) {
		self->verdict = KB_VERDICT_NONE;
		explain_failure(self, "new", new_result);
		KB_PASS(kb_differences_of_machines(self, old_result, new_result, err));
	} else if (self->verdict != KB_VERDICT_NOT_COMPARABLE) {
		if (kb_result_has_status(old_result, KB_RUN_PASSED))
			KB_PASS(judge(self, old_result, new_result, err));
		else
			explain_failure(self, "old", old_result);
	}
	return kb_machine_compare(self, old_result, new_result, KB_TOLD_IN_RERUN, err);
}
