#include "init/command/numbers.h"

#include "base/text.h"
#include "formats/figure.h"
#include "formats/regex.h"
#include "init/command/words.h"
#include "init/search.h"

/* An address, a date, a time of day or one with commas is one number, and so is 1.5 ± 0.1. 64x64 is two, and f32x4 is
 * none. */
#define WITH_COMMAS "\\d{1,3}(?:,\\d{3})+\\.\\d+|\\d+(?:,\\d+)+(?= ?[A-Za-zµμ])|(?<==)\\d+(?:,\\d+)++(?!\\.)"
#define SPREAD "(?: *" KB_PLUS_MINUS " *[\\d.]+(?:e[+-]?\\d+)?%?| *\\(" KB_PLUS_MINUS " *[\\d.]+%?\\))?"
#define NUMBER \
	"\\b0x[0-9a-f]{6,}|(?<![\\w.,])(?:" WITH_COMMAS ")" SPREAD "|(?:(?<![\\w.])|\\G(?<=\\d)x\\K)" \
	"(?:\\d+(?:[:-]\\d+){2,}(?:[.,]\\d+)?|(?:(?<!-)-)?\\d+(?:\\.\\d+)?(?:e[+-]?\\d+)?" SPREAD ")"
#define SUMMARY_LABEL \
	"(?i)^\\W*(total|min(imum)?|max(imum)?|best|worst)( (elapsed|kernel|gpu|time|latency))*( \\(\\w+\\))?\\W*$"
#define TOTAL_WORDS KB_WORD("total|in all")
#define LIMIT_WORDS KB_WORD("peak|theoretical")

enum { LINES_MAX = 2000, WIDTH_MAX = 1000, NUMBERS_MAX = 20 };

/* In "150 ms, per call: 1.5 ms" and in "1.5 ms per call, 150 ms" the words go with the 1.5. */
static bool is_per_call(const kb_number *one)
{
	return kb_search_has(one->before,
	                     KB_WORDS_PER_CALL "[\\w ]*(\\(\\w+\\))? *[:=] *$|[^ ] *" KB_WORDS_PER_CALL " +$") ||
	       kb_search_has(one[1].before, "^ ?(each\\b|" KB_WORDS_PER_CALL ")(?! *[:=])");
}

static bool is_total(const kb_number *one)
{
	return !is_per_call(one) && !kb_search_has(one->label, KB_WORDS_TYPICAL) &&
	       kb_search_has(one->label, TOTAL_WORDS);
}

static int rank(const kb_number *one)
{
	int points = 8 * !kb_words_is_rate(one->unit) + 2 * kb_search_has(one->label, KB_WORDS_TYPICAL);

	if (is_per_call(one))
		return points + (kb_search_has(one->label, KB_WORD("min\\w*|max\\w*|best|worst")) ? 1 : 3);
	return points - 2 * (is_total(one) || kb_search_has(one->label, KB_WORDS_ATYPICAL));
}

/* A rate that the device could reach, and not one that was measured. */
static bool is_limit(const kb_number *one)
{
	return kb_words_is_rate(one->unit) && (kb_search_has(one->before, LIMIT_WORDS) ||
	                                       kb_search_has(one[1].before, "^[ (]*" LIMIT_WORDS "(?![\\w ]*[:=])"));
}

/* A label such as "mean ± std" is that of the mean. */
static bool is_spread(const kb_number *one)
{
	const char *ending = KB_WORDS_SPREAD "([ _(]+[mun]?s\\)?)?[ .:=(]*$";

	return kb_search_has(one->before, KB_PLUS_MINUS " *$") ||
	       ((kb_search_has(one->before, ending) || kb_search_has(one->label, ending)) &&
	        !kb_search_has(one->label, KB_PLUS_MINUS "|" KB_WORDS_TYPICAL));
}

/* In "n=8 ms=1.5" and "n=8 s=0.0015" the unit belongs to the second number, and in "m=8 s=2" to none. */
static void find_unit(kb_number *one, kb_arena *arena)
{
	const char *after = one[1].before, *word = after + strspn(after, " )]"), *rest;
	size_t len = strcspn(word, kb_search_has(word, "^[a-zµμ]+(?=/)" KB_WORDS_PER_CALL) ? "/" : " \t,.;:=|()[]");
	bool is_label = strchr(":=", word[len]) != NULL && word[len] != '\0' &&
	                word[len + 1 + strspn(word + len + 1, " ")] == '\0';

	if (!is_label && kb_printed_unit(&one->unit, word, len)) {
		one->suffix = kb_arena_printf(arena, "%.*s", (int)(word + len - after), after);
		one[1].before = word + len;
	} else if (kb_search_has(one->before, "\\S\\S[)\\]]* *[:=]\\s*$|[)\\]]\\s*$") ||
	           (kb_search_has(one->before, "[:=]\\s*$") && kb_search_has(one->digits, KB_WORDS_MEASURED))) {
		one->unit = kb_words_unit(&rest, one->before, arena);
	}
}

/* In "9 ms total, 1.5 ms avg" a word belongs to the number before it, and in "total 9 ms avg 1.5 ms" to the next. */
static const char *label_of(const kb_number *one, kb_arena *arena)
{
	const char *lead = kb_search_first(one->before, "[^,;|]*$", arena),
	           *trail = kb_search_first(one[1].before,
	                                    one[1].digits[0] == '\0' ? "^[^,;|]*" : "^[^,;|(]*(?=[,;|(])", arena);
	bool counts_calls = one[1].digits[0] != '\0' && kb_search_has(one[1].before, "^ (for|over|in) $") &&
	                    kb_search_has(one[2].before, "^ ?(iter|run|rep|call|launch|loop)");

	return kb_arena_printf(arena, "%s%s", kb_text_or(lead, ""), counts_calls ? " total" : kb_text_or(trail, ""));
}

