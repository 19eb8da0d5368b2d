#include "init/search.h"

#include "base/text.h"
#include "formats/regex.h"

/* All that init finds is a guess, so a search that takes too long just ends. */
static kb_texts search(const char *text, const char *pattern, size_t most, kb_arena *arena)
{
	size_t len = strlen(text), offset = 0;
	kb_regex regex = {0};
	kb_texts taken = {0};
	kb_error ignored;
	bool found = kb_regex_compile(&regex, pattern, 0, &ignored) == KB_OK;

	while (found && taken.count < most && kb_regex_find(&found, &regex, text, len, offset, &ignored) == KB_OK &&
	       found) {
		const char *group = kb_regex_group(NULL, &regex, "it", arena);

		KB_PUSH(arena, &taken,
		        group != NULL
		                ? group
		                : kb_arena_printf(arena, "%.*s", (int)(regex.end - regex.start), text + regex.start));
		offset = regex.end > offset ? regex.end : offset + 1;
	}
	kb_regex_dispose(&regex);
	return taken;
}

kb_texts kb_search_all(const char *text, const char *pattern, kb_arena *arena)
{
	return search(text, pattern, SIZE_MAX, arena);
}

const char *kb_search_first(const char *text, const char *pattern, kb_arena *arena)
{
	kb_texts taken = search(text, pattern, 1, arena);

	return taken.count > 0 ? taken.items[0] : NULL;
}

bool kb_search_has(const char *text, const char *pattern)
{
	kb_arena arena = {0};
	bool found = search(text, pattern, 1, &arena).count > 0;

	kb_arena_dispose(&arena);
	return found;
}

const char *kb_search_quote(const char *text, kb_arena *arena)
{
	kb_buf quoted = {0};

	for (; *text != '\0'; text++)
		kb_buf_printf(&quoted, "%s%c", strchr("\\^$.|?*+()[]{}", *text) != NULL ? "\\" : "", *text);
	return kb_text_or(kb_arena_take(arena, &quoted), "");
}
