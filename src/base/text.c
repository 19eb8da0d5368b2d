#include "base/text.h"

#include "base/error.h"

#include <fnmatch.h>
#include <iconv.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <utf8proc.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* iconv must be told the encoding. Each file starts with a byte-order mark or with ASCII, which both show it. */
static const char *encoding_of(const kb_buf *raw)
{
	const char *data = kb_buf_text(raw);

	if (raw->len >= 4 && (memcmp(data, "\0", 2) == 0 || memcmp(data + 2, "\0", 2) == 0))
		return memcmp(data, "\0", 2) == 0 ? "UTF-32BE" : "UTF-32LE";
	if (raw->len >= 2 && (data[0] == '\0' || kb_text_starts(data, "\xfe\xff")))
		return "UTF-16BE";
	return raw->len >= 2 && (data[1] == '\0' || kb_text_starts(data, "\xff\xfe")) ? "UTF-16LE" : "UTF-8";
}

kb_status kb_text_decode(kb_buf *out, const kb_buf *raw, kb_error *err)
{
	size_t left = raw->len, size = 2 * raw->len + 1, room = size;
	char *in = raw->data, *text = calloc(size, 1), *end = text;
	iconv_t decoder = iconv_open("UTF-8", encoding_of(raw));
	kb_status rc;

	if ((intptr_t)decoder == -1 || text == NULL)
		KB_TRY(kb_fail_errno(err, encoding_of(raw)));
	iconv(decoder, &in, &left, &end, &room);
	kb_buf_puts(out, text + (kb_text_starts(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0));
	kb_buf_replace(out, "\r\n", "\n");
	kb_buf_replace(out, "\r", "\n");
	/* Files that were joined have a mark at the start of each. */
	kb_buf_replace(out, "\n" BYTE_ORDER_MARK, "\n");
	KB_TRY(kb_buf_check(out, err));
	if (left > 0 || text + strlen(text) != end)
		rc = kb_fail(err, KB_EINPUT, "line %zu is not UTF-8 or UTF-16 text; save it as UTF-8",
		             kb_text_line(out->data, out->len));
done:
	if (text != NULL)
		explicit_bzero(text, size - room);
	free(text);
	if ((intptr_t)decoder != -1)
		iconv_close(decoder);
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

bool kb_text_is_utf8(const char *text)
{
	return utf8proc_decompose((const uint8_t *)text, 0, NULL, 0, UTF8PROC_NULLTERM) >= 0;
}

void kb_text_put_listed(kb_buf *out, const char *item, size_t index, size_t count, const char *last_joint)
{
	kb_buf_printf(out, "%s%s", index == 0 ? "" : index + 1 < count ? ", " : last_joint, item);
}
