/* What a paper says of a collection's members. doc/collections.md gives the rules, which never change. */
#ifndef KB_VERIFY_CLAIM_H
#define KB_VERIFY_CLAIM_H

#include "base/buf.h"
#include "base/fields.h"
#include "base/json.h"

/* A claim as an author writes it, and as bundle.json has it. */
extern const kb_field kb_claim_spec_fields[], kb_claim_fields[];

/*
 * Find the members that a written claim names, and give it as it is stored: with its cases, margin and figures.
 * One that names none, or too many, is KB_EINPUT. One that their timings contradict is KB_ECLAIM.
 */
kb_status kb_claim_resolve(json_t **out, const json_t *written, const kb_bundle *const *members, size_t count,
                           kb_error *err);

/* The member that is the implementation (0) or the baseline (1) in one of a stored claim's cases. */
static inline size_t kb_claim_member(const json_t *claim, size_t pair, size_t side)
{
	return (size_t)json_number_value(json_array_get(json_array_get(json_object_get(claim, "cases"), pair), side));
}

/* What some runs make of a claim. */
typedef struct {
	kb_estimate estimate;
	kb_claim_outcome outcome;
	char remark[512]; /* why it came out so, or under what departures; may be empty */
} kb_claim_test;

/* `runs` has one entry for each member, which is NULL if that was not run. */
kb_status kb_claim_evaluate(kb_claim_test *out, const json_t *claim, const kb_bundle *const *runs, kb_error *err);

/* Fill the public form from a stored claim and, unless that is NULL, its test by a rerun. */
void kb_claim_present(kb_claim *out, const json_t *claim, const kb_claim_test *rerun);

/* Such as "1.78x (1.74 to 1.83)", or "31.2%". */
void kb_claim_write_figure(kb_buf *out, const kb_claim *claim, kb_estimate figure, bool with_interval);

/* KB_ECLAIM unless the value, low and high of `stated` are those that were computed. */
kb_status kb_estimate_check(const json_t *stated, kb_estimate computed, kb_error *err);
kb_status kb_estimate_store(json_t *object, kb_estimate estimate, kb_error *err);

#endif