/* "min/avg/max = 1.1/1.5/1.9 ms" has a label for each number, and the second of "1.5 (0.1) ms" is a spread. */
static void share_unit(kb_line *line, size_t last, kb_arena *arena)
{
	kb_number *all = line->numbers.items;
	size_t first = last;
	kb_texts labels;

	if (last > 0 && all[last - 1].unit == NULL && strchr(all[last - 1].digits, '.') != NULL &&
	    kb_search_has(all[last].before, "^ ?\\($") && all[last].suffix[0] == ')') {
		all[last - 1].unit = all[last].unit;
		all[last].label = "std";
		all[last].is_joined = true;
		return;
	}
	while (first > 0 && all[first - 1].unit == NULL && kb_search_has(all[first].before, "^ ?/ ?$"))
		first--;
	labels = kb_search_all(kb_text_or(kb_search_first(all[first].before, "\\w+(?: ?/ ?\\w+)+", arena), ""), "\\w+",
	                       arena);
	for (size_t i = 0; labels.count == last - first + 1 && i < labels.count; i++) {
		all[first + i].unit = all[last].unit;
		all[first + i].label = labels.items[i];
		all[first + i].is_joined = i > 0;
	}
}

static kb_line cut_line(kb_regex *regex, const char *text, size_t len, kb_arena *arena)
{
	kb_line self = {kb_arena_printf(arena, "%.*s", (int)len, text), .figure = SIZE_MAX};
	kb_error ignored;
	size_t at = 0;
	bool found;

	for (; self.numbers.count < NUMBERS_MAX && kb_regex_find(&found, regex, text, len, at, &ignored) == KB_OK &&
	       found;
	     at = regex->end)
		KB_PUSH(arena, &self.numbers,
		        (kb_number){
		                kb_arena_printf(arena, "%.*s", (int)(regex->start - at), text + at),
		                kb_arena_printf(arena, "%.*s", (int)(regex->end - regex->start), text + regex->start),
		                NULL, "", "", false});
	KB_PUSH(arena, &self.numbers,
	        (kb_number){kb_arena_printf(arena, "%.*s", (int)(len - at), text + at), "", NULL, "", "", false});
	for (size_t i = 0; i + 1 < self.numbers.count; i++)
		find_unit(&self.numbers.items[i], arena);
	for (size_t i = 0; i + 1 < self.numbers.count; i++) {
		self.numbers.items[i].label = label_of(&self.numbers.items[i], arena);
		if (self.numbers.items[i].unit != NULL)
			share_unit(&self, i, arena);
	}
	for (size_t i = 0; i + 1 < self.numbers.count; i++) {
		const kb_number *one = &self.numbers.items[i];

		if (one->unit != NULL && !is_limit(one) && !is_spread(one) &&
		    (self.figure == SIZE_MAX || rank(one) > rank(&self.numbers.items[self.figure])))
			self.figure = i;
	}
	return self;
}

static bool is_summary(const kb_line *line)
{
	const kb_number *one = &line->numbers.items[line->figure];

	return !is_per_call(one) && kb_search_has(one->before, SUMMARY_LABEL);
}

/* Beside "Time: 1.5 ms", lines such as "Total time: 150 ms" and "Min: 1.2 ms" are no further cases. */
static void drop_summaries(const kb_lines *all)
{
	bool has_other = false;

	KB_EACH (one, *all)
		has_other |= one->figure != SIZE_MAX && !kb_words_is_rate(one->numbers.items[one->figure].unit) &&
		             !is_summary(one);
	KB_EACH (one, *all)
		if (has_other && one->figure != SIZE_MAX && is_summary(one))
			one->figure = SIZE_MAX;
}

kb_lines kb_lines_cut(const char *sample, kb_arena *arena)
{
	kb_regex regex = {0};
	kb_lines all = {0};
	kb_error ignored;

	if (kb_regex_compile(&regex, NUMBER, 0, &ignored) != KB_OK)
		sample = "";
	for (size_t len; *sample != '\0' && all.count < LINES_MAX; sample += len + (sample[len] != '\0'))
		if ((len = strcspn(sample, "\n")) > 0 && len <= WIDTH_MAX) {
			kb_line one = cut_line(&regex, sample, len, arena);

			if (!arena->failed && kb_search_has(one.text, "\\w"))
				KB_PUSH(arena, &all, one);
		}
	kb_regex_dispose(&regex);
	drop_summaries(&all);
	return all;
}

bool kb_line_is_total(const kb_line *line)
{
	return !kb_words_is_rate(line->numbers.items[line->figure].unit) &&
	       is_total(&line->numbers.items[line->figure]);
}

bool kb_lines_are_alike(const kb_line *a, const kb_line *b)
{
	return a->numbers.count == b->numbers.count && a->figure == b->figure &&
	       (a->figure == SIZE_MAX || kb_words_quantity(a->numbers.items[a->figure].unit) ==
	                                         kb_words_quantity(b->numbers.items[b->figure].unit));
}

const kb_line *kb_lines_commonest(const kb_lines *all)
{
	const kb_line *best = NULL;
	long most = 0;

	KB_EACH (one, *all) {
		long points = 0;

		if (one->figure == SIZE_MAX || (best != NULL && kb_lines_are_alike(one, best)))
			continue;
		KB_EACH (other, *all)
			points += kb_lines_are_alike(one, other) ? 100 : 0;
		points += 4L * rank(&one->numbers.items[one->figure]) + (long)one->numbers.count;
		if (points > most) {
			most = points;
			best = one;
		}
	}
	return best;
}
