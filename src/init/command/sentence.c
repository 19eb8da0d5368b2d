/*
 * Lines with as many numbers, and their figure in the same place, are of one kind, and the commonest kind is taken.
 * What its lines share is fixed text, and what varies is named.
 */
#include "init/command/sentence.h"

#include "base/index.h"
#include "base/text.h"
#include "init/command/numbers.h"
#include "init/command/words.h"
#include "init/search.h"

#include <ctype.h>

enum { HEADINGS_MAX = 3, HEADING_DISTANCE_MAX = 12 };

typedef struct {
	kb_arena *arena;
	kb_texts axes;
	bool has_implementation;
} naming;

static void put_blanks(kb_buf *out, const char *blanks, size_t len, bool is_optional)
{
	kb_buf_printf(out, "%s%c", memchr(blanks, '\t', len) != NULL ? "\\s" : " ", is_optional ? '*' : '+');
}

/* Columns are often padded, so the blanks between words may be any number, and those at either end none. */
static void put_words(kb_buf *out, const kb_texts *words, size_t from, size_t to, kb_arena *arena)
{
	for (size_t i = from; i < to; i++)
		if (isspace((unsigned char)words->items[i][0]))
			put_blanks(out, words->items[i], strlen(words->items[i]),
			           i == 0 || i + 1 == words->count || !isalnum((unsigned char)words->items[i - 1][0]) ||
			                   !isalnum((unsigned char)words->items[i + 1][0]));
		else
			kb_buf_puts(out, kb_search_quote(words->items[i], arena));
}

static kb_texts words_of(const char *text, kb_arena *arena)
{
	return kb_search_all(text, "[\\wµμ]+(?:[-./+]\\w+)*|\\s+|.", arena);
}

static bool is_same_word(const char *a, const char *b)
{
	return kb_text_equal(a, b) || (isspace((unsigned char)a[0]) && isspace((unsigned char)b[0]));
}

static const char *label_in(const char *text, kb_arena *arena)
{
	return kb_search_first(text, "(?<it>[A-Za-z]\\w*(?i: size)?)(?:\\([^)]*\\))?[\\s:=(\\[#]*$", arena);
}

static const char *name_group(naming *names, const char *label, bool is_text)
{
	if (!names->has_implementation &&
	    (kb_search_has(kb_text_or(label, ""), KB_WORDS_IMPLEMENTATION) ||
	     (is_text && !kb_search_has(kb_text_or(label, ""), "(?i)type|mode|pass|layout")))) {
		names->has_implementation = true;
		return "implementation";
	}
	return kb_words_axis(&names->axes, kb_text_or(label, is_text ? "setting" : "n"), names->arena);
}

/* The text before number `index`. Returns whether it varies from line to line. */
static bool put_text(kb_buf *out, const kb_lines *kind, size_t index, naming *names)
{
	kb_arena *arena = names->arena;
	kb_texts first = words_of(kind->items[0].numbers.items[index].before, arena);
	size_t head = first.count, tail = first.count, fewest = first.count, most = first.count, start = out->len;
	kb_buf lead = {0};
	const char *label;

	KB_EACH (one, *kind) {
		kb_texts words = words_of(one->numbers.items[index].before, arena);
		size_t same = 0;

		fewest = words.count < fewest ? words.count : fewest;
		most = words.count > most ? words.count : most;
		while (same < head && same < words.count && is_same_word(first.items[same], words.items[same]))
			same++;
		head = same;
		for (same = 0; same < tail && same < words.count &&
		               is_same_word(first.items[first.count - 1 - same], words.items[words.count - 1 - same]);)
			same++;
		tail = same;
	}
	/* Lines that differ only by padding are the same. */
	if (head + tail >= fewest && most <= fewest + 1) {
		put_words(out, &first, 0, first.count, arena);
		return false;
	}
	while (head + tail >= fewest && head + tail > 0)
		*(head > 0 ? &head : &tail) -= 1;
	put_words(out, &first, 0, head, arena);
	for (size_t i = 0; i < head; i++)
		kb_buf_puts(&lead, first.items[i]);
	label = index > 0 &&
	                        kb_search_has(kind->items[0].numbers.items[index].before,
	                                      "^ ?([KMG]i?B?|B|bytes)\\b\\W*") &&
	                        head <= 1
	                ? kb_words_axis(&names->axes, "size_unit", arena)
	                : name_group(names, label_in(kb_buf_text(&lead), arena), true);
	kb_buf_printf(out, "%s(?<%s>\\S.*?)", index == 0 && out->len == start ? "^ *" : "", label);
	if (tail == 0 || !isspace((unsigned char)first.items[first.count - tail][0]))
		kb_buf_puts(out, " *");
	put_words(out, &first, first.count - tail, first.count, arena);
	kb_buf_dispose(&lead);
	return true;
}

