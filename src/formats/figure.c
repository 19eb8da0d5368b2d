#include "formats/figure.h"

#include "base/error.h"
#include "base/text.h"

#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#define BLANKS " \t"
#define DIGITS "0123456789"

bool kb_printed_unit(const char **name, const char *text, size_t len)
{
	static const kb_pair words[] = {
	        {"ns", "ns"},           {"us", "us"},           {"ms", "ms"},           {"nsec", "ns"},
	        {"nanoseconds", "ns"},  {"usec", "us"},         {"microseconds", "us"}, {"msec", "ms"},
	        {"milliseconds", "ms"}, {"sec", "s"},           {"secs", "s"},          {"seconds", "s"},
	        {"second", "s"},        {"gb/sec", "GB/s"},     {"mb/sec", "MB/s"},     {"gflops", "GFLOP/s"},
	        {"tflops", "TFLOP/s"},  {"gflop/s", "GFLOP/s"}, {"tflop/s", "TFLOP/s"}};
	kb_measure measure;
	kb_error ignored;
	char word[32];

	snprintf(word, sizeof word, "%.*s", (int)len, text);
	*name = kb_measure_parse(&measure, word, &ignored) == KB_OK ? measure.name : NULL;
	for (size_t i = 0; i < KB_COUNT(words); i++)
		if (strcasecmp(word, words[i].name) == 0)
			*name = words[i].value;
	return *name != NULL;
}

const char *kb_heading_unit(const char *heading)
{
	size_t end = strlen(heading), start;
	const char *unit;

	while (end > 0 && strchr(")]", heading[end - 1]) != NULL)
		end--;
	for (start = end; start > 0 && strchr(" _([", heading[start - 1]) == NULL;)
		start--;
	if (start >= strlen("per_") && strncasecmp(heading + start - strlen("per_"), "per", strlen("per")) == 0 &&
	    (start == strlen("per_") || strchr(" _([", heading[start - strlen("_per_")]) != NULL))
		return NULL;
	return kb_printed_unit(&unit, heading + start, end - start) ? unit : NULL;
}

bool kb_units_are_alike(const char *a, const char *b)
{
	kb_measure first, second;
	kb_error ignored;

	return a != NULL && b != NULL && kb_measure_parse(&first, a, &ignored) == KB_OK &&
	       kb_measure_parse(&second, b, &ignored) == KB_OK && first.quantity == second.quantity;
}

static bool is_among(const char *text, const char *const *words)
{
	while (*words != NULL && strcasecmp(text, *words) != 0)
		words++;
	return *words != NULL;
}

bool kb_figure_is_failure(const char *text)
{
	return is_among(text, (const char *const[]){"fail", "failed", "error", NULL});
}

bool kb_figure_is_absent(const char *text)
{
	return kb_figure_is_failure(text) ||
	       is_among(text, (const char *const[]){"", "-", "--", "n/a", "na", "nan", "inf", "none", "oom",
	                                            "out of memory", "skip", "skipped", "unsupported", NULL});
}

static kb_status parse_plain(kb_printed_figure *out, const char *text, const char *unit, kb_error *err)
{
	const char *decimals = text + strspn(text, "+-0123456789"), *exponent;
	locale_t own = uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
	size_t places = *decimals == '.' ? strspn(decimals + 1, "0123456789") : 0;
	char *end;

	out->value = strtod(text, &end);
	out->value = kb_figure_is_absent(text) ? NAN : out->value;
	uselocale(own);
	if (!isfinite(out->value))
		return KB_OK;
	exponent = decimals + (*decimals == '.') + places;
	out->last_digit = pow(10, (exponent < end ? (double)strtol(exponent + 1, NULL, 10) : 0) - (double)places);
	if (end == text || strspn(text, "0123456789.eE+-") < (size_t)(end - text) ||
	    (*(end += strspn(end, BLANKS)) != '\0' && !kb_printed_unit(&unit, end, strlen(end))))
		return kb_fail(err, KB_EINPUT, "\"%.80s\" is not a number like 12.5", text);
	return kb_measure_parse(&out->measure, unit, err);
}

/* Without the commas of 1,234.5 or 1,234,567. That of 1,234 may be a decimal one. */
static kb_status ungroup(const char **text, kb_arena *arena, kb_error *err)
{
	size_t len = strspn(*text, DIGITS), groups = 0;
	bool is_grouped = len >= 1 && len <= 3;
	kb_buf plain = {0};

	for (; (*text)[len] == ',' && strspn(*text + len + 1, DIGITS) == 3; len += 4)
		groups++;
	if (!is_grouped || groups == 0 || strchr(*text + len, ',') != NULL)
		return KB_OK;
	if (groups == 1 && (*text)[len] != '.')
		return kb_fail(err, KB_EINPUT,
		               "the comma of \"%.80s\" may mark thousands or decimals; pipe the output through tr -d , "
		               "or tr , .",
		               *text);
	kb_buf_puts(&plain, *text);
	kb_buf_replace(&plain, ",", "");
	*text = kb_text_or(kb_arena_take(arena, &plain), "");
	return kb_arena_check(arena, err);
}

static const char *const spread_signs[] = {"±", "+/-", "+-"};

bool kb_figure_is_spread(const char *text, size_t offset)
{
	while (offset > 0 && text[offset - 1] == ' ')
		offset--;
	for (size_t i = 0; i < KB_COUNT(spread_signs); i++)
		if (offset >= strlen(spread_signs[i]) &&
		    kb_text_starts(text + offset - strlen(spread_signs[i]), spread_signs[i]))
			return true;
	return false;
}

/* "1.5 ± 0.1 ms", "1.5 ms ± 90 us" and "1.5 (±6%) ms" all become "1.5 ms". */
static const char *drop_spread(const char *text, kb_arena *arena)
{
	for (size_t i = 0; i < KB_COUNT(spread_signs); i++) {
		const char *end = strstr(text, spread_signs[i]), *rest;

		if (end == NULL)
			continue;
		rest = end + strlen(spread_signs[i]);
		while (end > text && strchr(" (", end[-1]) != NULL)
			end--;
		if (end > text)
			return kb_arena_printf(arena, "%.*s%s", (int)(end - text), text,
			                       strchr(DIGITS, end[-1]) != NULL ? rest + strspn(rest, DIGITS " .,e+-%)")
			                                                       : "");
	}
	return text;
}

kb_status kb_figure_parse(kb_printed_figure *out, const char *text, const char *unit, kb_arena *arena, kb_error *err)
{
	text = drop_spread(text, arena);
	KB_PASS(ungroup(&text, arena, err));
	return parse_plain(out, text, unit, err);
}
