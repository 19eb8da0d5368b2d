/* Checking a collection, or an attestation of one, whose members are then attestations of that one's members. */
#ifndef KB_VERIFY_COLLECTION_H
#define KB_VERIFY_COLLECTION_H

#include "base/json.h"
#include "verify/claim.h"

/* Set `*found`, and if it is one, the bundle's `result.meta`. */
kb_status kb_collection_load(bool *found, kb_bundle *self, kb_error *err);

/* The checks, in their order. `clones` may be NULL. */
kb_status kb_collection_open_members(kb_bundle *self, const char *const *clones, kb_error *err);
kb_status kb_collection_check_table(const kb_bundle *self, kb_error *err);
kb_status kb_collection_check_claims(kb_bundle *self, kb_error *err);

kb_info kb_collection_info(const kb_bundle *self);

/*
 * Write a collection of these bundles, whose bundle.json is `meta` with the members added. Claims must already refer to
 * them in this order. With a `subject` it is that one's attestation.
 */
kb_status kb_collection_write(kb_written *out, json_t *meta, const kb_bundle *const *members, size_t count,
                              const kb_bundle *subject, const kb_options *options, kb_error *err);

/* A claim's entry in an attestation. NULL if memory ran out. */
json_t *kb_claim_attest(const json_t *claim, const kb_claim_test *test);

/* Of several results of output checks, the one to report. */
const char *kb_correctness_worst(const char *a, const char *b);

#endif
