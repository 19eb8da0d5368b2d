#include "base/fields.h"

#include "base/canonical.h"
#include "base/error.h"
#include "base/json.h"
#include "base/text.h"

#include <ctype.h>
#include <math.h>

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

static const kb_field *find_nearest(const kb_field *nearest, const kb_field *fields, const char *key)
{
	for (const kb_field *field = fields; field->type != KB_FIELD_END; field++)
		if (field->type == KB_FIELD_INLINE)
			nearest = find_nearest(nearest, field->fields, key);
		else if (nearest == NULL || distance(key, field->key) < distance(key, nearest->key))
			nearest = field;
	return nearest;
}

const kb_field *kb_field_find(const kb_field *fields, const char *key)
{
	const kb_field *found = NULL;

	for (const kb_field *field = fields; found == NULL && field->type != KB_FIELD_END; field++)
		if (field->type == KB_FIELD_INLINE)
			found = kb_field_find(field->fields, key);
		else if (kb_text_equal(field->key, key))
			found = field;
	return found;
}

kb_maybe_number kb_maybe_finite(double value)
{
	return (kb_maybe_number){isfinite(value), isfinite(value) ? value : 0};
}

double kb_number_or_nan(kb_maybe_number number)
{
	return number.is_set ? number.value : NAN;
}

/* 0 if it is none of them. */
static unsigned choice_of(const json_t *value, const char *const *choices)
{
	for (unsigned i = 1; choices[i] != NULL; i++)
		if (kb_text_equal(json_string_value(value), choices[i]))
			return i;
	return 0;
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
	case KB_FIELD_CHOICE:
		return json_is_string(value) && (!field->required || json_string_length(value) > 0) &&
		       (field->choices == NULL || choice_of(value, field->choices) > 0);
	case KB_FIELD_BOOL:
	case KB_FIELD_MAYBE_BOOL:
		return json_is_boolean(value);
	case KB_FIELD_WHOLE:
	case KB_FIELD_MAYBE_WHOLE:
		return kb_json_is_whole(value, field->low, field->high);
	case KB_FIELD_NUMBER:
	case KB_FIELD_MAYBE_NUMBER:
		return json_is_number(value) && number >= field->low && number <= field->high;
	case KB_FIELD_TEXTS:
		return is_list_of(value, JSON_STRING, field->required);
	case KB_FIELD_PAIRS:
	case KB_FIELD_OBJECT:
		return json_is_object(value);
	case KB_FIELD_JSON:
		return !field->is_object || json_is_object(value);
	case KB_FIELD_OBJECTS:
		return is_list_of(value, JSON_OBJECT, field->required);
	default:
		return true;
	}
}

static kb_status misfit(const json_t *value, const kb_field *field, kb_error *err)
{
	static const char *const kinds[KB_FIELD_INLINE + 1] = {
	        [KB_FIELD_TEXT] = "text in quotes",
	        [KB_FIELD_BOOL] = "true or false",
	        [KB_FIELD_MAYBE_BOOL] = "true or false",
	        [KB_FIELD_WHOLE] = "a whole number",
	        [KB_FIELD_MAYBE_WHOLE] = "a whole number",
	        [KB_FIELD_NUMBER] = "a number",
	        [KB_FIELD_MAYBE_NUMBER] = "a number",
	        [KB_FIELD_TEXTS] = "a list of strings, like [\"a\", \"b\"]",
	        [KB_FIELD_PAIRS] = "an object",
	        [KB_FIELD_JSON] = "an object",
	        [KB_FIELD_OBJECT] = "an object",
	        [KB_FIELD_OBJECTS] = "a list of objects",
	};
	kb_buf wanted = {0}, found = {0};

	kb_buf_puts(&wanted, field->choices != NULL ? "one of " : kinds[field->type]);
	for (size_t i = 1; field->choices != NULL && field->choices[i] != NULL; i++)
		kb_buf_printf(&wanted, "%s%s", i > 1 ? ", " : "", field->choices[i]);
	if (field->high > field->low && field->high < 1e300)
		kb_buf_printf(&wanted, " from %.16g to %.16g", field->low, field->high);
	else if (field->high > field->low && field->low == 0)
		kb_buf_puts(&wanted, " that is not negative");
	kb_json_write(&found, value, KB_JSON_CANONICAL);
	kb_buf_truncate(&found, kb_text_prefix(kb_buf_text(&found), 60));
	kb_error_format(err, KB_EINPUT, "expected %s, found %s", kb_buf_text(&wanted), kb_buf_text(&found));
	kb_buf_dispose(&wanted);
	kb_buf_dispose(&found);
	return KB_EINPUT;
}

/* Every KB_ARRAY is laid out like this. */
typedef KB_ARRAY(char) any_array;

static kb_status read_pairs(kb_pair *out, const json_t *in, bool lenient, kb_arena *arena, kb_error *err)
{
	const char *name;
	json_t *value;

	json_object_foreach ((json_t *)in, name, value) {
		if (!json_is_string(value) && !lenient)
			return kb_fail(err, KB_EINPUT, "%s: expected text in quotes", name);
		*out++ = (kb_pair){kb_arena_copy(arena, name), kb_json_as_text(arena, value)};
	}
	return KB_OK;
}

