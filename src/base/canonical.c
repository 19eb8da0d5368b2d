#include "base/canonical.h"

#include "base/digest.h"
#include "base/error.h"
#include "base/json.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool reads_back(uint64_t digits, int exponent, double value)
{
	char text[48];

	snprintf(text, sizeof text, "%" PRIu64 "e%d", digits, exponent);
	return strtod(text, NULL) == value;
}

/* Find the fewest digits for which digits * 10^exponent reads back as the positive `value`. */
static uint64_t shortest_digits(int *exponent, double value)
{
	for (int precision = 0;; precision++) {
		char text[48], *at = text;
		uint64_t digits = 0;

		kb_format(text, sizeof text, "%.*e", precision, value);
		for (; *at != 'e'; at++)
			if (*at >= '0' && *at <= '9')
				digits = digits * 10 + (uint64_t)(*at - '0');
		*exponent = (int)strtol(at + 1, NULL, 10) - precision;
		if (precision == 16 || reads_back(digits, *exponent, value))
			return digits;
		/* Doubles are twice as far apart above a power of two, so the farther decimal may be the one. */
		if (reads_back(digits + 1, *exponent, value))
			return digits + 1;
	}
}

/* ECMAScript's Number::toString. */
void kb_json_write_number(kb_buf *out, double value)
{
	static const char zeros[] = "000000000000000000000";
	char digits[24];
	int exponent, count, point;

	if (value == floor(value) && fabs(value) <= KB_JSON_INTEGER_MAX) {
		kb_buf_add(out, digits, (size_t)snprintf(digits, sizeof digits, "%" PRId64, (int64_t)value));
		return;
	}
	if (value < 0)
		kb_buf_puts(out, "-");
	count = snprintf(digits, sizeof digits, "%" PRIu64, shortest_digits(&exponent, fabs(value)));
	point = count + exponent;
	while (count > 1 && digits[count - 1] == '0')
		digits[--count] = '\0';
	if (point > 21 || point <= -6)
		kb_buf_printf(out, "%c%s%se%+d", digits[0], count > 1 ? "." : "", digits + 1, point - 1);
	else if (point >= count)
		kb_buf_printf(out, "%s%.*s", digits, point - count, zeros);
	else if (point > 0)
		kb_buf_printf(out, "%.*s.%s", point, digits, digits + point);
	else
		kb_buf_printf(out, "0.%.*s%s", -point, zeros, digits);
}

static void write_string(kb_buf *out, const char *text)
{
	static const char special[] = "\"\\\b\f\n\r\t", letters[] = "\"\\bfnrt";

	kb_buf_puts(out, "\"");
	for (;; text++) {
		const char *start = text, *found;

		while ((unsigned char)*text >= 0x20 && *text != '"' && *text != '\\')
			text++;
		kb_buf_add(out, start, (size_t)(text - start));
		if (*text == '\0')
			break;
		if ((found = strchr(special, *text)) != NULL)
			kb_buf_add(out, (char[]){'\\', letters[found - special]}, 2);
		else
			kb_buf_printf(out, "\\u%04x", (unsigned)*text);
	}
	kb_buf_puts(out, "\"");
}

/*
 * UTF-8 sorts like UTF-16, except that U+E000 to U+FFFF come after the surrogate pairs. Only those
 * characters start with the bytes 0xee and 0xef.
 */
static int utf16_rank(unsigned char byte)
{
	return byte == 0xee || byte == 0xef ? byte + 0x100 : byte;
}

static int by_utf16(const void *left, const void *right)
{
	const unsigned char *a = *(unsigned char *const *)left, *b = *(unsigned char *const *)right;

	for (; *a != '\0' && *a == *b; a++)
		b++;
	return utf16_rank(*a) - utf16_rank(*b);
}

static void new_line(kb_buf *out, kb_json_style style, int depth)
{
	if (style != KB_JSON_CANONICAL)
		kb_buf_printf(out, "\n%*s", 2 * depth, "");
}

static void write_value(kb_buf *out, const json_t *value, kb_json_style style, int depth);

static void write_object(kb_buf *out, const json_t *object, kb_json_style style, int depth)
{
	kb_list keys = {0};
	const char *key;
	json_t *value;

	json_object_foreach ((json_t *)object, key, value)
		kb_list_add(&keys, key);
	out->failed |= keys.failed;
	if (style != KB_JSON_AS_BUILT && keys.count > 1)
		qsort(keys.items, keys.count, sizeof *keys.items, by_utf16);
	kb_buf_puts(out, "{");
	for (size_t i = 0; i < keys.count; i++) {
		kb_buf_puts(out, i > 0 ? "," : "");
		new_line(out, style, depth + 1);
		write_string(out, keys.items[i]);
		kb_buf_puts(out, style == KB_JSON_CANONICAL ? ":" : ": ");
		write_value(out, json_object_get(object, keys.items[i]), style, depth + 1);
	}
	if (keys.count > 0)
		new_line(out, style, depth);
	kb_buf_puts(out, "}");
	kb_list_dispose(&keys);
}

static void write_array(kb_buf *out, const json_t *array, kb_json_style style, int depth)
{
	const json_t *first = json_array_get(array, 0);
	bool nested = json_is_object(first) || json_is_array(first);

	kb_buf_puts(out, "[");
	for (size_t i = 0; i < json_array_size(array); i++) {
		if (i > 0)
			kb_buf_puts(out, nested || style == KB_JSON_CANONICAL ? "," : ", ");
		if (nested)
			new_line(out, style, depth + 1);
		write_value(out, json_array_get(array, i), style, depth + 1);
	}
	if (nested)
		new_line(out, style, depth);
	kb_buf_puts(out, "]");
}

static void write_value(kb_buf *out, const json_t *value, kb_json_style style, int depth)
{
	if (json_is_object(value))
		write_object(out, value, style, depth);
	else if (json_is_array(value))
		write_array(out, value, style, depth);
	else if (json_is_string(value))
		write_string(out, json_string_value(value));
	else if (json_is_number(value))
		kb_json_write_number(out, json_number_value(value));
	else if (json_is_boolean(value))
		kb_buf_puts(out, json_is_true(value) ? "true" : "false");
	else
		kb_buf_puts(out, "null");
}

void kb_json_write(kb_buf *out, const json_t *value, kb_json_style style)
{
	write_value(out, value, style, 0);
	new_line(out, style, 0);
}

kb_status kb_json_digest(char out[KB_ID_SIZE], json_t *value, kb_error *err)
{
	kb_buf text = {.failed = value == NULL};
	kb_status rc;

	kb_json_write(&text, value, KB_JSON_CANONICAL);
	KB_TRY(kb_buf_check(&text, err));
	rc = kb_sha256_id(out, text.data, text.len, err);
done:
	kb_buf_dispose(&text);
	json_decref(value);
	return rc;
}

void kb_json_put_text(kb_buf *out, const json_t *value)
{
	if (json_is_string(value))
		kb_buf_puts(out, json_string_value(value));
	else
		kb_json_write(out, value, KB_JSON_CANONICAL);
}

const char *kb_json_as_text(kb_arena *arena, const json_t *value)
{
	kb_buf text = {0};

	if (value == NULL || json_is_string(value))
		return kb_arena_copy(arena, json_string_value(value));
	kb_json_write(&text, value, KB_JSON_CANONICAL);
	return kb_arena_take(arena, &text);
}
