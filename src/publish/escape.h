/* Users' text as text, in each language that kbundle writes. Control characters come out as \xNN in all of them. */
#ifndef KB_PUBLISH_ESCAPE_H
#define KB_PUBLISH_ESCAPE_H

#include "base/canonical.h"
#include "base/error.h"
#include "base/json.h"
#include "publish/latex.h"

/* For an element's content or an attribute in double quotes. */
void kb_put_html(kb_buf *out, const char *text);
/* Keep line ends and tabs, and pass all else through `put`. */
void kb_put_lines(kb_buf *out, const char *text, void (*put)(kb_buf *out, const char *text));

/* JSON, which is also YAML, with every character that a terminal or a YAML reader may act on escaped. */
void kb_put_json(kb_buf *out, const json_t *value, kb_json_style style);

/* Hand a buffer's text to the library's caller. It is disposed of either way. */
kb_status kb_text_hand_over(char **out, kb_buf *text, kb_status rc, kb_error *err);

/* Find a --format in a table whose rows have a `name`. NULL is the first, and an unknown one is KB_EINPUT. */
#define KB_FORMAT_FIND(index, table, wanted, err) \
	kb_format_find(index, &(table)[0].name, KB_COUNT(table), sizeof(table)[0], wanted, err)

kb_status kb_format_find(size_t *index, const void *names, size_t count, size_t stride, const char *wanted,
                         kb_error *err);

#endif
