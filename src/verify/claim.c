/* From the timings of a claim's pairs to its figure and outcome. */
#include "verify/claim.h"

#include "compare/cautions.h"
#include "compare/comparability.h"
#include "compare/compare.h"
#include "stats/estimate.h"
#include "verify/bundle.h"

#include <stdio.h>

typedef struct {
	double p, margin;
	kb_log_sum all;
	size_t fast, surely_fast, maybe_fast; /* by the value, and by each end of the interval */
	size_t surely_within, maybe_within;   /* the same with the margin */
	size_t missing;
	const kb_bundle *failed;
	kb_correctness weakest; /* of the implementation */
	kb_buf disturbance;
	bool other_hardware, other_protocol;
} tally;

/* Of an attestation from its subject. */
static void note_departures(tally *self, const kb_bundle *run)
{
	KB_EACH (setting, run->result.changed)
		self->other_protocol |= !kb_text_equal(*setting, "launches");
	self->other_hardware |= run->on_other_hardware;
}

static kb_status add_pair(tally *self, const kb_bundle *const pair[KB_ROLES], kb_error *err)
{
	size_t said = self->disturbance.len;
	bool is_doubtful = !kb_devices_match(kb_result_device(&pair[0]->result), kb_result_device(&pair[1]->result));
	kb_log_sum own = {0};
	kb_estimate speedup;

	if (kb_result_correctness(&pair[KB_IMPLEMENTATION]->result) > self->weakest)
		self->weakest = kb_result_correctness(&pair[KB_IMPLEMENTATION]->result);
	if (is_doubtful)
		kb_buf_puts(&self->disturbance, "the implementation and its baseline ran on different devices");
	for (kb_role role = KB_IMPLEMENTATION; role < KB_ROLES; role++) {
		kb_log_mean time;

		KB_PASS(kb_result_log_mean(&time, &pair[role]->result, err));
		kb_log_sum_add(&own, time, role == KB_IMPLEMENTATION ? -1 : 1);
		kb_log_sum_add(&self->all, time, role == KB_IMPLEMENTATION ? -1 : 1);
		is_doubtful |= kb_cautions_disturbance(&self->disturbance, &pair[role]->result, pair[role]->info.name);
		note_departures(self, pair[role]);
	}
	if (said > 0)
		kb_buf_truncate(&self->disturbance, said);
	speedup = kb_log_sum_estimate(own, 1);
	if (is_doubtful)
		speedup.low = speedup.high = NAN;
	self->fast += speedup.value > self->p;
	self->surely_fast += speedup.low > self->p;
	self->maybe_fast += !(speedup.high <= self->p);
	self->surely_within += speedup.low > self->p / (1 + self->margin);
	self->maybe_within += !(speedup.high <= self->p / (1 + self->margin));
	return KB_OK;
}

static kb_claim_outcome decide(double low, double high, double needed)
{
	return low >= needed * (1 - 1e-9) ? KB_CLAIM_HOLDS : high < needed ? KB_CLAIM_FAILS : KB_CLAIM_INCONCLUSIVE;
}

static void conclude_score(kb_claim_test *out, const tally *self, const kb_stated_claim *claim)
{
	double problems = (double)claim->problems;

	out->estimate = (kb_estimate){(double)self->fast / problems, (double)self->surely_fast / problems,
	                              (double)self->maybe_fast / problems};
	out->outcome =
	        decide((double)self->surely_within / problems, (double)self->maybe_within / problems, claim->at_least);
}

static void conclude_speedup(kb_claim_test *out, const tally *self, const kb_stated_claim *claim)
{
	out->estimate = kb_log_sum_estimate(self->all, claim->cases.count);
	out->outcome = self->disturbance.len > 0
	                       ? KB_CLAIM_INCONCLUSIVE
	                       : decide(out->estimate.low, out->estimate.high, claim->at_least / (1 + self->margin));
}

static void conclude(kb_claim_test *out, const tally *self, const kb_stated_claim *claim)
{
	const char *departure = self->other_hardware && self->other_protocol
	                                ? "on other hardware, with another protocol"
	                        : self->other_hardware ? "on other hardware"
	                        : self->other_protocol ? "with another protocol"
	                                               : "";
	const char *reason = "";

	*out = (kb_claim_test){.estimate = {NAN, NAN, NAN}, .outcome = KB_CLAIM_NOT_RERUN};
	if (isnan(self->p) && self->failed != NULL) {
		out->outcome = KB_CLAIM_FAILS;
		snprintf(out->remark, sizeof out->remark, "%s ended in %s", self->failed->info.name,
		         self->failed->info.status);
		return;
	}
	if (self->missing > 0) {
		snprintf(out->remark, sizeof out->remark,
		         "%zu of %zu cases still need a rerun of the implementation or its baseline", self->missing,
		         claim->cases.count);
		return;
	}
	out->weak_output = self->weakest > KB_OUTPUT_PASSED ? kb_correctness_names[self->weakest] : NULL;
	(isnan(self->p) ? conclude_speedup : conclude_score)(out, self, claim);
	if (out->outcome == KB_CLAIM_INCONCLUSIVE)
		reason = self->disturbance.len > 0        ? self->disturbance.data
		         : isnan(self->all.squared_error) ? "an interval needs at least three launches"
		                                          : "";
	snprintf(out->remark, sizeof out->remark, "%s%s%s", departure,
	         departure[0] != '\0' && reason[0] != '\0' ? "; " : "", reason);
}

kb_status kb_claim_evaluate(kb_claim_test *out, const kb_stated_claim *claim, const kb_bundle *const *runs,
                            kb_error *err)
{
	tally self = {.p = kb_number_or_nan(claim->fast_p), .margin = claim->margin};
	kb_status rc;

	KB_EACH (one, claim->cases) {
		const kb_bundle *pair[] = {runs[one->members[KB_IMPLEMENTATION]], runs[one->members[KB_BASELINE]]};
		const kb_bundle *failed = NULL;

		for (kb_role role = KB_IMPLEMENTATION; role < KB_ROLES; role++)
			if (pair[role] != NULL && !kb_bundle_has_passed(pair[role]))
				failed = self.failed = pair[role];
		if (failed == NULL && (pair[KB_IMPLEMENTATION] == NULL || pair[KB_BASELINE] == NULL))
			self.missing++;
		else if (failed == NULL)
			KB_TRY(add_pair(&self, pair, err));
	}
	KB_TRY(kb_buf_check(&self.disturbance, err));
	conclude(out, &self, claim);
done:
	kb_buf_dispose(&self.disturbance);
	return rc;
}
