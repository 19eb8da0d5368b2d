/* From a struct back to JSON, by the table that read it. */
#include "base/fields.h"
#include "base/json.h"

#include <string.h>

static bool is_any_set(const void *owner, const kb_field *fields)
{
	for (const kb_field *field = fields; field->type != KB_FIELD_END; field++)
		if (kb_field_is_set(owner, field))
			return true;
	return false;
}

bool kb_field_is_set(const void *owner, const kb_field *field)
{
	const char *member = (const char *)owner + field->offset;
	size_t size = field->size;

	if (field->type == KB_FIELD_OBJECT || field->type == KB_FIELD_INLINE)
		return is_any_set(member, field->fields);
	/* `is_set` comes first, and padding follows it. */
	if (field->type >= KB_FIELD_MAYBE_BOOL && field->type <= KB_FIELD_MAYBE_NUMBER)
		size = sizeof(bool);
	while (size > 0 && member[size - 1] == 0)
		size--;
	return size > 0;
}

void kb_field_clear(void *owner, const kb_field *field)
{
	memset((char *)owner + field->offset, 0, field->size);
}

static json_t *write_list(const void *member, const kb_field *field)
{
	json_t *out = field->type == KB_FIELD_PAIRS ? json_object() : json_array();
	KB_ARRAY(char) list;
	int failed = 0;

	memcpy(&list, member, sizeof list);
	for (size_t i = 0; i < list.count; i++)
		if (field->type == KB_FIELD_PAIRS)
			failed |= json_object_set_new(out, ((const kb_pairs *)member)->items[i].name,
			                              json_string(((const kb_pairs *)member)->items[i].value));
		else if (field->type == KB_FIELD_TEXTS)
			failed |= json_array_append_new(out, json_string(((const kb_texts *)member)->items[i]));
		else
			failed |= json_array_append_new(
			        out, kb_fields_write(list.items + i * field->item_size, field->fields));
	return kb_json_unless(failed, out);
}

json_t *kb_field_write(const void *owner, const kb_field *field)
{
	const void *member = (const char *)owner + field->offset;

	if (!field->required && !kb_field_is_set(owner, field))
		return field->fallback != NULL ? json_loads(field->fallback, JSON_DECODE_ANY, NULL) : json_null();
	switch (field->type) {
	case KB_FIELD_TEXT:
		return json_string(*(const char *const *)member);
	case KB_FIELD_CHOICE:
		return json_string(field->choices[*(const unsigned *)member]);
	case KB_FIELD_BOOL:
		return json_boolean(*(const bool *)member);
	case KB_FIELD_WHOLE:
		return json_integer(*(const int64_t *)member);
	case KB_FIELD_NUMBER:
		return json_real(*(const double *)member);
	case KB_FIELD_MAYBE_BOOL:
		return json_boolean(((const kb_maybe_bool *)member)->value);
	case KB_FIELD_MAYBE_WHOLE:
		return json_integer(((const kb_maybe_whole *)member)->value);
	case KB_FIELD_MAYBE_NUMBER:
		return json_real(((const kb_maybe_number *)member)->value);
	case KB_FIELD_JSON:
		return json_incref(*(json_t *const *)member);
	case KB_FIELD_OBJECT:
		return kb_fields_write(member, field->fields);
	case KB_FIELD_CUSTOM:
		return field->conversion->write(member);
	default:
		return write_list(member, field);
	}
}

json_t *kb_fields_write(const void *in, const kb_field *fields)
{
	json_t *out = json_object();
	int failed = 0;

	for (const kb_field *field = fields; field->type != KB_FIELD_END; field++) {
		if (field->type == KB_FIELD_INLINE) {
			failed |= json_object_update_new(
			        out, kb_fields_write((const char *)in + field->offset, field->fields));
		} else {
			json_t *value = kb_field_write(in, field);

			failed |= json_is_null(value) ? 0 : json_object_set_new(out, field->key, value);
		}
	}
	return kb_json_unless(failed, out);
}

bool kb_field_equal(const void *a, const void *b, const kb_field *field)
{
	return kb_fields_equal(a, b, (const kb_field[]){*field, {0}});
}

bool kb_fields_equal(const void *a, const void *b, const kb_field *fields)
{
	json_t *first = kb_fields_write(a, fields), *second = kb_fields_write(b, fields);
	bool equal = first != NULL && kb_json_equal(first, second);

	json_decref(first);
	json_decref(second);
	return equal;
}
