/* Checking that a bundle's sources belong to its commits, with no git and no repository. */
#ifndef KB_PROOF_PROOF_H
#define KB_PROOF_PROOF_H

#include "archive/fileset.h"
#include "base/fields.h"
#include "base/json.h"

#define KB_SOURCES "data/sources/"
#define KB_GIT_OBJECTS "data/git/"
#define KB_MAIN_REPOSITORY "main"
#define KB_CANDIDATE_REPOSITORY "candidate"

/* One entry of bundle.json's "pins", and a file that it names by path and SHA-256. */
extern const kb_field kb_pin_fields[], kb_digest_fields[];

typedef struct {
	size_t proven, unproven;
	size_t referenced; /* left out of the bundle */
} kb_proof;

/*
 * `files` must hold the git objects' bytes and the sources' blob ids. `executable` lists paths below data/.
 * A false pin is KB_ECLAIM.
 */
kb_status kb_proof_check(kb_proof *out, const kb_fileset *files, const json_t *pins, const json_t *executable,
                         kb_error *err);

#endif
