#include "archive/manifest.h"

#include "base/error.h"
#include "base/text.h"

#include <stdlib.h>

static int by_path(const void *a, const void *b)
{
	return strcmp(((const kb_listing *)a)->path, ((const kb_listing *)b)->path);
}

static kb_status parse_line(kb_manifest *out, char *line, kb_error *err)
{
	kb_listing *grown;

	if (strspn(line, "0123456789abcdef") != KB_SHA256_HEX || !kb_text_starts(line + KB_SHA256_HEX, "  "))
		return kb_fail(err, KB_ECONTENTS, "line %zu is not a digest, two spaces and a path", out->count + 1);
	if ((grown = kb_array_reserve(out->entries, &out->capacity, out->count + 1, sizeof *grown)) == NULL)
		return kb_fail_memory(err);
	line[KB_SHA256_HEX] = '\0';
	out->entries = grown;
	out->entries[out->count++] = (kb_listing){line, line + KB_SHA256_HEX + 2};
	return KB_OK;
}

kb_status kb_manifest_parse(kb_manifest *out, const kb_file *file, kb_error *err)
{
	kb_status rc = KB_OK;
	char *rest;

	if (strlen(file->data) != file->size)
		KB_TRY(kb_fail(err, KB_ECONTENTS, "is not text"));
	if ((rest = out->text = strdup(file->data)) == NULL)
		KB_TRY(kb_fail_memory(err));
	while (rest != NULL && *rest != '\0')
		KB_TRY(parse_line(out, strsep(&rest, "\n"), err));
	if (out->count > 1)
		qsort(out->entries, out->count, sizeof *out->entries, by_path);
	for (size_t i = 1; i < out->count; i++)
		if (by_path(&out->entries[i - 1], &out->entries[i]) == 0)
			KB_TRY(kb_fail(err, KB_ECONTENTS, "lists %s twice", out->entries[i].path));
done:
	return kb_within(rc, err, "%s", file->path);
}

const char *kb_manifest_find(const kb_manifest *manifest, const char *path)
{
	const kb_listing wanted = {.path = path}, *found = NULL;

	if (manifest->count > 0)
		found = bsearch(&wanted, manifest->entries, manifest->count, sizeof wanted, by_path);
	return found != NULL ? found->sha256 : NULL;
}

void kb_manifest_dispose(kb_manifest *manifest)
{
	free(manifest->text);
	free(manifest->entries);
	*manifest = (kb_manifest){0};
}

void kb_manifest_write_line(kb_buf *out, const kb_file *file)
{
	kb_buf_printf(out, "%s  %s\n", file->sha256, file->path);
}
