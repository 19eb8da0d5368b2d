/* A bundle's sources by digest, whether it holds them or only refers to them. */
#ifndef KB_PROOF_LISTING_H
#define KB_PROOF_LISTING_H

#include "archive/fileset.h"
#include "model/plan.h"

/* The digest of the lines that the manifest would have for them all. */
kb_status kb_sources_digest(char out[KB_ID_SIZE], const kb_fileset *files, const kb_pins *pins, kb_error *err);

/* The SHA-256 of "REPO/PATH", or NULL if it is no source. */
const char *kb_sources_find(const kb_fileset *files, const kb_pins *pins, const char *source);

/* What the workload's definition must be: the digest of the recipe's problem. NULL if that is no source. */
const char *kb_sources_definition(const kb_fileset *files, const kb_plan *plan, kb_arena *arena);

#endif
