#include "formats/dialect.h"

#include "base/index.h"
#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

enum { ESCAPE_LEN = 6 };

/* The code of a \u escape, or -1. */
static long escape_at(const char *text)
{
	char digits[5];

	if (!kb_text_starts(text, "\\u") || strspn(text + 2, "0123456789abcdefABCDEF") < 4)
		return -1;
	snprintf(digits, sizeof digits, "%.4s", text + 2);
	return strtol(digits, NULL, 16);
}

/* In Google Benchmark's file, the depths of the objects that hold a user's keys beside its own. */
enum { CONTEXT_DEPTH = 2, ROW_DEPTH = 3 };

typedef struct {
	kb_buf *out;
	bool is_gbench;
	long depth;
	kb_index keys; /* of the context or row that is being read */
} mender;

/* These return how much of `text` they used. */
static size_t copy_character(mender *self, const char *text)
{
	long code = escape_at(text);
	size_t len = text[0] == '\\' && text[1] != '\0' ? 2 : 1;

	if (code >> 10 == 0x36 && escape_at(text + ESCAPE_LEN) >> 10 == 0x37) {
		len = (size_t)2 * ESCAPE_LEN;
	} else if (code == 0 || (code >= 0xd800 && code <= 0xdfff)) {
		kb_buf_puts(self->out, "\\ufffd");
		return ESCAPE_LEN;
	} else if (self->is_gbench && len == 2 && code < 0 && strchr("\"\\/bfnrt", text[1]) == NULL) {
		/* Old versions escape nothing, not even a Windows path. */
		kb_buf_puts(self->out, "\\");
	}
	kb_buf_add(self->out, text, len);
	return len;
}

/* A user's counter comes after Google Benchmark's own key of the same name, and gets another. */
static void rename_if_repeated(mender *self, size_t start)
{
	kb_error ignored;

	while (!self->out->failed && kb_index_has(&self->keys, self->out->data + start))
		kb_buf_printf(self->out, " #%zu", kb_index_count(&self->keys));
	self->out->failed =
	        self->out->failed || kb_index_set(&self->keys, self->out->data + start, 0, &ignored) != KB_OK;
}

/* No string goes past its line, so one that is cut short does not spoil the next line of JSON Lines. */
static size_t copy_string(mender *self, const char *text)
{
	size_t start = self->out->len;
	const char *at = text + 1;

	kb_buf_puts(self->out, "\"");
	while (*at != '\0' && *at != '"' && *at != '\n')
		at += copy_character(self, at);
	if (*at != '"')
		return (size_t)(at - text);
	if (self->is_gbench && at[1 + strspn(at + 1, " ")] == ':' &&
	    (self->depth == CONTEXT_DEPTH || self->depth == ROW_DEPTH))
		rename_if_repeated(self, start);
	kb_buf_puts(self->out, "\"");
	return (size_t)(at + 1 - text);
}

static size_t copy_outside(mender *self, const char *text)
{
	/* As Python and the C++ libraries write them, longest first. */
	static const char *const words[] = {"nan(ind)", "nan", "infinity", "inf"};
	size_t sign = *text == '-';

	for (size_t i = 0; strchr("nNiI", text[sign]) != NULL && i < KB_COUNT(words); i++)
		if (strncasecmp(text + sign, words[i], strlen(words[i])) == 0) {
			kb_buf_puts(self->out, "null");
			return sign + strlen(words[i]);
		}
	self->depth += (*text == '{' || *text == '[') - (*text == '}' || *text == ']');
	if (*text == '{' && self->depth <= ROW_DEPTH)
		kb_index_dispose(&self->keys);
	kb_buf_add(self->out, text, 1);
	return 1;
}

kb_status kb_json_mend(kb_buf *out, const kb_buf *text, kb_error *err)
{
	const char *at = kb_buf_text(text);
	mender self = {.out = out, .is_gbench = kb_text_starts(at + strspn(at, "{ \t\r\n"), "\"context\"")};

	kb_buf_puts(out, "");
	while (*at != '\0')
		at += (*at == '"' ? copy_string : copy_outside)(&self, at);
	kb_index_dispose(&self.keys);
	return kb_buf_check(out, err);
}

kb_status kb_json_parse_python(json_t **out, const kb_buf *text, kb_error *err)
{
	kb_buf mended = {0};
	kb_status rc;

	*out = NULL;
	KB_TRY(kb_json_mend(&mended, text, err));
	rc = kb_json_parse_saved(out, &mended, "results", err);
done:
	kb_buf_dispose(&mended);
	return rc;
}