/* A fraction is a setting only if it comes before the figure. */
static const char *axis_at(const kb_lines *kind, size_t index, bool *is_whole, naming *names)
{
	const kb_number *first = &kind->items[0].numbers.items[index];
	bool is_side = kb_text_equal(first->before, "x") || kb_text_equal(first[1].before, "x"), varies = false;
	bool is_measured = true;
	const char *label = kb_text_equal(first->before, "x") ? NULL : label_in(first->before, names->arena);

	*is_whole = true;
	KB_EACH (one, *kind) {
		const char *digits = one->numbers.items[index].digits;

		*is_whole &= digits[strspn(digits, "0123456789")] == '\0';
		varies |= !kb_text_equal(digits, first->digits);
		is_measured &= kb_search_has(digits, KB_WORDS_MEASURED);
	}
	if (first->unit != NULL || is_measured || kb_search_has(first->digits, "\\d[:-]\\d") ||
	    kb_search_has(first->before, "\\w\\.\\w+:$") || /* a line of a source file */
	    kb_search_has(kb_text_or(label, ""), KB_WORDS_NO_AXIS) ||
	    (!is_side && kb_search_has(first[1].before, "^(%|x\\b| ?(iter|runs|reps|times|cycles))")))
		return NULL;
	if (*is_whole ? !varies && label == NULL && !is_side : !varies || index > kind->items[0].figure)
		return NULL;
	return name_group(names, label, false);
}

/* What matches number `index` of all the lines. Without the digit, "sizes" would end in a time. */
static const char *form_of(const kb_lines *kind, size_t index)
{
	bool has_commas = false, has_spread = false;

	KB_EACH (one, *kind) {
		has_commas |= strchr(one->numbers.items[index].digits, ',') != NULL;
		has_spread |= kb_search_has(one->numbers.items[index].digits, KB_PLUS_MINUS);
	}
	if (has_spread)
		return "-?\\d[0-9.,e+-]*(?:[ (]*" KB_PLUS_MINUS " *[0-9.e+%-]+\\)?)?";
	return has_commas ? "\\d[0-9.,]*" : "-?\\d[0-9.e+-]*";
}

static void put_padding(kb_buf *out)
{
	if (out->len > 0 && !kb_text_ends(kb_buf_text(out), " *") && !kb_text_ends(kb_buf_text(out), "\\s*"))
		kb_buf_puts(out, " *");
}

/* The unit after number `index`. Returns whether the lines have several, as where a program scales each figure. */
static bool put_suffix(kb_buf *out, const kb_lines *kind, size_t index, kb_arena *arena)
{
	kb_texts all = {0};

	KB_EACH (one, *kind)
		if (!kb_texts_have(&all, one->numbers.items[index].suffix))
			KB_PUSH(arena, &all, one->numbers.items[index].suffix);
	KB_EACH (suffix, all) {
		kb_texts words = words_of(*suffix, arena);

		kb_buf_puts(out, all.count == 1 ? "" : suffix == all.items ? "(?:" : "|");
		put_words(out, &words, 0, words.count, arena);
	}
	kb_buf_puts(out, all.count == 1 ? "" : ")");
	return all.count > 1;
}

/* Many programs pick each time's unit by its size, so another launch or machine may print another. */
static void put_figure(kb_buf *out, const kb_lines *kind, kb_arena *arena)
{
	size_t index = kind->items[0].figure;
	kb_buf suffix = {0};
	bool is_rate = kb_words_is_rate(kind->items[0].numbers.items[index].unit),
	     is_scaled = put_suffix(&suffix, kind, index, arena), is_symbol = true;

	KB_EACH (one, *kind)
		is_symbol &= kb_search_has(one->numbers.items[index].suffix, "^ *[nuµμm]?s$");
	if (is_symbol)
		kb_buf_printf(out, "(?<time>%s *[nuµμm]?s\\b)", form_of(kind, index));
	else
		kb_buf_printf(out, is_scaled ? "(?<%s>%s%s)" : "(?<%s>%s)%s", is_rate ? "rate" : "time",
		              form_of(kind, index), kb_buf_text(&suffix));
	kb_buf_dispose(&suffix);
}

