/* From the timings of a claim's cases to its figure and outcome. */
#include "verify/claim.h"

#include "compare/cautions.h"
#include "compare/comparability.h"
#include "compare/compare.h"
#include "stats/estimate.h"
#include "verify/bundle.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
	const kb_stated_claim *claim;
	kb_log_sum all;   /* of the times of all runs */
	kb_log_sum *each; /* each case's own figure, in their order */
	size_t count;
	size_t fast, surely_fast, maybe_fast; /* by the value, and by each end of the interval */
	size_t surely_within, maybe_within;   /* the same with the margin */
	size_t missing;
	const kb_bundle *failed;
	kb_correctness weakest; /* of the implementation */
	kb_buf disturbance;
	bool other_hardware, other_protocol;
	bool shares_launches; /* a slow launch may then slow every case, so their errors do not average out */
} tally;

/* Of an attestation from its subject. */
static void note_departures(tally *self, const kb_bundle *run)
{
	KB_EACH (setting, run->result.changed)
		self->other_protocol |= !kb_text_equal(*setting, "launches");
	self->other_hardware |= run->on_other_hardware;
}

static void count_problem(tally *self, kb_log_sum own, bool is_doubtful)
{
	double p = self->claim->fast_p.value, threshold = kb_claim_threshold(self->claim);
	kb_estimate speedup = kb_log_sum_estimate(own, 1);

	if (is_doubtful)
		speedup.low = speedup.high = NAN;
	self->fast += speedup.value > p;
	self->surely_fast += speedup.low > p;
	self->maybe_fast += !(speedup.high <= p);
	self->surely_within += speedup.low > threshold;
	self->maybe_within += !(speedup.high <= threshold);
}

/* The logarithm of what the implementation's time is multiplied by, or for a rate divided into, to give the figure. */
static double log_factor(const kb_stated_claim *claim, const kb_bundle *run)
{
	kb_measure measure = claim->measure;

	if (kb_quantity_is_rate(measure.quantity))
		return log(kb_work_amount(&run->result.plan.workload, measure.quantity)) + log(1e9 / measure.size);
	return measure.quantity == KB_TIME ? -log(measure.size) : 0;
}

static kb_status add_case(tally *self, const kb_bundle *const runs[KB_ROLES], kb_error *err)
{
	const kb_bundle *own = runs[KB_IMPLEMENTATION], *baseline = runs[KB_BASELINE];
	size_t said = self->disturbance.len;
	bool is_doubtful = baseline != NULL &&
	                   !kb_devices_match(kb_result_device(&own->result), kb_result_device(&baseline->result));
	kb_log_sum *figure = &self->each[self->count++];

	if (kb_result_correctness(&own->result) > self->weakest)
		self->weakest = kb_result_correctness(&own->result);
	if (is_doubtful)
		kb_buf_puts(&self->disturbance, "the implementation and its baseline ran on different devices");
	figure->sum = log_factor(self->claim, own);
	for (kb_role role = KB_IMPLEMENTATION; role < KB_ROLES && runs[role] != NULL; role++) {
		int sign = role == KB_BASELINE || self->claim->measure.quantity == KB_TIME ? 1 : -1;
		kb_log_mean time;

		KB_PASS(kb_result_log_mean(&time, &runs[role]->result, err));
		kb_log_sum_add(figure, time, sign);
		kb_log_sum_add(&self->all, time, sign);
		is_doubtful |= kb_cautions_disturbance(&self->disturbance, &runs[role]->result, runs[role]->info.name);
		note_departures(self, runs[role]);
		self->shares_launches |= kb_recipe_traits(&runs[role]->result.plan.recipe).label.axes.count > 0;
	}
	if (said > 0)
		kb_buf_truncate(&self->disturbance, said);
	if (self->claim->fast_p.is_set)
		count_problem(self, *figure, is_doubtful);
	return KB_OK;
}

static kb_claim_outcome decide(double low, double high, double needed)
{
	return low >= needed * (1 - 1e-9) ? KB_CLAIM_HOLDS : high < needed ? KB_CLAIM_FAILS : KB_CLAIM_INCONCLUSIVE;
}

static void conclude_score(kb_claim_test *out, const tally *self)
{
	double problems = (double)self->claim->problems;

	out->estimate = (kb_estimate){(double)self->fast / problems, (double)self->surely_fast / problems,
	                              (double)self->maybe_fast / problems};
	out->outcome = decide((double)self->surely_within / problems, (double)self->maybe_within / problems,
	                      self->claim->at_least);
}

