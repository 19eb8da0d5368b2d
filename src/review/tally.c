#include "review/tally.h"

#include "compare/compare.h"
#include "pack/attest.h"
#include "pack/collection.h"
#include "verify/bundle.h"
#include "verify/claim.h"

#include <stdio.h>
#include <stdlib.h>

kb_status kb_tally_open(kb_tally *out, kb_error *err)
{
	out->review = calloc(1, sizeof *out->review);
	out->reruns = calloc(out->collection->member_count, sizeof(kb_bundle *));
	out->is_told = calloc(out->collection->member_count, sizeof *out->is_told);
	if (out->review == NULL)
		return kb_fail_memory(err);
	out->review->claims = calloc(out->collection->info.claims + 1, sizeof *out->review->claims);
	out->review->claim_indexes = calloc(out->collection->info.claims + 1, sizeof *out->review->claim_indexes);
	return out->review->claims != NULL && out->review->claim_indexes != NULL && out->reruns != NULL &&
	                       out->is_told != NULL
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
	if (rerun->result.correctness > self->worst)
		self->worst = rerun->result.correctness;
	if (isfinite(comparison->ratio)) {
		self->log_ratios += log(comparison->ratio);
		self->ratios++;
	}
	self->each(stored, comparison, NULL, self->context);
done:
	kb_comparison_free(comparison);
	return rc;
}

kb_status kb_tally_take(kb_tally *tally, const kb_checkpoint *checkpoint, const kb_task *task, kb_error *err)
{
	for (size_t i = 0; i < task->count; i++) {
		size_t member = task->members[i];
		kb_refusal refusal;

		if (tally->is_told[member])
			continue;
		KB_PASS(kb_checkpoint_read(&tally->reruns[member], &refusal, checkpoint, task, tally->collection,
		                           member, err));
		if (tally->reruns[member] != NULL)
			KB_PASS(count_rerun(tally, member, err));
		else
			kb_tally_refuse(tally, member, &refusal);
	}
	return KB_OK;
}

static kb_status judge_claims(kb_collection *listing, kb_tally *self, const kb_schedule *schedule, kb_error *err)
{
	const kb_stated_claims *claims = &self->collection->listing.claims;
	kb_claim_test test;

	KB_EACH (claim, *claims) {
		KB_PASS(kb_claim_evaluate(&test, claim, (const kb_bundle *const *)self->reruns, err));
		KB_PUSH(&listing->arena, &listing->claims,
		        (kb_stated_claim){.label = claim->label,
		                          .figure = kb_estimate_state(test.estimate),
		                          .outcome = kb_claim_outcome_name(test.outcome)});
		if (!schedule->claims[claim - claims->items])
			continue;
		self->review->claim_indexes[self->review->claim_count] = (size_t)(claim - claims->items);
		kb_claim_present(&self->review->claims[self->review->claim_count++], claim, &test);
	}
	listing->requirements = kb_claims_requirements(claims);
	return KB_OK;
}

static kb_status attest(kb_tally *self, kb_collection *listing, kb_destination destination, kb_error *err)
{
	KB_ARRAY(const kb_bundle *) members = {0};

	for (size_t i = 0; i < self->collection->member_count; i++)
		if (self->reruns[i] != NULL)
			KB_PUSH(&listing->arena, &members, self->reruns[i]);
	listing->name = kb_attestation_name(self->collection->info.name, &listing->arena);
	if (members.count == 0)
		return kb_arena_check(&listing->arena, err);
	return kb_collection_write(&self->review->attestation, listing, members.items, members.count, self->collection,
	                           destination, err);
}

kb_status kb_tally_conclude(kb_review **out, kb_tally *tally, const kb_schedule *schedule, kb_destination destination,
                            kb_error *err)
{
	const kb_bundle *collection = tally->collection;
	kb_collection listing = {
	        .kind = KB_KIND_ATTESTATION, .title = collection->listing.title, .subject = collection->id};
	kb_review *review = tally->review;
	kb_status rc;

	for (size_t i = 0; i < schedule->count; i++)
		for (size_t j = 0; j < schedule->tasks[i].count; j++)
			review->left += !tally->is_told[schedule->tasks[i].members[j]];
	review->passed_over = schedule->passed_over;
	review->ratio = tally->ratios > 0 ? exp(tally->log_ratios / (double)tally->ratios) : NAN;
	snprintf(review->correctness, sizeof review->correctness, "%s",
	         kb_correctness_names[tally->worst != KB_OUTPUT_UNSET ? tally->worst : KB_OUTPUT_UNCHECKED]);
	KB_TRY(judge_claims(&listing, tally, schedule, err));
	if (destination.key != NULL)
		KB_TRY(attest(tally, &listing, destination, err));
	*out = review;
	tally->review = NULL;
done:
	kb_arena_dispose(&listing.arena);
	return rc;
}

void kb_review_free(kb_review *review)
{
	if (review == NULL)
		return;
	free(review->claims);
	free(review->claim_indexes);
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
