/* What a paper claims of some members of its collection, as its author writes it and as the collection stores it. */
#ifndef KB_MODEL_CLAIM_H
#define KB_MODEL_CLAIM_H

#include "model/document.h"
#include "model/quantity.h"

typedef enum { KB_IMPLEMENTATION, KB_BASELINE, KB_ROLES } kb_role;

#define KB_NO_MEMBER SIZE_MAX

/* The numbers of the members that a claim is about on one workload. An absolute claim's baseline is KB_NO_MEMBER. */
typedef struct {
	size_t members[KB_ROLES];
} kb_claim_case;
typedef KB_ARRAY(kb_claim_case) kb_claim_cases;

/* Which figure stands for several cases. Unset is the geometric mean. */
typedef enum { KB_OVER_UNSET, KB_OVER_MEAN, KB_OVER_BEST, KB_OVER_EVERY } kb_over;

extern const char *const kb_over_names[];

/*
 * A speedup over the baseline; or with `fast_p` the share of problems on which that speedup is reached; or with `unit`
 * an absolute time or rate, which has no baseline.
 */
typedef struct {
	const char *label;
	const char *names[KB_ROLES];   /* patterns */
	const char *workload, *device; /* patterns, or NULL for all */
	json_t *axes;                  /* for each axis that it narrows, a value or a list of values */
	kb_maybe_number fast_p;
	int64_t claimed_problems;
	double at_least, at_most; /* one is 0; only a time has `at_most` */
	const char *unit;         /* of those and of the figure */
	kb_over over;
	kb_measure measure; /* `unit` as kb_claim_check_form has read it, or zero for a ratio; not stored */

	/* What follows from the members. */
	int64_t problems;
	kb_claim_cases cases;
	double margin;
	const char *hardware; /* the one device that an absolute claim is about */
	kb_texts work;        /* the different expressions that a rate is made from */
	kb_stated_estimate figure;
	const char *outcome; /* in an attestation, whose claims have only this, a label and a figure */

	/* The same, but not stored. */
	const char *weak_output; /* "unchecked" or "vacuous" if the implementation's output is that in any case */
	const char *untimed;     /* a value among its axes that none of its cases has, such as "n=512"; or NULL */
	const char *skipped;     /* in words, a case that a time or a rate passes over but another implementation has */
	const char *extreme_case; /* the best or the worst in words, if one of several gives the figure */
} kb_stated_claim;
typedef KB_ARRAY(kb_stated_claim) kb_stated_claims;

/* In a claims file, in a collection and in its attestation. */
extern const kb_field kb_written_claim_fields[], kb_claim_fields[], kb_claim_outcome_fields[];

/* In one claim of a claims file, turn a bound such as "600 TFLOP/s" into a number and a "unit". */
kb_status kb_claim_split_bound(json_t *written, kb_error *err);

/* Check that the keys of a claim make one kind together, and set `measure`. Faults are KB_EINPUT. */
kb_status kb_claim_check_form(kb_stated_claim *claim, kb_error *err);

static inline bool kb_claim_is_absolute(const kb_stated_claim *claim)
{
	return claim->unit != NULL;
}

/* Whether one case gives its figure: the best or the worst. */
static inline bool kb_claim_is_extreme(const kb_stated_claim *claim)
{
	return claim->over == KB_OVER_BEST || claim->over == KB_OVER_EVERY;
}

/* The roles below this one are those that it has. */
static inline kb_role kb_claim_roles(const kb_stated_claim *claim)
{
	return kb_claim_is_absolute(claim) ? KB_BASELINE : KB_ROLES;
}

static inline double kb_claim_bound(const kb_stated_claim *claim)
{
	return claim->at_most > 0 ? claim->at_most : claim->at_least;
}

/* What a rerun's interval must reach, with the margin. For a score, the speedup of each problem that counts. */
double kb_claim_threshold(const kb_stated_claim *claim);

#endif
