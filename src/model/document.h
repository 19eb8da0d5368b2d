/* What the JSON files of runs and of collections share: finding them among a bundle's files, and their version. */
#ifndef KB_MODEL_DOCUMENT_H
#define KB_MODEL_DOCUMENT_H

#include "archive/fileset.h"
#include "base/fields.h"
#include "base/json.h"

typedef enum { KB_KIND_UNSET, KB_KIND_RUN, KB_KIND_ATTESTATION, KB_KIND_COLLECTION } kb_kind;

extern const char *const kb_kind_names[];

/* A figure with its interval, as a signer states it. */
typedef struct {
	kb_maybe_number value, low, high;
} kb_stated_estimate;

kb_stated_estimate kb_estimate_state(kb_estimate estimate);
kb_estimate kb_estimate_of(kb_stated_estimate stated);

/* A kb_want_fn: what checking a bundle needs of each of its files. */
unsigned kb_bundle_want(const char *path, const kb_buf *start);

/* Parse one JSON file in `folder`. A missing or malformed one is KB_ECLAIM. */
kb_status kb_document_load(json_t **out, const kb_fileset *files, const char *folder, const char *name, kb_error *err);

/* KB_EVERSION if a bundle.json needs a newer kbundle. Such a one may have any shape, so this comes before the rest. */
kb_status kb_document_check_version(const json_t *description, kb_arena *arena, kb_error *err);

#endif
