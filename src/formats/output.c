#include "formats/output.h"

#include "base/error.h"
#include "base/text.h"
#include "formats/dialect.h"
#include "formats/regex.h"

#define ROW(symbol, name, keys) {name, &kb_##symbol##_format},

static const struct {
	const char *name;
	const kb_output_format *format;
} formats[] = {KB_OUTPUT_FORMATS(ROW)};

const kb_output_format *kb_output_format_named(const char *name)
{
	size_t i = 0;

	while (i + 1 < KB_COUNT(formats) && !kb_text_equal(name, formats[i].name))
		i++;
	return formats[i].format;
}

const char *kb_output_format_of(const json_t *document)
{
	for (size_t i = 0; i < KB_COUNT(formats); i++)
		if (formats[i].format->recognises != NULL && formats[i].format->recognises(document))
			return formats[i].name;
	return NULL;
}

kb_status kb_output_read_rows(kb_rows *rows, const kb_buf *printed, kb_error *err)
{
	kb_buf text = {0};
	kb_status rc;

	KB_TRY(kb_regex_prepare(&text, printed, err));
	if (text.len == 0)
		KB_TRY(kb_fail(err, KB_EINPUT, "is empty"));
	KB_TRY(kb_output_format_named(rows->command->format)->read_rows(rows, &text, err));
	rc = kb_rows_finish(rows, err);
done:
	kb_rows_dispose(rows);
	kb_buf_dispose(&text);
	return rc;
}

/* These programs start and end their JSON with a brace that is first on its line. */
static void cut_out(kb_buf *out, const char *text)
{
	const char *start = text[0] == '{' ? text : strstr(text, "\n{"),
	           *end = start != NULL ? strstr(start, "\n}") : NULL;

	if (start == NULL)
		start = text;
	kb_buf_add(out, start, end != NULL ? (size_t)(end + 2 - start) : strlen(start));
}

kb_status kb_output_read_cases(kb_program_cases *out, const char *format, const kb_buf *text, kb_output_place place,
                               kb_error *err)
{
	json_t *document = NULL;
	kb_buf json = {0};
	kb_status rc;

	cut_out(&json, kb_buf_text(text));
	KB_TRY(kb_buf_check(&json, err));
	if (kb_json_parse_python(&document, &json, err) != KB_OK)
		KB_TRY(kb_fail(err, KB_EINPUT, "%s; start the program with %s", err->message,
		               kb_output_format_named(format)->option));
	if (!kb_text_equal(kb_output_format_of(document), format))
		KB_TRY(kb_fail(err, KB_EINPUT, "is not the JSON of %s; check \"format\"", format));
	KB_TRY(kb_output_format_named(format)->read_cases(out, document, place, err));
	rc = kb_arena_check(&out->arena, err);
done:
	json_decref(document);
	kb_buf_dispose(&json);
	return rc;
}
