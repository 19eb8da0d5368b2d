/* A list of objects in JSON, or one object a line. A column is a key, or a JSON Pointer into the object. */
#include "formats/json.h"

#include "base/canonical.h"
#include "base/text.h"
#include "formats/dialect.h"
#include "formats/output.h"

#include <stdlib.h>

enum { UNCLOSED_MAX = 100 }; /* each is searched to the end of the text */

/* The length up to the bracket that closes the first one, or 0. */
static size_t bracketed_length(const char *text)
{
	bool in_string = false;
	size_t depth = 0;

	for (const char *at = text; *at != '\0' && !(in_string && *at == '\n'); at++)
		if (in_string && *at == '\\' && at[1] != '\0')
			at++;
		else if (*at == '"')
			in_string = !in_string;
		else if (!in_string && (*at == '{' || *at == '['))
			depth++;
		else if (!in_string && (*at == '}' || *at == ']') && --depth == 0)
			return (size_t)(at + 1 - text);
	return 0;
}

/* A line such as "[INFO] ready" is no JSON, so the fault in the longest candidate is the one that is told. */
kb_status kb_json_find_all(json_t **out, const kb_buf *text, kb_error *err)
{
	size_t unclosed = 0, longest = 0;
	kb_error fault;

	kb_error_format(&fault, KB_EINPUT, "no line starts a complete JSON object or list");
	if ((*out = json_array()) == NULL)
		return kb_fail_memory(err);
	for (const char *at = kb_buf_text(text); *(at += strspn(at, " \t\n")) != '\0'; at += strcspn(at, "\n")) {
		size_t len = strchr("{[", *at) != NULL && unclosed < UNCLOSED_MAX ? bracketed_length(at) : 0;
		kb_buf piece = {0};
		json_t *value;
		kb_status rc;

		unclosed += len == 0 && strchr("{[", *at) != NULL;
		if (len == 0)
			continue;
		kb_buf_add(&piece, at, len);
		rc = kb_json_parse_python(&value, &piece, err);
		kb_buf_dispose(&piece);
		KB_PASS(rc == KB_OK ? kb_json_append(*out, value, err) : rc == KB_EINPUT ? KB_OK : rc);
		if (rc != KB_OK && len > longest)
			kb_error_format(&fault, KB_EINPUT, "what starts at line %zu is not JSON: its %s",
			                kb_text_line(text->data, (size_t)(at - text->data)), err->message);
		longest = rc != KB_OK && len > longest ? len : longest;
		at += len;
	}
	*err = fault;
	return json_array_size(*out) > 0 ? KB_OK : KB_EINPUT;
}

/* RFC 6901, which jansson lacks. */
static json_t *follow(json_t *value, const char *pointer)
{
	while (value != NULL && *pointer == '/') {
		size_t len = strcspn(++pointer, "/");
		kb_buf key = {0};

		kb_buf_add(&key, pointer, len);
		kb_buf_replace(&key, "~1", "/");
		kb_buf_replace(&key, "~0", "~");
		value = json_is_array(value) && len > 0 && strspn(pointer, "0123456789") == len
		                ? json_array_get(value, strtoul(pointer, NULL, 10))
		                : json_object_get(value, kb_buf_text(&key));
		kb_buf_dispose(&key);
		pointer += len;
	}
	return value;
}

typedef struct {
	kb_rows *rows;
	json_t *row;
	json_t *closest; /* the first object that lacked a column */
	bool is_left_out;
} reader;

static json_t *value_of(const reader *self, const char *column)
{
	return column[0] == '/' ? follow(self->row, column) : json_object_get(self->row, column);
}

static const char *text_of(const json_t *value, kb_arena *arena)
{
	return json_is_null(value) ? "" : kb_json_as_text(arena, value);
}

static const char *cell_of(const char *column, void *context)
{
	reader *self = context;

	return text_of(value_of(self, column), &self->rows->scratch);
}

static const char *presence_of(const char *column, void *context)
{
	return value_of(context, column) != NULL ? "" : NULL;
}

/* A list of figures is as many samples. */
static kb_status add_object(reader *self, json_t *object, kb_error *err)
{
	self->row = object;
	if (kb_rows_missing(self->rows, presence_of, self) != NULL) {
		self->closest = self->closest == NULL && json_is_object(object) ? object : self->closest;
		return KB_OK;
	}
	KB_EACH (column, *kb_rows_values(self->rows)) {
		const json_t *value = value_of(self, column->value);

		for (size_t i = 0; i < (json_is_array(value) ? json_array_size(value) : 1); i++) {
			kb_row row = {.value = text_of(json_is_array(value) ? json_array_get(value, i) : value,
			                               &self->rows->scratch)};

			if ((self->is_left_out = !kb_rows_label(&row, self->rows, column, cell_of, self)))
				return KB_OK;
			KB_PASS(kb_rows_add(self->rows, &row, err));
		}
	}
	return KB_OK;
}

static kb_status explain_emptiness(reader *self, json_t *first, kb_error *err)
{
	const char *pointer = kb_text_or(self->rows->command->rows, ""), *key;
	kb_buf keys = {0};
	json_t *unused;

	if (self->is_left_out)
		return kb_rows_fail_left_out(self->rows, err);
	self->row = self->closest != NULL ? self->closest : first;
	json_object_foreach (self->row, key, unused)
		kb_buf_printf(&keys, "%s%s", keys.len > 0 ? ", " : "; the keys there are ", key);
	if (self->closest != NULL)
		kb_error_format(err, KB_EINPUT, "no row has \"%s\"%s%s",
		                kb_text_or(kb_rows_missing(self->rows, presence_of, self), ""),
		                pointer[0] == '\0' ? ", so check \"columns\", or give the list's place as \"rows\""
		                                   : "",
		                kb_buf_text(&keys));
	else
		kb_error_format(err, KB_EINPUT, "there are no rows at \"%s\", so check \"rows\"%s", pointer,
		                kb_buf_text(&keys));
	kb_buf_dispose(&keys);
	return KB_EINPUT;
}

static kb_status read_rows(kb_rows *rows, const kb_buf *text, kb_error *err)
{
	reader self = {.rows = rows};
	json_t *documents = NULL, *document;
	kb_status rc;
	size_t i;

	KB_TRY(kb_json_find_all(&documents, text, err));
	json_array_foreach (documents, i, document) {
		json_t *list = follow(document, kb_text_or(rows->command->rows, ""));

		for (size_t j = 0; j < (json_is_array(list) ? json_array_size(list) : 1); j++) {
			rc = add_object(&self, json_is_array(list) ? json_array_get(list, j) : list, err);
			KB_TRY(kb_within(rc, err, "row %zu", json_is_array(list) ? j + 1 : i + 1));
		}
	}
	if (rows->cases->list.count == 0)
		rc = explain_emptiness(&self, json_array_get(documents, 0), err);
done:
	json_decref(documents);
	return rc;
}

const kb_output_format kb_json_format = {.read_rows = read_rows, .check = kb_rows_check_columns};
