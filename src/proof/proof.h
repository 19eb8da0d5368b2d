/*
 * Checking that a bundle's sources belong to its commits, with no git and no repository. The bundle holds the commit
 * and the trees on the way to each source, and their hashes lead from the commit's id to the file.
 */
#ifndef KB_PROOF_PROOF_H
#define KB_PROOF_PROOF_H

#include "archive/fileset.h"
#include "model/pin.h"

typedef struct {
	size_t proven, unproven;
	size_t referenced; /* left out of the bundle */
} kb_proof;

/* `files` must hold the git objects' bytes and the sources' blob ids. A false pin is KB_ECLAIM. */
kb_status kb_proof_check(kb_proof *out, const kb_fileset *files, const kb_pins *pins, const kb_texts *executable,
                         kb_error *err);

#endif
