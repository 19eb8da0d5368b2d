/* Git LFS, where the commit holds a pointer that gives the real file's SHA-256 and size. */
#ifndef KB_PROOF_POINTER_H
#define KB_PROOF_POINTER_H

#include "archive/fileset.h"

typedef struct {
	char sha256[KB_SHA256_HEX + 1];
	uint64_t size;
} kb_pointer;

/* Whether a blob is a pointer, in the one form that git-lfs writes. */
bool kb_pointer_parse(kb_pointer *out, const kb_buf *blob);

/* The id of the blob that points to this file. */
kb_status kb_pointer_id(char hex[KB_SHA1_HEX + 1], const kb_file *file, kb_error *err);

#endif