/* The first `count` numbers of the lines, as far as the last thing that is named. */
static void put_line(kb_buf *out, const kb_lines *kind, size_t count, naming *names)
{
	const kb_line *first = &kind->items[0];
	size_t needed = 0, start;
	kb_buf line = {0};

	for (size_t i = 0; i < count; i++) {
		bool is_last = i + 1 == first->numbers.count, is_whole;
		const char *axis;

		/* What follows the last number is seldom a second name, but often a verdict. */
		if (is_last && names->has_implementation && first->figure != SIZE_MAX)
			break;
		if (put_text(&line, kind, i, names)) {
			kb_buf_puts(&line, is_last ? "$" : "");
			needed = line.len;
		}
		if (is_last)
			break;
		put_padding(&line);
		if (i == first->figure) {
			put_figure(&line, kind, names->arena);
			needed = line.len;
		} else if ((axis = axis_at(kind, i, &is_whole, names)) != NULL) {
			kb_buf_printf(&line, "(?<%s>%s)", axis, is_whole ? "\\d+" : form_of(kind, i));
			needed = line.len;
		} else {
			kb_buf_puts(&line, kb_search_has(first->numbers.items[i].digits, KB_PLUS_MINUS)
			                           ? form_of(kind, i)
			                           : "\\S+?");
			put_suffix(&line, kind, i, names->arena);
			needed = first->numbers.items[i].is_joined && needed > 0 ? line.len : needed;
		}
	}
	start = needed > 0 && kb_text_starts(line.data, " *") ? strlen(" *") : 0;
	kb_buf_add(out, kb_buf_text(&line) + start, needed - start);
	kb_buf_dispose(&line);
}

/* "time: 1.5 ms" is also found in "total time: 9.5 ms", unless the pattern is tied to the start of the line. */
static void put_figure_line(kb_buf *out, const kb_lines *kind, const char *sample, naming *names)
{
	kb_buf line = {0};
	const char *anchored;

	put_line(&line, kind, kind->items[0].numbers.count, names);
	anchored = kb_arena_printf(names->arena, "^ *%s", kb_buf_text(&line));
	kb_buf_puts(out, kb_search_all(sample, anchored, names->arena).count <
	                                 kb_search_all(sample, kb_buf_text(&line), names->arena).count
	                         ? anchored
	                         : kb_buf_text(&line));
	kb_buf_dispose(&line);
}

/* The names in a line such as "n=64: ours 1.5 ms, torch 2.5 ms", and in `*first` the index of its first figure. */
static kb_texts rivals_in(size_t *first, const kb_line *line, kb_arena *arena)
{
	const kb_number *best = &line->numbers.items[line->figure];
	kb_texts names = {0};

	for (size_t i = line->numbers.count; i-- > 0;) {
		const kb_number *one = &line->numbers.items[i];
		const char *name = kb_search_first(one->before,
		                                   "(?<it>[A-Za-z][\\w.+-]*(?: \\+ \\w+)?)(?i: time)?[\\s:=]+$", arena);

		if (!kb_text_equal(one->unit, best->unit))
			continue;
		/* The passes do different work, so one expression cannot turn both their rates into times. */
		if (name == NULL || (kb_words_is_rate(one->unit) && kb_search_has(name, "^" KB_WORDS_PASS "$")) ||
		    !kb_text_equal(one->suffix, best->suffix) || kb_texts_have(&names, name) ||
		    kb_search_has(one->label, KB_WORDS_TYPICAL "|" KB_WORDS_ATYPICAL))
			return (kb_texts){0};
		KB_PUSH(arena, &names, name);
		*first = i;
	}
	return names;
}

/* The start of such a line is a heading for each of its figures. */
static void put_rivals(kb_buf *out, const kb_lines *kind, const kb_texts *rivals, size_t first, naming *names)
{
	const char *group =
	        name_group(names, kb_search_has(rivals->items[0], "^" KB_WORDS_PASS "$") ? "pass" : NULL, true);

	put_line(out, kind, first, names);
	kb_buf_printf(out, "%s\\b(?<%s>", out->len > 0 ? "|" : "", group);
	for (size_t i = rivals->count; i-- > 0;)
		kb_buf_printf(out, "%s%s", kb_search_quote(rivals->items[i], names->arena), i > 0 ? "|" : ")");
	kb_buf_puts(out, "(?i: time)?[ \\t:=]+");
	put_figure(out, kind, names->arena);
}

