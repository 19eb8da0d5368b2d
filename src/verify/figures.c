#include "verify/figures.h"

#include "compare/compare.h"
#include "verify/bundle.h"

double kb_run_figure(const kb_bundle *run, kb_quantity quantity)
{
	if (kb_quantity_is_rate(quantity))
		return quantity == KB_FLOPS ? run->info.flops_per_second : run->info.bytes_per_second;
	return kb_bundle_has_passed(run) ? run->info.time_ns : NAN;
}

static double rate_of(const kb_bundle *run, kb_quantity rate)
{
	double per_second = kb_work_amount(&run->result.plan.workload, rate) / kb_run_figure(run, KB_TIME) * 1e9;

	return isfinite(per_second) && per_second > 0 ? per_second : NAN;
}

static void derive_rates(kb_bundle *run)
{
	kb_buf words = {0};

	run->info.flops_per_second = rate_of(run, KB_FLOPS);
	run->info.bytes_per_second = rate_of(run, KB_BYTES);
	for (kb_quantity rate = KB_FLOPS; rate <= KB_BYTES; rate++) {
		if (isnan(kb_run_figure(run, rate)))
			continue;
		kb_buf_puts(&words, words.len > 0 ? ", " : "");
		kb_quantity_put(&words, rate, kb_run_figure(run, rate));
	}
	run->info.rates = kb_text_or(kb_arena_take(&run->result.arena, &words), "");
}

static void derive_noise(kb_bundle *run, double margin_needed)
{
	kb_result *result = &run->result;
	double margin = result->plan.protocol.margin;

	run->info.is_too_noisy = kb_bundle_has_passed(run) && margin_needed > margin;
	run->info.evidence_caution = "";
	if (run->info.is_too_noisy)
		run->info.evidence_caution =
		        kb_arena_printf(&result->arena, "too noisy for its margin of %g%%", 100 * margin);
	/* Or else two launches would hide any noise. */
	else if (result->origin == KB_MEASURED && kb_bundle_has_passed(run) &&
	         result->samples.launches < KB_VERDICT_LAUNCHES_MIN)
		run->info.evidence_caution = "too few launches to tell its noise";
}

kb_status kb_run_derive_figures(kb_bundle *run, kb_error *err)
{
	const kb_result *result = &run->result;
	kb_estimate summary;
	kb_log_mean logs;
	size_t launches;

	/* Sorting the samples is the cost here, so the time and the noise come from one pass. */
	if (result->samples.launches > 0) {
		KB_PASS(kb_result_log_mean(&logs, result, err));
		run->info.time_ns = isfinite(logs.mean) ? exp(logs.mean) : NAN;
		derive_noise(run, kb_log_mean_margin_needed(logs));
	} else {
		KB_PASS(kb_result_estimate(&summary, result, err));
		run->info.time_ns = summary.value;
		derive_noise(run, kb_result_least_margin(&launches, result));
	}
	derive_rates(run);
	return kb_arena_check(&result->arena, err);
}
