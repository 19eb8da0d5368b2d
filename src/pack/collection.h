/* Writing a collection, or an attestation of one. */
#ifndef KB_PACK_COLLECTION_H
#define KB_PACK_COLLECTION_H

#include "model/collection.h"
#include "pack/payload.h"

/*
 * Add these bundles to the listing's members, and write it. Its claims must already refer to them in this order. With a
 * `subject` it is that one's attestation.
 */
kb_status kb_collection_write(kb_written *out, kb_collection *listing, const kb_bundle *const *members, size_t count,
                              const kb_bundle *subject, kb_destination destination, kb_error *err);

#endif