/* Of each run of the lines that are like `model`, the line that is `distance` before it. */
static kb_lines lines_before(const kb_lines *all, const kb_line *model, size_t distance, kb_arena *arena)
{
	kb_lines found = {0};
	bool are_alike = true;

	for (size_t i = 0, gap = 0; i < all->count; i++) {
		if (!kb_lines_are_alike(&all->items[i], model)) {
			gap++;
			continue;
		}
		if ((gap > 0 || i == 0) && (gap < distance || all->items[i - distance].figure != SIZE_MAX))
			return (kb_lines){0};
		if (gap > 0)
			KB_PUSH(arena, &found, all->items[i - distance]);
		gap = 0;
	}
	KB_EACH (one, found)
		are_alike &= kb_lines_are_alike(one, found.items);
	/* As with the names "Kernel 1" and "cub": their numbers are then only text. */
	for (size_t i = 0; !are_alike && i < found.count; i++) {
		kb_line whole = {found.items[i].text, .figure = SIZE_MAX};

		KB_PUSH(arena, &whole.numbers, (kb_number){whole.text, "", NULL, "", "", false});
		found.items[i] = arena->failed ? found.items[i] : whole;
	}
	return found;
}

/* Whether two headings start with the same word, and have as many numbers. */
static bool start_alike(const kb_line *a, const kb_line *b, kb_arena *arena)
{
	const char *word = kb_search_first(a->text, "[A-Za-z]+", arena);

	return word != NULL && kb_lines_are_alike(a, b) &&
	       kb_text_equal(word, kb_search_first(b->text, "[A-Za-z]+", arena));
}

/* The same for a heading that holds for several runs: the latest line like the one `distance` before the first run. */
static kb_lines lines_above(const kb_lines *all, const kb_line *model, size_t distance, kb_arena *arena)
{
	const kb_line *latest = NULL;
	kb_lines found = {0};

	KB_EACH (one, *all) {
		if (!kb_lines_are_alike(one, model)) {
			latest = latest != NULL && start_alike(one, latest, arena) ? one : latest;
			continue;
		}
		if (latest == NULL &&
		    ((size_t)(one - all->items) < distance || (latest = one - distance)->figure != SIZE_MAX))
			break;
		if (!kb_lines_are_alike(one - 1, model))
			KB_PUSH(arena, &found, *latest);
	}
	return found;
}

/* The lines with the figures, and the headings that have been chosen for them. */
typedef struct {
	const kb_lines *all;
	const kb_line *model;
	kb_lines headings[HEADINGS_MAX];
	size_t count;
} outline;

/* How many of the lines differ from an earlier one, and from its headings, only in what was measured. */
static size_t count_repeats(const outline *self)
{
	kb_index seen = {0};
	kb_error ignored;
	size_t repeats = 0, runs = 0;

	KB_EACH (one, *self->all) {
		kb_buf key = {0};

		if (!kb_lines_are_alike(one, self->model))
			continue;
		runs += one == self->all->items || !kb_lines_are_alike(one - 1, self->model);
		for (size_t i = 0; i < self->count && runs <= self->headings[i].count; i++)
			kb_buf_printf(&key, "%s\n", self->headings[i].items[runs - 1].text);
		KB_EACH (number, one->numbers)
			kb_buf_printf(&key, "%s%s", number->before,
			              number->unit == NULL && strchr(number->digits, '.') == NULL ? number->digits
			                                                                          : "");
		kb_buf_replace(&key, " ", "");
		repeats += kb_index_has(&seen, kb_buf_text(&key));
		kb_index_set(&seen, kb_buf_text(&key), 0, &ignored);
		kb_buf_dispose(&key);
	}
	kb_index_dispose(&seen);
	return repeats;
}

/*
 * A heading without fixed text would match any line, so it is found by the figure on the next. The pattern so far
 * becomes group 1 for that. Returns false unless all of them look like names.
 */
static bool put_bare_heading(kb_buf *out, const kb_lines *kind, const char *group, kb_arena *arena)
{
	const char *figures;

	KB_EACH (one, *kind)
		if (!kb_search_has(one->text, "^ *[A-Za-z].{0,59}$") || kb_search_has(one->text, "\\d\\.\\d\\d"))
			return false;
	figures = kb_text_or(kb_arena_take(arena, out), "");
	kb_buf_printf(out, "(%s)|^(?!.*(?1)) *(?<%s>\\w.*?) *$(?=\\W*\\n.*(?1))", figures, group);
	return true;
}

