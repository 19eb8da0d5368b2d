/* What the finished tasks of a collection's rerun come to. */
#ifndef KB_REVIEW_TALLY_H
#define KB_REVIEW_TALLY_H

#include "pack/payload.h"
#include "review/checkpoint.h"

typedef struct {
	const kb_bundle *collection;
	kb_member_fn each;
	void *context;
	kb_review *review;
	kb_bundle **reruns; /* by member */
	bool *is_told;      /* likewise */
	double log_ratios;
	size_t ratios;
	kb_correctness worst;
} kb_tally;

/* `out` starts with the first three. */
kb_status kb_tally_open(kb_tally *out, kb_error *err);

/* Count a member that was not run, and pass it on. Each member is told once, here and below. */
void kb_tally_refuse(kb_tally *tally, size_t member, const kb_refusal *refusal);
kb_status kb_tally_take(kb_tally *tally, const kb_checkpoint *checkpoint, const kb_task *task, kb_error *err);

/* Judge the claims and, if there is a key and anything ran, write the attestation. `*out` is the caller's. */
kb_status kb_tally_conclude(kb_review **out, kb_tally *tally, const kb_schedule *schedule, kb_destination destination,
                            kb_error *err);

void kb_tally_dispose(kb_tally *tally);

#endif
