#include "proof/listing.h"

#include "base/error.h"
#include "model/paths.h"

#include <stdio.h>
#include <stdlib.h>

static int by_path(const void *a, const void *b)
{
	return strcmp(*(char *const *)a + KB_SHA256_HEX, *(char *const *)b + KB_SHA256_HEX);
}

kb_status kb_sources_digest(char out[KB_ID_SIZE], const kb_fileset *files, const kb_pins *pins, kb_error *err)
{
	size_t count, i;
	const kb_file *sources = kb_fileset_range(&count, files, KB_SOURCES);
	kb_list lines = {0};
	kb_buf text = {0};
	kb_status rc;

	for (i = 0; i < count; i++)
		kb_list_printf(&lines, "%s  %s", sources[i].sha256, sources[i].path);
	KB_EACH (pin, *pins)
		KB_EACH (reference, pin->references)
			kb_list_printf(&lines, "%64s  " KB_SOURCES "%s/%s", reference->sha256, pin->name,
			               reference->path);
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

const char *kb_sources_find(const kb_fileset *files, const kb_pins *pins, const char *source)
{
	const kb_pin *pin = kb_pins_find(pins, source);
	char path[PATH_MAX];
	const kb_file *file;

	snprintf(path, sizeof path, KB_SOURCES "%s", source);
	if ((file = kb_fileset_find(files, path)) != NULL)
		return file->sha256;
	if (pin == NULL)
		return NULL;
	KB_EACH (reference, pin->references)
		if (kb_text_equal(reference->path, source + strlen(pin->name) + 1))
			return reference->sha256;
	return NULL;
}

const char *kb_sources_definition(const kb_fileset *files, const kb_plan *plan, kb_arena *arena)
{
	const char *problem = kb_recipe_traits(&plan->recipe).problem;
	const char *sha256 = problem != NULL ? kb_sources_find(files, &plan->pins, problem) : NULL;

	return sha256 != NULL ? kb_arena_printf(arena, "sha256:%s", sha256) : NULL;
}
