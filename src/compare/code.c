#include "compare/code.h"

#include "base/error.h"
#include "base/text.h"
#include "model/result.h"

#include <string.h>

enum { NAMED_MAX = 4 };

/* The digests by path. NULL if memory ran out. */
static json_t *index_of(const json_t *meta)
{
	json_t *index = json_object(), *entry;
	size_t i;

	json_array_foreach (json_object_get(meta, "code"), i, entry)
		if (json_object_set(index, kb_json_text(entry, "path"), json_object_get(entry, "sha256")) != 0) {
			json_decref(index);
			return NULL;
		}
	return index;
}

kb_status kb_code_check(const json_t *meta, const kb_fileset *files, kb_error *err)
{
	size_t count;
	const kb_file *held = kb_fileset_range(&count, files, KB_CODE);
	json_t *index = index_of(meta);
	kb_status rc = index != NULL ? KB_OK : kb_fail_memory(err);

	if (rc == KB_OK && json_object_size(index) != json_array_size(json_object_get(meta, "code")))
		rc = kb_fail(err, KB_ECLAIM, KB_DESCRIPTION ": code: a path is listed twice");
	for (size_t i = 0; rc == KB_OK && i < count; i++) {
		const char *listed = json_string_value(json_object_get(index, held[i].path + strlen(KB_CODE)));

		if (listed == NULL || !kb_text_equal(listed, held[i].sha256))
			rc = kb_fail(err, KB_ECLAIM, "%s: is not the machine code that " KB_DESCRIPTION " lists",
			             held[i].path);
	}
	json_decref(index);
	return rc;
}

static void add_difference(kb_buf *out, size_t *count, const char *path, const char *how)
{
	if (++*count <= NAMED_MAX)
		kb_buf_printf(out, "%s%s %s", *count > 1 ? ", " : "", path, how);
}

void kb_code_compare(kb_buf *out, const json_t *old_meta, const json_t *new_meta)
{
	json_t *before = index_of(old_meta), *after = index_of(new_meta), *digest;
	size_t count = 0;
	const char *path;

	if (before == NULL || after == NULL)
		add_difference(out, &count, "the code", "could not be compared");
	json_object_foreach (before, path, digest)
		if (!json_equal(digest, json_object_get(after, path)))
			add_difference(out, &count, path,
			               json_object_get(after, path) != NULL ? "differs" : "was not built");
	json_object_foreach (after, path, digest)
		if (json_object_get(before, path) == NULL)
			add_difference(out, &count, path, "is new");
	if (count > NAMED_MAX)
		kb_buf_printf(out, ", and so on for %zu more", count - NAMED_MAX);
	json_decref(before);
	json_decref(after);
}
