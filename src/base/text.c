#include "base/text.h"

#include "base/error.h"
#include "base/file.h"
#include "base/format.h"

#include <fnmatch.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

typedef struct {
	size_t width;
	bool big_endian;
} encoding;

/* Without a byte-order mark, the zero bytes of a first ASCII character give the encoding away. */
static encoding detect_encoding(const uint8_t *data, size_t len)
{
	if (len >= 4 && data[0] == 0 && data[1] == 0)
		return (encoding){4, true};
	if (len >= 4 && data[2] == 0 && data[3] == 0)
		return (encoding){4, false};
	if (len >= 2 && (data[0] == 0 || (data[0] == 0xfe && data[1] == 0xff)))
		return (encoding){2, true};
	if (len >= 2 && (data[1] == 0 || (data[0] == 0xff && data[1] == 0xfe)))
		return (encoding){2, false};
	return (encoding){1, false};
}

static uint32_t unit_at(const uint8_t *data, encoding form)
{
	uint32_t unit = 0;

	for (size_t i = 0; i < form.width; i++)
		unit = unit << 8 | data[form.big_endian ? i : form.width - 1 - i];
	return unit;
}

/* Returns the bytes used, or 0 if they are no character. */
static size_t next_character(int32_t *out, const uint8_t *data, size_t len, encoding form)
{
	uint32_t unit, low;

	if (form.width == 1) {
		utf8proc_ssize_t used = utf8proc_iterate(data, (utf8proc_ssize_t)len, out);

		return used > 0 ? (size_t)used : 0;
	}
	if (len < form.width || (unit = unit_at(data, form)) > 0x10ffff)
		return 0;
	*out = (int32_t)unit;
	if (unit < 0xd800 || unit > 0xdfff)
		return form.width;
	if (form.width != 2 || unit > 0xdbff || len < 4 || (low = unit_at(data + 2, form)) >> 10 != 0x37)
		return 0;
	*out = (int32_t)(0x10000 + ((unit & 0x3ff) << 10 | (low & 0x3ff)));
	return 4;
}

kb_status kb_text_decode(kb_buf *out, const kb_buf *raw, kb_error *err)
{
	const uint8_t *data = (const uint8_t *)kb_buf_text(raw);
	size_t len = raw->len;
	encoding form = detect_encoding(data, len);
	int32_t previous = '\n', character = 0;
	uint8_t bytes[4];

	kb_buf_puts(out, "");
	for (size_t at = 0, used; at < len; at += used) {
		used = next_character(&character, data + at, len - at, form);
		if (used == 0 || character == 0)
			return kb_fail(err, KB_EINPUT, "line %zu is not UTF-8 or UTF-16 text; save it as UTF-8",
			               kb_text_line(kb_buf_text(out), out->len));
		/* Files that were joined have a mark at the start of each part. */
		if (character == 0xfeff && (previous == '\n' || previous == '\r'))
			continue;
		if (character == '\r')
			kb_buf_puts(out, "\n");
		else if (character != '\n' || previous != '\r')
			kb_buf_add(out, bytes, (size_t)utf8proc_encode_char(character, bytes));
		previous = character;
	}
	return kb_buf_check(out, err);
}

kb_status kb_text_load(kb_buf *out, const char *path, size_t limit, kb_error *err)
{
	kb_buf raw = {0};
	kb_status rc;

	KB_TRY(kb_file_read(&raw, path, limit, err));
	rc = kb_text_decode(out, &raw, err);
	rc = kb_within(rc, err, "%s", path);
done:
	kb_buf_dispose(&raw);
	return rc;
}

size_t kb_text_line(const char *text, size_t offset)
{
	size_t line = 1;

	for (size_t i = 0; i < offset; i++)
		line += text[i] == '\n';
	return line;
}

size_t kb_text_prefix(const char *text, size_t count)
{
	size_t len = 0;

	for (; text[len] != '\0'; len++)
		if ((text[len] & 0xc0) != 0x80 && count-- == 0)
			break;
	return len;
}

char *kb_text_slug(char *out, size_t size, const char *text, const char *keep)
{
	size_t len = 0;

	for (; *text != '\0' && len + 1 < size; text++) {
		char c = (char)(*text >= 'A' && *text <= 'Z' ? *text - 'A' + 'a' : *text);

		if ((c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || (len > 0 && strchr(keep, c) != NULL))
			out[len++] = c;
		else if (len > 0 && out[len - 1] != '-')
			out[len++] = '-';
	}
	while (len > 0 && out[len - 1] == '-')
		len--;
	out[len] = '\0';
	if (len == 0)
		snprintf(out, size, "run");
	return out;
}

bool kb_text_is_hex(const char *text, size_t len)
{
	return strspn(text, "0123456789abcdef") == len && text[len] == '\0';
}

/* Line separators and bidirectional controls rearrange a screen as well as an escape sequence does. */
bool kb_character_is_unsafe(int32_t character)
{
	int32_t c = character;

	return c < 0x20 || (c >= 0x7f && c <= 0x9f) || (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

char *kb_escape(char *out, size_t size, const char *text)
{
	size_t len = 0;

	while (*text != '\0') {
		int32_t character;
		utf8proc_ssize_t used = utf8proc_iterate((const uint8_t *)text, -1, &character);
		bool safe = used > 0 && !kb_character_is_unsafe(character);
		size_t needed = safe ? (size_t)used : 4;

		if (len + needed >= size)
			break;
		if (safe)
			memcpy(out + len, text, needed);
		else
			snprintf(out + len, 5, "\\x%02x", (unsigned char)*text);
		len += needed;
		text += safe ? used : 1;
	}
	if (size > 0)
		out[len] = '\0';
	return out;
}

/* The bounds are where rounding gains a digit. */
char *kb_duration_format(char *out, size_t size, double ns)
{
	static const char *const units[] = {"ns", "us", "ms", "s"};
	size_t unit = 0;

	for (; ns >= (unit == 0 ? 999.5 : 999.95) && unit + 1 < KB_COUNT(units); unit++)
		ns /= 1000;
	if (isnan(ns))
		snprintf(out, size, "-");
	else
		kb_format(out, size, "%.*f %s", unit == 0 ? 0 : 1 + (ns < 99.995) + (ns < 9.9995), ns, units[unit]);
	return out;
}

void kb_text_put_safe(kb_buf *out, const char *text)
{
	size_t size = 4 * strlen(text) + 1;
	char *safe = malloc(size);

	if (safe != NULL)
		kb_buf_puts(out, kb_escape(safe, size, text));
	out->failed |= safe == NULL;
	free(safe);
}

bool kb_text_matches(const char *pattern, const char *text)
{
	return kb_text_equal(pattern, text) || fnmatch(pattern, text, 0) == 0;
}

void kb_text_put_quoted(kb_buf *out, const char *word)
{
	static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=,./:@";
	kb_buf escaped = {0};

	kb_buf_puts(&escaped, word);
	kb_buf_replace(&escaped, "'", "'\\''");
	kb_buf_printf(out, word[0] != '\0' && word[strspn(word, plain)] == '\0' ? "%s" : "'%s'", kb_buf_text(&escaped));
	kb_buf_dispose(&escaped);
}

/* By hand, because strtod follows the locale and takes hex and infinity. */
const char *kb_decimal_parse(double *out, const char *text)
{
	double digit = 1;

	for (*out = 0; *text >= '0' && *text <= '9'; text++)
		*out = 10 * *out + (*text - '0');
	for (text += *text == '.'; *text >= '0' && *text <= '9'; text++)
		*out += (digit /= 10) * (*text - '0');
	return text + (*text == ' ');
}
