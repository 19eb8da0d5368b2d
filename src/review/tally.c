#include "review/tally.h"

#include "base/error.h"
#include "base/json.h"
#include "compare/compare.h"
#include "verify/attestation.h"
#include "verify/bundle.h"
#include "verify/claim.h"
#include "verify/collection.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

kb_status kb_tally_open(kb_tally *out, kb_error *err)
{
	out->review = calloc(1, sizeof *out->review);
	out->reruns = calloc(out->collection->member_count, sizeof(kb_bundle *));
	out->is_told = calloc(out->collection->member_count, sizeof *out->is_told);
	if (out->review != NULL)
		out->review->claims = calloc(out->collection->info.claims + 1, sizeof *out->review->claims);
	return out->review != NULL && out->review->claims != NULL && out->reruns != NULL && out->is_told != NULL
	               ? KB_OK
	               : kb_fail_memory(err);
}

void kb_tally_refuse(kb_tally *tally, size_t member, const kb_refusal *refusal)
{
	if (tally->is_told[member])
		return;
	tally->is_told[member] = true;
	tally->review->blocked += refusal->is_blocked;
	tally->review->refused += !refusal->is_blocked;
	tally->each(&tally->collection->members[member], NULL, &refusal->error, tally->context);
}

static kb_status count_rerun(kb_tally *self, size_t member, kb_error *err)
{
	const kb_bundle *stored = &self->collection->members[member], *rerun = self->reruns[member];
	kb_review *review = self->review;
	kb_comparison *comparison;
	kb_status rc;

	KB_TRY(kb_results_compare(&comparison, &stored->result, &rerun->result, err));
	self->is_told[member] = true;
	review->verdicts[comparison->verdict]++;
	review->explained += comparison->machine.explains;
	review->on_other_hardware |= rerun->on_other_hardware;
	snprintf(review->correctness, sizeof review->correctness, "%s",
	         kb_correctness_worst(review->correctness, comparison->correctness));
	if (isfinite(comparison->ratio)) {
		self->log_ratios += log(comparison->ratio);
		self->ratios++;
	}
	self->each(stored, comparison, NULL, self->context);
done:
	kb_comparison_free(comparison);
	return rc;
}

kb_status kb_tally_take(kb_tally *tally, const kb_checkpoint *checkpoint, const kb_task *part, kb_error *err)
{
	for (size_t i = 0; i < part->count; i++) {
		size_t member = part->members[i];
		kb_refusal refusal;

		if (tally->is_told[member])
			continue;
		KB_PASS(kb_checkpoint_read(&tally->reruns[member], &refusal, checkpoint, part, tally->collection,
		                           member, err));
		if (tally->reruns[member] != NULL)
			KB_PASS(count_rerun(tally, member, err));
		else
			kb_tally_refuse(tally, member, &refusal);
	}
	return KB_OK;
}

static kb_status judge_claims(json_t *outcomes, kb_tally *self, const kb_schedule *schedule, kb_error *err)
{
	kb_claim_test test;
	json_t *claim;
	size_t i;

	json_array_foreach (json_object_get(self->collection->result.meta, "claims"), i, claim) {
		KB_PASS(kb_claim_evaluate(&test, claim, (const kb_bundle *const *)self->reruns, err));
		KB_PASS(kb_json_append(outcomes, kb_claim_attest(claim, &test), err));
		if (schedule->claims[i])
			kb_claim_present(&self->review->claims[self->review->claim_count++], claim, &test);
	}
	return KB_OK;
}

static kb_status attest(kb_tally *self, json_t *meta, const kb_options *options, kb_error *err)
{
	const kb_bundle **members = calloc(self->collection->member_count, sizeof(const kb_bundle *));
	size_t count = 0;
	kb_status rc;

	if (members == NULL)
		return kb_fail_memory(err);
	for (size_t i = 0; i < self->collection->member_count; i++)
		if (self->reruns[i] != NULL)
			members[count++] = self->reruns[i];
	KB_TRY(kb_attestation_name(meta, self->collection->result.meta, err));
	if (count > 0)
		rc = kb_collection_write(&self->review->attestation, meta, members, count, self->collection, options,
		                         err);
done:
	free((void *)members);
	return rc;
}

kb_status kb_tally_conclude(kb_review **out, kb_tally *tally, const kb_schedule *schedule, const kb_options *options,
                            kb_error *err)
{
	const kb_bundle *collection = tally->collection;
	json_t *meta =
	        json_pack("{ss ss sO* s{ss} s[]}", "kind", "attestation", "name", "", "title",
	                  json_object_get(collection->result.meta, "title"), "subject", "id", collection->id, "claims");
	kb_review *review = tally->review;
	kb_status rc;

	if (meta == NULL)
		return kb_fail_memory(err);
	for (size_t i = 0; i < schedule->count; i++)
		for (size_t j = 0; j < schedule->parts[i].count; j++)
			review->left += !tally->is_told[schedule->parts[i].members[j]];
	review->passed_over = schedule->passed_over;
	review->ratio = tally->ratios > 0 ? exp(tally->log_ratios / (double)tally->ratios) : NAN;
	if (review->correctness[0] == '\0')
		snprintf(review->correctness, sizeof review->correctness, "unchecked");
	KB_TRY(judge_claims(json_object_get(meta, "claims"), tally, schedule, err));
	if (options->key != NULL)
		KB_TRY(attest(tally, meta, options, err));
	*out = review;
	tally->review = NULL;
done:
	json_decref(meta);
	return rc;
}

void kb_review_free(kb_review *review)
{
	if (review != NULL)
		free(review->claims);
	free(review);
}

void kb_tally_dispose(kb_tally *tally)
{
	for (size_t i = 0; tally->reruns != NULL && i < tally->collection->member_count; i++)
		kb_bundle_free(tally->reruns[i]);
	free((void *)tally->reruns);
	free(tally->is_told);
	kb_review_free(tally->review);
}