/* With `is_for_name` it must name the implementation, and otherwise tell apart lines that would be pooled. */
static bool put_heading(kb_buf *out, outline *self, bool is_for_name, naming *names)
{
	size_t repeats = count_repeats(self);
	bool is_put = false;

	if (self->count == HEADINGS_MAX || (!is_for_name && repeats == 0))
		return false;
	for (size_t i = 0; i < (size_t)2 * HEADING_DISTANCE_MAX && !is_put; i++) {
		kb_lines kind = (i < HEADING_DISTANCE_MAX ? lines_before : lines_above)(
		        self->all, self->model, i % HEADING_DISTANCE_MAX + 1, names->arena);
		outline with = *self;
		naming tried = *names;
		kb_buf heading = {0};
		bool varies = false;
		const char *bare;

		with.headings[with.count++] = kind;
		KB_EACH (one, kind)
			varies |= !kb_text_equal(one->text, kind.items[0].text);
		if (varies && (is_for_name ? kb_search_has(kind.items[0].text, KB_WORDS_IMPLEMENTATION "\\W*\\w+\\W*$")
		                           : count_repeats(&with) < repeats))
			put_line(&heading, &kind, kind.items[0].numbers.count, &tried);
		bare = kb_search_first(kb_buf_text(&heading), "^\\^ \\*\\(\\?<(?<it>\\w+)>[^)]*\\) \\*\\$?$",
		                       names->arena);
		if (bare != NULL)
			is_put = i == 0 && self->count == 0 && put_bare_heading(out, &kind, bare, names->arena);
		else if ((is_put = heading.len > 0)) /* A name that no fixed text follows ends at the next number. */
			kb_buf_printf(out, "|%s%s", heading.data,
			              kb_text_ends(heading.data, "?) *") ? "(?<![\\w.])-?\\d" : "");
		if (is_put) {
			*names = tried;
			*self = with;
		}
		kb_buf_dispose(&heading);
	}
	return is_put;
}

bool kb_sentence_has_figure(const char *sample)
{
	kb_arena arena = {0};
	kb_lines all = kb_lines_cut(sample, &arena);
	bool found = kb_lines_commonest(&all) != NULL;

	kb_arena_dispose(&arena);
	return found;
}

bool kb_sentence_is_total(const char *sample, kb_arena *arena)
{
	kb_lines all = kb_lines_cut(sample, arena);
	const kb_line *model = kb_lines_commonest(&all);

	return model != NULL && kb_line_is_total(model);
}

static bool has_quantity(const kb_line *line, kb_quantity quantity)
{
	KB_EACH (number, line->numbers)
		if (number->unit != NULL && kb_words_quantity(number->unit) == quantity)
			return true;
	return false;
}

kb_texts kb_sentence_unread(const char *sample, const char *pattern, const char *unit, kb_arena *arena)
{
	kb_lines all = kb_lines_cut(sample, arena);
	kb_texts unread = {0};

	KB_EACH (one, all)
		if (has_quantity(one, kb_words_quantity(unit)) && !kb_search_has(one->text, pattern))
			KB_PUSH(arena, &unread, one->text);
	return unread;
}

json_t *kb_sentence_propose(const char *sample, kb_arena *arena)
{
	kb_lines all = kb_lines_cut(sample, arena), kind = {0};
	const kb_line *model = kb_lines_commonest(&all);
	outline headed = {&all, model, .count = 0};
	naming names = {.arena = arena};
	kb_buf pattern = {0};
	size_t first = 0;
	kb_texts rivals;

	KB_EACH (one, all)
		if (model != NULL && kb_lines_are_alike(one, model))
			KB_PUSH(arena, &kind, *one);
	if (model == NULL || kind.count == 0)
		return NULL;
	if ((rivals = rivals_in(&first, model, arena)).count > 1)
		put_rivals(&pattern, &kind, &rivals, first, &names);
	else
		put_figure_line(&pattern, &kind, sample, &names);
	if (!names.has_implementation)
		put_heading(&pattern, &headed, true, &names);
	while (put_heading(&pattern, &headed, false, &names))
		continue;
	return json_pack("{ss ss ss}", "format", "pattern", "pattern", kb_text_or(kb_arena_take(arena, &pattern), ""),
	                 "unit", model->numbers.items[model->figure].unit);
}
