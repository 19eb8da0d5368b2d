/* A bundle's sources by digest, whether it holds them or refers to them. */
#ifndef KB_PROOF_LISTING_H
#define KB_PROOF_LISTING_H

#include "archive/fileset.h"
#include "base/json.h"

/* The digest of the lines that the manifest would have for them all. */
kb_status kb_sources_digest(char out[KB_ID_SIZE], const kb_fileset *files, const json_t *pins, kb_error *err);

/* The SHA-256 of "REPO/PATH", or NULL if it is no source. */
const char *kb_sources_find(const kb_fileset *files, const json_t *pins, const char *source);

/* The pin that "REPO/PATH" belongs to, or NULL. */
const json_t *kb_sources_pin(const json_t *pins, const char *source);

#endif