static void conclude_figure(kb_claim_test *out, const tally *self, const kb_bundle *const *runs)
{
	const kb_stated_claim *claim = self->claim;
	bool is_time = claim->measure.quantity == KB_TIME;
	double threshold = kb_claim_threshold(claim);
	size_t extreme;

	if (kb_claim_is_extreme(claim)) {
		out->estimate = kb_extreme_estimate(&extreme, self->each, self->count,
		                                    (claim->over == KB_OVER_BEST) != is_time);
		if (self->count > 1) {
			const kb_identity *found =
			        &runs[claim->cases.items[extreme].members[KB_IMPLEMENTATION]]->identity;

			out->extreme_case = kb_text_or(found->axes_text, found->workload);
		}
	} else if (kb_claim_is_absolute(claim) || self->shares_launches) {
		out->estimate = kb_linked_estimate(self->each, self->count);
	} else {
		out->estimate = kb_log_sum_estimate(self->all, claim->cases.count);
	}
	if (self->disturbance.len > 0)
		out->outcome = KB_CLAIM_INCONCLUSIVE;
	else if (is_time)
		out->outcome = decide(1 / out->estimate.high, 1 / out->estimate.low, 1 / threshold);
	else
		out->outcome = decide(out->estimate.low, out->estimate.high, threshold);
}

static const char *departure_of(const tally *self)
{
	if (self->other_hardware)
		return self->other_protocol ? "on other hardware, with another protocol" : "on other hardware";
	return self->other_protocol ? "with another protocol" : "";
}

static void conclude(kb_claim_test *out, const tally *self, const kb_bundle *const *runs)
{
	const kb_stated_claim *claim = self->claim;
	const char *departure = departure_of(self), *reason = "";
	/* A ratio is timed wholly here. A time or a rate says nothing of another device or way of timing. */
	bool is_elsewhere = kb_claim_is_absolute(claim) && departure[0] != '\0';

	*out = (kb_claim_test){.estimate = {NAN, NAN, NAN}, .outcome = KB_CLAIM_NOT_RERUN};
	if (!claim->fast_p.is_set && self->failed != NULL) {
		out->outcome = is_elsewhere ? KB_CLAIM_NOT_COMPARABLE : KB_CLAIM_FAILS;
		snprintf(out->remark, sizeof out->remark, "%s%s%s ended in %s", is_elsewhere ? departure : "",
		         is_elsewhere ? "; " : "", self->failed->info.name, self->failed->info.status);
		return;
	}
	if (self->missing > 0) {
		snprintf(out->remark, sizeof out->remark, "%zu of %zu cases still need a rerun%s", self->missing,
		         claim->cases.count,
		         kb_claim_is_absolute(claim) ? "" : " of the implementation or its baseline");
		return;
	}
	out->weak_output = self->weakest > KB_OUTPUT_PASSED ? kb_correctness_names[self->weakest] : NULL;
	if (claim->fast_p.is_set)
		conclude_score(out, self);
	else
		conclude_figure(out, self, runs);
	if (is_elsewhere)
		out->outcome = KB_CLAIM_NOT_COMPARABLE;
	if (out->outcome == KB_CLAIM_INCONCLUSIVE)
		reason = self->disturbance.len > 0        ? self->disturbance.data
		         : isnan(self->all.squared_error) ? "an interval needs at least three launches"
		                                          : "";
	snprintf(out->remark, sizeof out->remark, "%s%s%s", departure,
	         departure[0] != '\0' && reason[0] != '\0' ? "; " : "", reason);
}

static kb_status take_case(tally *self, kb_claim_case one, const kb_bundle *const *runs, kb_error *err)
{
	const kb_bundle *found[KB_ROLES] = {runs[one.members[KB_IMPLEMENTATION]]}, *failed = NULL;
	bool is_missing = found[KB_IMPLEMENTATION] == NULL;

	if (!kb_claim_is_absolute(self->claim))
		is_missing |= (found[KB_BASELINE] = runs[one.members[KB_BASELINE]]) == NULL;
	for (kb_role role = KB_IMPLEMENTATION; role < KB_ROLES; role++)
		if (found[role] != NULL && !kb_bundle_has_passed(found[role]))
			failed = self->failed = found[role];
	if (failed == NULL && !is_missing)
		return add_case(self, found, err);
	self->missing += failed == NULL;
	if (failed != NULL && kb_claim_is_absolute(self->claim))
		note_departures(self, failed);
	return KB_OK;
}

kb_status kb_claim_evaluate(kb_claim_test *out, const kb_stated_claim *claim, const kb_bundle *const *runs,
                            kb_error *err)
{
	tally self = {.claim = claim, .each = calloc(claim->cases.count + 1, sizeof *self.each)};
	kb_status rc;

	if (self.each == NULL)
		return kb_fail_memory(err);
	KB_EACH (one, claim->cases)
		KB_TRY(take_case(&self, *one, runs, err));
	KB_TRY(kb_buf_check(&self.disturbance, err));
	conclude(out, &self, runs);
done:
	kb_buf_dispose(&self.disturbance);
	free(self.each);
	return rc;
}
