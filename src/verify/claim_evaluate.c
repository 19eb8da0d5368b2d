/* From the timings of a claim's pairs to its figure and outcome. */
#include "base/buf.h"
#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "compare/cautions.h"
#include "compare/comparability.h"
#include "compare/compare.h"
#include "model/result.h"
#include "stats/estimate.h"
#include "stats/verdict.h"
#include "verify/bundle.h"
#include "verify/claim.h"

#include <math.h>
#include <stdio.h>

typedef struct {
	double p, margin;
	kb_log_sum all;
	size_t fast, surely_fast, maybe_fast; /* by the value, and by each end of the interval */
	size_t surely_within, maybe_within;   /* the same with the margin */
	size_t missing;
	const kb_bundle *failed;
	kb_buf disturbance;
	bool other_hardware, other_protocol;
} tally;

/* Of an attestation from its subject. */
static void note_departures(tally *self, const kb_bundle *run)
{
	const json_t *changed = json_object_get(run->result.meta, "changed");
	bool other_protocol = json_array_size(changed) > kb_text_equal(kb_json_item(changed, 0), "launches");

	self->other_protocol |= other_protocol;
	self->other_hardware |= run->on_other_hardware;
}

static kb_status add_pair(tally *self, const kb_bundle *const pair[2], kb_error *err)
{
	size_t said = self->disturbance.len;
	bool is_doubtful = !kb_devices_match(kb_result_device(&pair[0]->result), kb_result_device(&pair[1]->result));
	kb_log_sum own = {0};
	kb_estimate speedup;

	if (is_doubtful)
		kb_buf_puts(&self->disturbance, "its two sides ran on different devices");
	for (int side = 0; side < 2; side++) {
		kb_log_mean time;

		KB_PASS(kb_result_log_mean(&time, &pair[side]->result, err));
		kb_log_sum_add(&own, time, side == 0 ? -1 : 1);
		kb_log_sum_add(&self->all, time, side == 0 ? -1 : 1);
		is_doubtful |= kb_cautions_disturbance(&self->disturbance, &pair[side]->result, pair[side]->info.name);
		note_departures(self, pair[side]);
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

static void conclude_score(kb_claim_test *out, const tally *self, const json_t *claim)
{
	double problems = kb_json_number(claim, "problems");

	out->estimate = (kb_estimate){(double)self->fast / problems, (double)self->surely_fast / problems,
	                              (double)self->maybe_fast / problems};
	out->outcome = decide((double)self->surely_within / problems, (double)self->maybe_within / problems,
	                      kb_json_number(claim, "atLeast"));
}

static void conclude_speedup(kb_claim_test *out, const tally *self, const json_t *claim)
{
	out->estimate = kb_log_sum_estimate(self->all, json_array_size(json_object_get(claim, "cases")));
	out->outcome = self->disturbance.len > 0 ? KB_CLAIM_INCONCLUSIVE
	                                         : decide(out->estimate.low, out->estimate.high,
	                                                  kb_json_number(claim, "atLeast") / (1 + self->margin));
}

static void conclude(kb_claim_test *out, const tally *self, const json_t *claim)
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
		         json_array_size(json_object_get(claim, "cases")));
		return;
	}
	(isnan(self->p) ? conclude_speedup : conclude_score)(out, self, claim);
	if (out->outcome == KB_CLAIM_INCONCLUSIVE)
		reason = self->disturbance.len > 0        ? self->disturbance.data
		         : isnan(self->all.squared_error) ? "an interval needs at least three launches"
		                                          : "";
	snprintf(out->remark, sizeof out->remark, "%s%s%s", departure,
	         departure[0] != '\0' && reason[0] != '\0' ? "; " : "", reason);
}

kb_status kb_claim_evaluate(kb_claim_test *out, const json_t *claim, const kb_bundle *const *runs, kb_error *err)
{
	tally self = {.p = kb_json_number(claim, "fastP"), .margin = kb_json_number(claim, "margin")};
	kb_status rc;

	for (size_t i = 0; i < json_array_size(json_object_get(claim, "cases")); i++) {
		const kb_bundle *pair[] = {runs[kb_claim_member(claim, i, 0)], runs[kb_claim_member(claim, i, 1)]},
		                *failed = NULL;

		for (int side = 0; side < 2; side++)
			if (pair[side] != NULL && !kb_text_equal(pair[side]->info.status, "passed"))
				failed = self.failed = pair[side];
		if (failed == NULL && (pair[0] == NULL || pair[1] == NULL))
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
