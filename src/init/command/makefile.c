#include "init/command/makefile.h"

#include "base/text.h"
#include "init/search.h"

#include <stdio.h>

enum { WORD_MAX = 256, DEPTH_MAX = 8 };

static void first_word(char out[WORD_MAX], const char *text)
{
	text += strspn(text, " \t");
	snprintf(out, WORD_MAX, "%.*s", (int)strcspn(text, " \t\n#;"), text);
}

/* What follows the "=", ":=" or "?=" of the first line that sets this variable. */
static const char *value_of(const char *makefile, const char *name, size_t len)
{
	for (const char *line = makefile; *line != '\0'; line = kb_text_next_line(line))
		if (strncmp(line, name, len) == 0 && line[len + strspn(line + len, " \t:?")] == '=')
			return strchr(line, '=') + 1;
	return "";
}

/* Replace each $(NAME) by the first word of its value. */
static void expand(char word[WORD_MAX], const char *makefile)
{
	char value[WORD_MAX], next[WORD_MAX], *dollar;

	for (int i = 0; i < DEPTH_MAX && (dollar = strchr(word, '$')) != NULL && dollar[1] != '\0'; i++) {
		size_t len = strcspn(dollar + 2, ")}");

		first_word(value, value_of(makefile, dollar + 2, len));
		snprintf(next, sizeof next, "%.*s%s%s", (int)(dollar - word), word, value,
		         dollar + 2 + len + (dollar[2 + len] != '\0'));
		memcpy(word, next, WORD_MAX);
	}
}

/* The colon of a line that is a rule, or NULL. */
static const char *rule_colon(const char *line)
{
	const char *colon = line + strcspn(line, ":=#\n");

	return strchr("\t.%", line[0]) == NULL && *colon == ':' && colon[strspn(colon, ":")] != '=' ? colon : NULL;
}

const char *kb_makefile_default(const char *makefile, kb_arena *arena)
{
	const char *line = makefile, *colon = NULL;
	char target[WORD_MAX];

	while (*line != '\0' && (colon = rule_colon(line)) == NULL)
		line = kb_text_next_line(line);
	if (colon == NULL)
		return NULL;
	first_word(target, line);
	target[strcspn(target, ":")] = '\0';
	/* Such a first rule stands for its prerequisites. */
	if (kb_text_equal(target, "all") || kb_text_equal(target, "default") || kb_text_equal(target, "build"))
		first_word(target, colon + 1);
	expand(target, makefile);
	return target[0] != '\0' && !kb_search_has(target, "\\$|\\.(cu|c|cc|cpp)$") ? kb_arena_copy(arena, target)
	                                                                            : NULL;
}

static const char *stem_of(const char *source, kb_arena *arena)
{
	return kb_arena_printf(arena, "%.*s", (int)strcspn(source, "."), source);
}

const char *kb_makefile_target(const char *makefile, const char *source, kb_arena *arena)
{
	const char *stem = stem_of(source, arena);
	kb_texts named = kb_search_all(
	        makefile,
	        kb_arena_printf(arena, "^(?<it>[\\w$][^\\s:=]*) *:(?!=)(.*\\n\\t)*.*(?<![\\w-])(%s|%s\\.o)\\b",
	                        kb_search_quote(source, arena), kb_search_quote(stem, arena)),
	        arena);
	const char *prefix = kb_search_first(makefile, "^(?<it>[^\\s:%]*)% *: *\\S*%\\.c", arena);
	char target[WORD_MAX];

	KB_EACH (one, named) {
		first_word(target, *one);
		expand(target, makefile);
		if (!kb_search_has(target, "[$%]|\\.(o|ptx|s|cubin)$|^(all|clean|format|lint|run\\w*)$"))
			return kb_arena_copy(arena, target);
	}
	if (prefix == NULL)
		return NULL;
	first_word(target, prefix);
	expand(target, makefile);
	return kb_arena_printf(arena, "%s%s", target, stem);
}

const char *kb_makefile_output(const char *makefile, const char *source, const char *target, kb_arena *arena)
{
	const char *rule =
	        kb_search_first(makefile,
	                        kb_arena_printf(arena, "^[\\w$][^\\s:=]* *:(?!=).*(?<![\\w-])%s\\b.*(?<it>(\\n\\t.*)+)",
	                                        kb_search_quote(source, arena)),
	                        arena);
	kb_texts variables = kb_search_all(kb_text_or(rule, ""), "\\$[({](?<it>\\w+)", arena);
	const char *given = kb_search_first(kb_text_or(rule, ""), "\\s-o\\s*(?<it>\\S+)", arena);
	char word[WORD_MAX];
	kb_buf path = {0};

	KB_EACH (name, variables) {
		const char *value = value_of(makefile, *name, strlen(*name));

		if (given == NULL)
			given = kb_search_first(kb_arena_printf(arena, "%.*s", (int)strcspn(value, "\n"), value),
			                        "(^|\\s)-o\\s*(?<it>\\S+)", arena);
	}
	kb_buf_puts(&path, kb_text_or(given, ""));
	kb_buf_replace(&path, "$@", kb_text_or(target, ".o"));
	first_word(word, kb_buf_text(&path));
	kb_buf_dispose(&path);
	expand(word, makefile);
	return word[0] != '\0' && !kb_search_has(word, "[$%]|^/|\\.(o|ptx|s|cubin)$") ? kb_arena_copy(arena, word)
	                                                                              : NULL;
}
