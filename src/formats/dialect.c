#include "formats/dialect.h"

#include "base/error.h"
#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>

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

/* These two return how much of `text` they used. */
static size_t copy_in_string(kb_buf *out, const char *text)
{
	long code = escape_at(text);
	size_t len = text[0] == '\\' && text[1] != '\0' ? 2 : 1;

	if (code >> 10 == 0x36 && escape_at(text + ESCAPE_LEN) >> 10 == 0x37) {
		len = (size_t)2 * ESCAPE_LEN;
	} else if (code == 0 || (code >= 0xd800 && code <= 0xdfff)) {
		kb_buf_puts(out, "\\ufffd");
		return ESCAPE_LEN;
	}
	kb_buf_add(out, text, len);
	return len;
}

static size_t copy_outside(kb_buf *out, const char *text)
{
	static const char *const words[] = {"NaN", "Infinity", "-Infinity"};

	for (size_t i = 0; i < KB_COUNT(words); i++)
		if (kb_text_starts(text, words[i])) {
			kb_buf_puts(out, "null");
			return strlen(words[i]);
		}
	kb_buf_add(out, text, 1);
	return 1;
}

kb_status kb_json_parse_python(json_t **out, const kb_buf *text, kb_error *err)
{
	bool in_string = false;
	kb_buf mended = {0};
	kb_status rc;

	*out = NULL;
	kb_buf_puts(&mended, "");
	for (const char *at = kb_buf_text(text); *at != '\0';
	     at += (in_string ? copy_in_string : copy_outside)(&mended, at))
		in_string ^= *at == '"';
	KB_TRY(kb_buf_check(&mended, err));
	rc = kb_json_parse_saved(out, &mended, "results", err);
done:
	kb_buf_dispose(&mended);
	return rc;
}
