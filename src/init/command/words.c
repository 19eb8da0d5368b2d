#include "init/command/words.h"

#include "base/text.h"
#include "formats/figure.h"
#include "init/search.h"

const char *kb_words_unit(const char **rest, const char *label, kb_arena *arena)
{
	const char *stem =
	        kb_text_or(kb_search_first(label, "^(?<it>.*?)[ _]?" KB_WORDS_PER_CALL "[\\s)\\]:=]*$", arena), label);
	/* "time/ms" is a time, but "tokens/ms" and "MB_per_sec" are not. */
	const char *ending =
	                   kb_search_first(stem,
	                                   "(?i)(?<![a-z])per[\\s_]+[a-z]+\\W*$(*COMMIT)(*FAIL)|"
	                                   "(?:^|[\\s_(\\[]+|(?<=time|latency|\\bt)/)[a-zµμ]+(?:/s|/sec)?[\\s)\\]:=]*$",
	                                   arena),
	           *word = ending != NULL ? ending + strspn(ending, " \t_([/") : "", *unit;

	*rest = label;
	if (ending == NULL || !kb_printed_unit(&unit, word, strcspn(word, " \t)]:=")))
		return NULL;
	*rest = kb_arena_printf(arena, "%.*s", (int)(strlen(stem) - strlen(ending)), stem);
	return unit;
}

kb_quantity kb_words_quantity(const char *unit)
{
	kb_measure measure;
	kb_error ignored;

	return kb_measure_parse(&measure, unit, &ignored) == KB_OK ? measure.quantity : KB_TIME;
}

bool kb_words_is_rate(const char *unit)
{
	return kb_quantity_is_rate(kb_words_quantity(unit));
}

const char *kb_words_better_unit(const char *first, const char *second)
{
	return first == NULL || (second != NULL && kb_words_is_rate(first) && !kb_words_is_rate(second)) ? second
	                                                                                                 : first;
}

const char *kb_words_axis(kb_texts *taken, const char *label, kb_arena *arena)
{
	kb_texts parts = kb_search_all(kb_text_or(label, ""), "[A-Za-z][A-Za-z0-9_]{0,26}", arena);
	const char *stem = parts.count > 0 ? parts.items[0] : "n", *name;

	for (size_t i = 1; i < parts.count && strlen(stem) + strlen(parts.items[i]) < 27; i++)
		stem = kb_arena_printf(arena, "%s_%s", stem, parts.items[i]);
	name = stem;
	for (int number = 2; kb_texts_have(taken, name) || kb_search_has(name, "^(time|rate|implementation)$");
	     number++)
		name = kb_arena_printf(arena, "%s%d", stem, number);
	KB_PUSH(arena, taken, name);
	return name;
}
