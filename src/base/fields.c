#include "base/fields.h"

#include "base/buf.h"
#include "base/canonical.h"
#include "base/error.h"
#include "base/text.h"

#include <ctype.h>
#include <string.h>

enum { KEY_MAX = 64 };

static size_t smaller(size_t a, size_t b)
{
	return a < b ? a : b;
}

/* Levenshtein's distance, ignoring case and whatever follows KEY_MAX bytes. */
static size_t distance(const char *a, const char *b)
{
	size_t row[KEY_MAX + 1] = {0}, a_len = strnlen(a, KEY_MAX), b_len = strnlen(b, KEY_MAX);

	for (size_t j = 0; j <= b_len; j++)
		row[j] = j;
	for (size_t i = 0; i < a_len; i++) {
		size_t diagonal = row[0]++;

		for (size_t j = 0; j < b_len; j++) {
			size_t change = diagonal + (tolower((unsigned char)a[i]) != tolower((unsigned char)b[j]));

			diagonal = row[j + 1];
			row[j + 1] = smaller(change, smaller(row[j], row[j + 1]) + 1);
		}
	}
	return row[b_len];
}

static kb_status check_key(const char *key, const kb_field *fields, kb_error *err)
{
	const kb_field *nearest = fields;

	for (const kb_field *field = fields; field->key != NULL; field++) {
		if (kb_text_equal(field->key, key))
			return KB_OK;
		if (distance(key, field->key) < distance(key, nearest->key))
			nearest = field;
	}
	return kb_fail(err, KB_EINPUT, "unknown key \"%s\"; did you mean \"%s\"?", key, nearest->key);
}

static bool is_choice(const char *text, const char *choices)
{
	while (*choices != '\0') {
		size_t len = strcspn(choices, ",");

		if (strlen(text) == len && strncmp(text, choices, len) == 0)
			return true;
		choices += len + strspn(choices + len, ", ");
	}
	return false;
}

static bool is_list_of(const json_t *value, json_type type, bool required)
{
	for (size_t i = 0; i < json_array_size(value); i++)
		if (json_typeof(json_array_get(value, i)) != type)
			return false;
	return json_is_array(value) && (!required || json_array_size(value) > 0);
}

static bool fits(const json_t *value, const kb_field *field)
{
	double number = json_number_value(value);

	switch (field->type) {
	case KB_FIELD_TEXT:
		return json_is_string(value) && (!field->required || json_string_length(value) > 0) &&
		       (field->choices == NULL || is_choice(json_string_value(value), field->choices));
	case KB_FIELD_TEXTS:
		return is_list_of(value, JSON_STRING, field->required);
	case KB_FIELD_WHOLE:
		return kb_json_is_whole(value, field->low, field->high);
	case KB_FIELD_NUMBER:
		return json_is_number(value) && number >= field->low && number <= field->high;
	case KB_FIELD_BOOLEAN:
		return json_is_boolean(value);
	case KB_FIELD_OBJECT:
		return json_is_object(value);
	case KB_FIELD_OBJECTS:
		return is_list_of(value, JSON_OBJECT, field->required);
	default:
		return true;
	}
}

static kb_status misfit(const json_t *value, const kb_field *field, kb_error *err)
{
	static const char *const kinds[] = {
	        [KB_FIELD_ANY] = "a value",
	        [KB_FIELD_TEXT] = "text in quotes",
	        [KB_FIELD_TEXTS] = "a list of strings, like [\"a\", \"b\"]",
	        [KB_FIELD_WHOLE] = "a whole number",
	        [KB_FIELD_NUMBER] = "a number",
	        [KB_FIELD_BOOLEAN] = "true or false",
	        [KB_FIELD_OBJECT] = "an object",
	        [KB_FIELD_OBJECTS] = "a list of objects",
	};
	kb_buf wanted = {0}, found = {0};

	if (field->choices != NULL)
		kb_buf_printf(&wanted, "one of %s", field->choices);
	else
		kb_buf_puts(&wanted, kinds[field->type]);
	if (field->high > field->low && field->high < 1e300)
		kb_buf_printf(&wanted, " from %.16g to %.16g", field->low, field->high);
	else if (field->type == KB_FIELD_NUMBER && field->low == 0)
		kb_buf_puts(&wanted, " that is not negative");
	kb_json_write(&found, value, KB_JSON_CANONICAL);
	kb_buf_truncate(&found, kb_text_prefix(kb_buf_text(&found), 60));
	kb_error_format(err, KB_EINPUT, "expected %s, found %s", kb_buf_text(&wanted), kb_buf_text(&found));
	kb_buf_dispose(&wanted);
	kb_buf_dispose(&found);
	return KB_EINPUT;
}

/* The caller releases `*out` even on failure. */
static kb_status read_value(json_t **out, const json_t *value, const kb_field *field, kb_unknown unknown, kb_error *err)
{
	if (!fits(value, field))
		return misfit(value, field, err);
	if (field->fields == NULL) {
		*out = json_deep_copy(value);
		return KB_OK;
	}
	if (field->type == KB_FIELD_OBJECT)
		return kb_fields_read(out, value, field->fields, unknown, err);
	*out = json_array();
	for (size_t i = 0; i < json_array_size(value); i++) {
		json_t *item;
		kb_status rc = kb_fields_read(&item, json_array_get(value, i), field->fields, unknown, err);

		KB_PASS(kb_within(rc, err, "item %zu", i + 1));
		KB_PASS(kb_json_append(*out, item, err));
	}
	return KB_OK;
}

static kb_status read_field(json_t *out, const json_t *in, const kb_field *field, kb_unknown unknown, kb_error *err)
{
	json_t *value = json_object_get(in, field->key), *fallback = NULL, *result = NULL;
	kb_status rc;

	if (value == NULL || (json_is_null(value) && !field->required)) {
		if (field->required)
			return kb_fail(err, KB_EINPUT, "\"%s\" is missing; add it", field->key);
		if (field->fallback == NULL)
			return KB_OK;
		value = fallback = json_loads(field->fallback, JSON_DECODE_ANY, NULL);
	}
	KB_TRY(read_value(&result, value, field, unknown, err));
	rc = kb_json_set(out, field->key, json_incref(result), err);
done:
	json_decref(result);
	json_decref(fallback);
	return kb_within(rc, err, "%s", field->key);
}

kb_status kb_fields_read(json_t **out, const json_t *in, const kb_field *fields, kb_unknown unknown, kb_error *err)
{
	json_t *result, *value;
	const char *key;
	kb_status rc = KB_OK;

	*out = NULL;
	if (!json_is_object(in))
		return kb_fail(err, KB_EINPUT, "expected an object, like {\"key\": ...}");
	if (unknown == KB_UNKNOWN_REFUSE)
		json_object_foreach ((json_t *)in, key, value)
			KB_PASS(check_key(key, fields, err));
	if ((result = json_object()) == NULL)
		return kb_fail_memory(err);
	for (const kb_field *field = fields; field->key != NULL; field++)
		KB_TRY(read_field(result, in, field, unknown, err));
	*out = json_incref(result);
done:
	json_decref(result);
	return rc;
}
