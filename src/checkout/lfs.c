#include "checkout/lfs.h"

#include "base/error.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define START "version https://git-lfs.github.com/spec/v1\noid sha256:"

enum { POINTER_MAX = 200 };

static void write_pointer(char out[POINTER_MAX], const char *sha256, uint64_t size)
{
	snprintf(out, POINTER_MAX, START "%s\nsize %" PRIu64 "\n", sha256, size);
}

bool kb_pointer_parse(kb_pointer *out, const kb_buf *blob)
{
	const size_t size_at = strlen(START) + KB_SHA256_HEX + strlen("\nsize ");
	char again[POINTER_MAX];

	if (blob->len <= size_at || blob->len >= POINTER_MAX)
		return false;
	snprintf(out->sha256, sizeof out->sha256, "%s", blob->data + strlen(START));
	out->size = strtoull(blob->data + size_at, NULL, 10);
	write_pointer(again, out->sha256, out->size);
	return kb_text_is_hex(out->sha256, KB_SHA256_HEX) && strlen(again) == blob->len &&
	       kb_text_equal(again, blob->data);
}

kb_status kb_pointer_id(char hex[KB_SHA1_HEX + 1], const kb_file *file, kb_error *err)
{
	char text[POINTER_MAX];

	write_pointer(text, file->sha256, file->size);
	return kb_git_id(hex, "blob", text, strlen(text), err);
}

bool kb_pointer_try(kb_fileset *found, const kb_pointer *pointer, const char *folder, const char *relative)
{
	kb_error ignored;

	if (kb_fileset_put_file(found, "object", folder, relative, &ignored) == KB_OK &&
	    found->files->size == pointer->size && kb_text_equal(found->files->sha256, pointer->sha256))
		return true;
	kb_fileset_dispose(found);
	return false;
}

kb_status kb_pointer_fetch(kb_fileset *found, const kb_pointer *pointer, git_repository *git, const char *path,
                           kb_error *err)
{
	char folder[PATH_MAX + 32];

	snprintf(folder, sizeof folder, "%slfs/objects/%.2s/%.2s", git_repository_commondir(git), pointer->sha256,
	         pointer->sha256 + 2);
	if (kb_pointer_try(found, pointer, folder, pointer->sha256))
		return KB_OK;
	KB_PASS(kb_cancel_check(err));
	return kb_fail(err, KB_EINPUT, "%s: is in Git LFS, and this clone has only its pointer; run git lfs pull",
	               path);
}
