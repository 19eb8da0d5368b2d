/*
 * A collection holds all the runs of a paper, and the claims that the paper makes about them. An attestation of a
 * collection holds a reviewer's reruns, and what became of each claim. Both have a bundle.json of this form.
 */
#ifndef KB_MODEL_COLLECTION_H
#define KB_MODEL_COLLECTION_H

#include "model/claim.h"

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
	kb_texts requirements;
	const char *name, *title, *license;
	kb_texts authors;
	const char *subject; /* in an attestation, the id of the collection that was rerun */
	kb_stated_claims claims;
	KB_ARRAY(kb_member_entry) members;
} kb_collection;

/*
 * The "requires" of a collection with these claims, and of its attestation. It has an entry if an older kbundle would
 * take one of them for a geometric mean of speedups.
 */
kb_texts kb_claims_requirements(const kb_stated_claims *claims);

/* Read the bundle.json in `folder`. A malformed one is KB_ECLAIM. */
kb_status kb_collection_read(kb_collection *out, const json_t *document, const char *folder, kb_error *err);
json_t *kb_collection_document(const kb_collection *collection); /* NULL if memory ran out */

/* Read the claims file that an author writes, which may leave out the name. Faults are KB_EINPUT. */
kb_status kb_claims_file_read(kb_collection *out, const json_t *document, kb_error *err);

#endif
