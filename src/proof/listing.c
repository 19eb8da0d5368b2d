#include "proof/listing.h"

#include "base/buf.h"
#include "base/digest.h"
#include "base/error.h"
#include "base/text.h"
#include "proof/proof.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int by_path(const void *a, const void *b)
{
	return strcmp(*(char *const *)a + KB_SHA256_HEX, *(char *const *)b + KB_SHA256_HEX);
}

kb_status kb_sources_digest(char out[KB_ID_SIZE], const kb_fileset *files, const json_t *pins, kb_error *err)
{
	size_t count, i, j;
	const kb_file *sources = kb_fileset_range(&count, files, KB_SOURCES);
	json_t *pin, *reference;
	kb_list lines = {0};
	kb_buf text = {0};
	kb_status rc;

	for (i = 0; i < count; i++)
		kb_list_printf(&lines, "%s  %s", sources[i].sha256, sources[i].path);
	json_array_foreach (pins, i, pin)
		json_array_foreach (json_object_get(pin, "references"), j, reference)
			kb_list_printf(&lines, "%64s  " KB_SOURCES "%s/%s", kb_json_text(reference, "sha256"),
			               kb_json_text(pin, "name"), kb_json_text(reference, "path"));
	KB_TRY(kb_list_check(&lines, err));
	if (lines.count > 1)
		qsort(lines.items, lines.count, sizeof *lines.items, by_path);
	for (i = 0; i < lines.count; i++)
		kb_buf_printf(&text, "%s\n", lines.items[i]);
	KB_TRY(kb_buf_check(&text, err));
	rc = kb_sha256_id(out, kb_buf_text(&text), text.len, err);
done:
	kb_list_dispose(&lines);
	kb_buf_dispose(&text);
	return rc;
}

const json_t *kb_sources_pin(const json_t *pins, const char *source)
{
	json_t *pin;
	size_t i;

	json_array_foreach (pins, i, pin)
		if (kb_text_starts(source, kb_json_text(pin, "name")) &&
		    source[strlen(kb_json_text(pin, "name"))] == '/')
			return pin;
	return NULL;
}

const char *kb_sources_find(const kb_fileset *files, const json_t *pins, const char *source)
{
	char path[PATH_MAX];
	const kb_file *file;
	json_t *reference;
	size_t i;

	snprintf(path, sizeof path, KB_SOURCES "%s", source);
	if ((file = kb_fileset_find(files, path)) != NULL)
		return file->sha256;
	json_array_foreach (json_object_get(kb_sources_pin(pins, source), "references"), i, reference)
		if (kb_json_is(reference, "path", strchr(source, '/') + 1))
			return kb_json_text(reference, "sha256");
	return NULL;
}
