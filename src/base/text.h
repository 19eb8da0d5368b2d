/* Text as people save it, and text as a terminal may show it. */
#ifndef KB_BASE_TEXT_H
#define KB_BASE_TEXT_H

#include "base/buf.h"

#include <string.h>

/*
 * Turn what a person saved into UTF-8 with LF line ends and no NUL, whether it was UTF-8, UTF-16 or UTF-32, with a
 * byte-order mark or without, and with LF, CRLF or CR.
 */
kb_status kb_text_decode(kb_buf *out, const kb_buf *raw, kb_error *err);

/* The line, counted from 1, that holds byte `offset`. */
size_t kb_text_line(const char *text, size_t offset);

/* The length in bytes of the first `count` characters of UTF-8 text. */
size_t kb_text_prefix(const char *text, size_t count);

/* Reduce `text` to lower-case letters, digits and `keep`, with '-' for the rest. Never empty. */
char *kb_text_slug(char *out, size_t size, const char *text, const char *keep);

/* Append `text` as kb_escape writes it, however long it is. */
void kb_text_put_safe(kb_buf *out, const char *text);

/* Append one word as a POSIX shell must be given it. */
void kb_text_put_quoted(kb_buf *out, const char *word);

/* Read a number like 1.5, which is 0 if there is none, and return its unit: what follows it and at most one space. */
const char *kb_decimal_parse(double *out, const char *text);

/* Whether a terminal may act on this character. */
bool kb_character_is_unsafe(int32_t character);

/* Whether `text` is `pattern`, or matches it as a glob. */
bool kb_text_matches(const char *pattern, const char *text);

/* Whether `text` is exactly `len` lower-case hex digits. */
bool kb_text_is_hex(const char *text, size_t len);

bool kb_text_is_utf8(const char *text);

/* Append item `index` of a list such as "a, b or c", whose `last_joint` is " or ". */
void kb_text_put_listed(kb_buf *out, const char *item, size_t index, size_t count, const char *last_joint);

/* These three take NULL for text that is absent, which equals only itself. */
static inline bool kb_text_equal(const char *a, const char *b)
{
	return a != NULL && b != NULL ? strcmp(a, b) == 0 : a == b;
}

static inline bool kb_text_is_empty(const char *text)
{
	return text == NULL || text[0] == '\0';
}

static inline const char *kb_text_or(const char *text, const char *otherwise)
{
	return kb_text_is_empty(text) ? otherwise : text;
}

static inline bool kb_text_starts(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline bool kb_text_ends(const char *text, const char *suffix)
{
	size_t len = strlen(text), tail = strlen(suffix);

	return len >= tail && strcmp(text + len - tail, suffix) == 0;
}

/* The start of the line after this one, or the end of the text. */
static inline const char *kb_text_next_line(const char *line)
{
	line += strcspn(line, "\n");
	return line + (*line != '\0');
}

/* The ending of a counted noun. */
static inline const char *kb_plural(size_t count)
{
	return count == 1 ? "" : "s";
}

#endif
