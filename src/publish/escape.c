#include "publish/escape.h"

#include "base/text.h"

#include <stdlib.h>
#include <utf8proc.h>

static void put_mapped(kb_buf *out, const char *text, const char *(*map)(const char *at))
{
	kb_buf safe = {0};

	kb_text_put_safe(&safe, text);
	out->failed |= safe.failed;
	for (const char *at = kb_buf_text(&safe); *at != '\0'; at++)
		if (map(at) != NULL)
			kb_buf_puts(out, map(at));
		else
			kb_buf_add(out, at, 1);
	kb_buf_dispose(&safe);
}

static const char *html_of(const char *at)
{
	return *at == '&' ? "&amp;" : *at == '<' ? "&lt;" : *at == '>' ? "&gt;" : *at == '"' ? "&quot;" : NULL;
}

void kb_put_html(kb_buf *out, const char *text)
{
	put_mapped(out, text, html_of);
}

void kb_put_lines(kb_buf *out, const char *text, void (*put)(kb_buf *out, const char *text))
{
	char *copy = strdup(text);

	out->failed |= copy == NULL;
	for (char *at = copy; at != NULL && *at != '\0';) {
		size_t len = strcspn(at, "\r\n\t");
		char end = at[len];

		at[len] = '\0';
		put(out, at);
		kb_buf_add(out, &end, end != '\0');
		at += len + (end != '\0');
	}
	free(copy);
}

void kb_put_json(kb_buf *out, const json_t *value, kb_json_style style)
{
	kb_buf text = {.failed = value == NULL};

	if (value != NULL)
		kb_json_write(&text, value, style);
	out->failed |= text.failed;
	for (const char *at = kb_buf_text(&text); *at != '\0';) {
		int32_t character;
		utf8proc_ssize_t used = utf8proc_iterate((const uint8_t *)at, -1, &character);

		if (used > 0 && character != '\n' &&
		    (kb_character_is_unsafe(character) || (character >= 0xfffe && character <= 0xffff)))
			kb_buf_printf(out, "\\u%04x", (unsigned)character);
		else
			kb_buf_add(out, at, used > 0 ? (size_t)used : 1);
		at += used > 0 ? used : 1;
	}
	kb_buf_dispose(&text);
}

kb_status kb_text_hand_over(char **out, kb_buf *text, kb_status rc, kb_error *err)
{
	kb_buf_puts(text, "");
	if (rc == KB_OK)
		rc = kb_buf_check(text, err);
	*out = rc == KB_OK ? text->data : NULL;
	if (rc != KB_OK)
		kb_buf_dispose(text);
	return rc;
}

kb_status kb_format_find(size_t *index, const void *names, size_t count, size_t stride, const char *wanted,
                         kb_error *err)
{
	kb_buf known = {0};

	for (*index = 0; *index < count; ++*index) {
		const char *name = *(const char *const *)((const char *)names + *index * stride);

		if (wanted == NULL || strcmp(wanted, name) == 0)
			break;
		kb_text_put_listed(&known, name, *index, count, " or ");
	}
	if (*index == count)
		kb_error_format(err, KB_EINPUT, "--format %s: expected %s", wanted, kb_buf_text(&known));
	kb_buf_dispose(&known);
	return *index < count ? KB_OK : KB_EINPUT;
}
