/*
 * A collection holds all the runs of a paper, and the claims that the paper makes about them. An attestation of a
 * collection holds a reviewer's reruns, and what became of each claim. Both have a bundle.json of this form.
 */
#ifndef KB_MODEL_COLLECTION_H
#define KB_MODEL_COLLECTION_H

#include "model/document.h"

typedef enum { KB_IMPLEMENTATION, KB_BASELINE, KB_ROLES } kb_role;

/* The numbers of the two members that a claim sets against each other on one workload. */
typedef struct {
	size_t members[KB_ROLES];
} kb_claim_case;
typedef KB_ARRAY(kb_claim_case) kb_claim_cases;

/* Either a speedup over the baseline, or with `fast_p` the share of problems on which that speedup is reached. */
typedef struct {
	const char *label;
	const char *names[KB_ROLES];   /* patterns */
	const char *workload, *device; /* patterns, or NULL for all */
	json_t *axes;                  /* for each axis that it narrows, a value or a list of values */
	kb_maybe_number fast_p;
	int64_t claimed_problems;
	double at_least;

	/* What follows from the members. */
	int64_t problems;
	kb_claim_cases cases;
	double margin;
	kb_stated_estimate figure;
	const char *weak_output; /* "unchecked" or "vacuous" if the implementation's output is that in any case; not
	                            stored */
	const char *outcome;     /* in an attestation, whose claims have only this, a label and a figure */
} kb_stated_claim;
typedef KB_ARRAY(kb_stated_claim) kb_stated_claims;

/* Enough to find a member's files in the collection's store. */
typedef struct {
	const char *name, *id;
	const char *signature; /* the SHA-256 of that file */
	kb_texts manifest;     /* and those of the pieces that make up its manifest */
} kb_member_entry;

/* Starts as {0}. */
typedef struct {
	kb_arena arena;
	kb_kind kind;
	const char *name, *title, *license;
	kb_texts authors;
	const char *subject; /* in an attestation, the id of the collection that was rerun */
	kb_stated_claims claims;
	KB_ARRAY(kb_member_entry) members;
} kb_collection;

/* Read the bundle.json in `folder`. A malformed one is KB_ECLAIM. */
kb_status kb_collection_read(kb_collection *out, const json_t *document, const char *folder, kb_error *err);
json_t *kb_collection_document(const kb_collection *collection); /* NULL if memory ran out */

/* Read the claims file that an author writes, which may leave out the name. Faults are KB_EINPUT. */
kb_status kb_claims_file_read(kb_collection *out, const json_t *document, kb_error *err);

#endif
