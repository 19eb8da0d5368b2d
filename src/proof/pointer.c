#include "proof/pointer.h"

#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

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
