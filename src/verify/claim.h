/* Judging what a paper claims of a collection's members. doc/collections.md gives the rules, which never change. */
#ifndef KB_VERIFY_CLAIM_H
#define KB_VERIFY_CLAIM_H

#include "model/collection.h"

/* What some runs make of a claim. */
typedef struct {
	kb_estimate estimate;
	kb_claim_outcome outcome;
	const char *weak_output, *extreme_case; /* as in kb_stated_claim */
	char remark[512];                       /* why it came out so, or under what departures; may be empty */
} kb_claim_test;

/*
 * Find the members that a claim names, and fill in what follows from them: its cases, margin and figures. One that
 * names none, or too many, is KB_EINPUT. One that their timings contradict is KB_ECLAIM.
 */
kb_status kb_claim_resolve(kb_stated_claim *claim, const kb_bundle *const *members, size_t count, kb_arena *arena,
                           kb_error *err);

/* `runs` has one entry for each member, which is NULL if that was not run. */
kb_status kb_claim_evaluate(kb_claim_test *out, const kb_stated_claim *claim, const kb_bundle *const *runs,
                            kb_error *err);

/* Fill the public form from a resolved claim and, unless that is NULL, its test by a rerun. */
void kb_claim_present(kb_claim *out, const kb_stated_claim *claim, const kb_claim_test *rerun);

/* What makes a claim hold too easily, such as a wide margin. Adds nothing for most. */
void kb_claim_write_caution(kb_buf *out, const kb_stated_claim *claim);

/* Such as "; claimed 1.8x, threshold 1.714x with the margin of 5%", with any caution. `weak_output` may be NULL. */
void kb_claim_write_terms(kb_buf *out, const kb_stated_claim *claim, const char *weak_output);

/* Such as "1.78x (1.74 to 1.83)", "612.3 TFLOP/s" or "31.2%". */
void kb_claim_write_figure(kb_buf *out, const kb_stated_claim *claim, kb_estimate figure, bool with_interval);

/* One of a checked collection's claims as it is stored, which an attestation takes from its subject. */
const kb_stated_claim *kb_bundle_stated_claim(const kb_bundle *bundle, size_t index);

#endif
