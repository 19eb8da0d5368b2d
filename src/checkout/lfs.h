/* Git LFS, where the commit holds a pointer that gives the real file's SHA-256 and size. */
#ifndef KB_CHECKOUT_LFS_H
#define KB_CHECKOUT_LFS_H

#include "archive/fileset.h"
#include "base/buf.h"
#include "base/digest.h"

#include <git2.h>

typedef struct {
	char sha256[KB_SHA256_HEX + 1];
	uint64_t size;
} kb_pointer;

/* Whether a blob is a pointer, in the one form that git-lfs writes. */
bool kb_pointer_parse(kb_pointer *out, const kb_buf *blob);

/* The id of the blob that points to this file. */
kb_status kb_pointer_id(char hex[KB_SHA1_HEX + 1], const kb_file *file, kb_error *err);

/* Add the file at `relative` below `folder` to an empty set, and say whether it is the one pointed to. */
bool kb_pointer_try(kb_fileset *found, const kb_pointer *pointer, const char *folder, const char *relative);

/* The same with the repository's own store of objects. KB_EINPUT, naming `path`, if it lacks the file. */
kb_status kb_pointer_fetch(kb_fileset *found, const kb_pointer *pointer, git_repository *git, const char *path,
                           kb_error *err);

#endif