static kb_status read_list(void *member, const json_t *value, const kb_field *field, kb_reader reader, kb_error *err)
{
	size_t size = field->type == KB_FIELD_TEXTS   ? sizeof(const char *)
	              : field->type == KB_FIELD_PAIRS ? sizeof(kb_pair)
	                                              : field->item_size;
	size_t count = json_array_size(value) + json_object_size(value);
	void *items = kb_arena_alloc(reader.arena, count, size);
	kb_status rc = KB_OK;

	if (items == NULL)
		return kb_fail_memory(err);
	if (field->type == KB_FIELD_PAIRS)
		KB_PASS(read_pairs(items, value, field->lenient, reader.arena, err));
	for (size_t i = 0; i < json_array_size(value); i++) {
		if (field->type == KB_FIELD_TEXTS)
			((const char **)items)[i] = kb_arena_copy(reader.arena, kb_json_item(value, i));
		else
			rc = kb_fields_read((char *)items + i * size, json_array_get(value, i), field->fields, reader,
			                    err);
		KB_PASS(kb_within(rc, err, "item %zu", i + 1));
	}
	memcpy(member, &(any_array){items, count, 0}, sizeof(any_array));
	return KB_OK;
}

static kb_status read_value(void *member, const json_t *value, const kb_field *field, kb_reader reader, kb_error *err)
{
	double number = json_number_value(value);

	if (!fits(value, field))
		return field->lenient && field->type != KB_FIELD_PAIRS ? KB_OK : misfit(value, field, err);
	switch (field->type) {
	case KB_FIELD_TEXT:
		*(const char **)member = kb_arena_copy(reader.arena, json_string_value(value));
		return KB_OK;
	case KB_FIELD_CHOICE:
		*(unsigned *)member = choice_of(value, field->choices);
		return KB_OK;
	case KB_FIELD_BOOL:
		*(bool *)member = json_is_true(value);
		return KB_OK;
	case KB_FIELD_WHOLE:
		*(int64_t *)member = (int64_t)number;
		return KB_OK;
	case KB_FIELD_NUMBER:
		*(double *)member = number;
		return KB_OK;
	case KB_FIELD_MAYBE_BOOL:
		*(kb_maybe_bool *)member = (kb_maybe_bool){true, json_is_true(value)};
		return KB_OK;
	case KB_FIELD_MAYBE_WHOLE:
		*(kb_maybe_whole *)member = (kb_maybe_whole){true, (int64_t)number};
		return KB_OK;
	case KB_FIELD_MAYBE_NUMBER:
		*(kb_maybe_number *)member = (kb_maybe_number){true, number};
		return KB_OK;
	case KB_FIELD_JSON:
		*(json_t **)member = kb_arena_keep(reader.arena, json_incref((json_t *)value));
		return KB_OK;
	case KB_FIELD_OBJECT:
		return kb_fields_read(member, value, field->fields, reader, err);
	case KB_FIELD_CUSTOM:
		return field->conversion->read(member, value, reader.arena, err);
	default:
		return read_list(member, value, field, reader, err);
	}
}

static kb_status read_member(void *member, const json_t *in, const kb_field *field, kb_reader reader, kb_error *err)
{
	json_t *value = kb_json_at(in, field->key), *fallback = NULL;
	kb_status rc;

	if (value == NULL || (json_is_null(value) && !field->required)) {
		if (field->required)
			return kb_fail(err, KB_EINPUT, "\"%s\" is missing; add it", field->key);
		if (field->fallback == NULL)
			return KB_OK;
		if ((value = fallback = json_loads(field->fallback, JSON_DECODE_ANY, NULL)) == NULL)
			return kb_fail_memory(err);
	}
	rc = read_value(member, value, field, reader, err);
	json_decref(fallback);
	return kb_within(rc, err, "%s", field->key);
}

static kb_status read_members(char *out, const json_t *in, const kb_field *fields, kb_reader reader, kb_error *err)
{
	for (const kb_field *field = fields; field->type != KB_FIELD_END; field++)
		KB_PASS(field->type == KB_FIELD_INLINE
		                ? read_members(out + field->offset, in, field->fields, reader, err)
		                : read_member(out + field->offset, in, field, reader, err));
	return KB_OK;
}

/* The member of `fields` whose own object takes this key, or NULL. */
static const kb_field *find_home(const kb_field *fields, const char *key)
{
	const kb_field *home = NULL;

	for (const kb_field *field = fields; home == NULL && field->type != KB_FIELD_END; field++)
		if (field->type == KB_FIELD_INLINE)
			home = find_home(field->fields, key);
		else if (field->fields != NULL && kb_field_find(field->fields, key) != NULL)
			home = field;
	return home;
}

static kb_status refuse_key(const char *key, const kb_field *fields, kb_error *err)
{
	const kb_field *nearest = find_nearest(NULL, fields, key), *home = find_home(fields, key);

	if (home != NULL && distance(key, nearest->key) > 2)
		return kb_fail(err, KB_EINPUT, "unknown key \"%s\"; did you mean it within \"%s\"?", key, home->key);
	return kb_fail(err, KB_EINPUT, "unknown key \"%s\"; did you mean \"%s\"?", key, nearest->key);
}

kb_status kb_fields_read(void *out, const json_t *in, const kb_field *fields, kb_reader reader, kb_error *err)
{
	const char *key;
	json_t *value;

	if (!json_is_object(in))
		return kb_fail(err, KB_EINPUT, "expected an object, like {\"key\": ...}");
	json_object_foreach (reader.unknown == KB_UNKNOWN_REFUSE ? (json_t *)in : NULL, key, value)
		if (kb_field_find(fields, key) == NULL)
			return refuse_key(key, fields, err);
	KB_PASS(read_members(out, in, fields, reader, err));
	return kb_arena_check(reader.arena, err);
}
