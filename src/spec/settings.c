#include "spec/settings.h"

#include "base/error.h"
#include "spec/preset.h"

static const kb_field top_fields[] = {
        KB_FIELD(kb_plan, seed, "seed"),
        KB_FIELD(kb_plan, recipe.timeout_s, "timeout", .low = 0.001, .high = 1e6),
        {0},
};

/* `owner` is what the field is a member of. */
static kb_status store(kb_settings *self, const char *section, void *owner, const kb_field *field, const char *text,
                       kb_error *err)
{
	json_t *place = self->patch, *value = NULL;

	if (section != NULL && json_object_get(self->patch, section) == NULL)
		KB_PASS(kb_json_set(self->patch, section, json_object(), err));
	if (section != NULL)
		place = json_object_get(self->patch, section);
	/* What is not JSON stays text, so that the error can quote it. */
	if (field->type != KB_FIELD_TEXT && field->type != KB_FIELD_CHOICE)
		value = json_loads(text, JSON_DECODE_ANY, NULL);
	if (value == NULL || json_is_null(value))
		value = kb_json_clipped(text, 200);
	KB_PASS(kb_json_set(place, field->key, value != NULL ? value : json_string(""), err));
	return kb_fields_read(owner, place, (kb_field[]){*field, {0}}, (kb_reader){&self->arena, KB_UNKNOWN_IGNORE},
	                      err);
}

kb_status kb_settings_set(kb_settings *settings, const char *key, const char *text, kb_error *err)
{
	const kb_field *field;

	if ((field = kb_field_find(kb_protocol_spec_fields, key)) != NULL)
		return store(settings, "protocol", &settings->given.protocol, field, text, err);
	if ((field = kb_field_find(top_fields, key)) != NULL)
		return store(settings, NULL, &settings->given, field, text, err);
	for (const kb_runner_kind *const *kind = kb_runner_kinds; *kind != NULL; kind++)
		if ((*kind)->setting_fields != NULL && (field = kb_field_find((*kind)->setting_fields, key)) != NULL)
			return store(settings, (*kind)->name, &settings->given, field, text, err);
	return kb_fail(err, KB_EINPUT, "there is no setting \"%s\"", key);
}

kb_status kb_settings_read(kb_settings *out, const char *protocol, const char *const *pairs, kb_error *err)
{
	json_t *named;
	kb_status rc;

	if ((out->patch = kb_arena_keep(&out->arena, json_pack("{s{}}", "protocol"))) == NULL)
		return kb_fail_memory(err);
	if ((out->names_protocol = protocol != NULL)) {
		KB_PASS(kb_preset_load(&named, protocol, err));
		KB_PASS(kb_json_set(out->patch, "protocol", named, err));
		rc = kb_fields_read(&out->given.protocol, named, kb_protocol_spec_fields,
		                    (kb_reader){&out->arena, KB_UNKNOWN_REFUSE}, err);
		KB_PASS(kb_within(rc, err, "%s", protocol));
	}
	for (; pairs != NULL && pairs[0] != NULL; pairs += 2)
		KB_PASS(kb_settings_set(out, pairs[0], pairs[1], err));
	return KB_OK;
}

void kb_settings_dispose(kb_settings *settings)
{
	kb_arena_dispose(&settings->arena);
}

kb_status kb_settings_apply(json_t *written, const kb_settings *settings, kb_error *err)
{
	const char *key;
	json_t *value;

	for (const kb_runner_kind *const *kind = kb_runner_kinds; *kind != NULL; kind++) {
		key = json_object_iter_key(json_object_iter(json_object_get(settings->patch, (*kind)->name)));
		if (key != NULL && !json_is_object(json_object_get(written, (*kind)->name)))
			return kb_fail(err, KB_EINPUT, "--%s is for the %s runner only",
			               kb_text_equal(key, "inPlace") ? "in-place" : key, (*kind)->name);
	}
	json_object_foreach (settings->patch, key, value) {
		json_t *own = json_object_get(written, key);

		if (!json_is_object(value) || own == NULL || json_is_null(own))
			KB_PASS(kb_json_set(written, key, json_deep_copy(value), err));
		else if (json_is_object(own) && json_object_update(own, value) != 0)
			return kb_fail_memory(err);
	}
	return KB_OK;
}

kb_status kb_settings_override(kb_protocol *protocol, const kb_settings *settings, kb_arena *arena, kb_error *err)
{
	json_t *merged = kb_arena_keep(arena, kb_fields_write(protocol, kb_protocol_fields));

	if (json_object_update(merged, json_object_get(settings->patch, "protocol")) != 0)
		return kb_fail_memory(err);
	return kb_fields_read(protocol, merged, kb_protocol_fields, (kb_reader){arena, KB_UNKNOWN_IGNORE}, err);
}

bool kb_name_is_picked(const char *const *only, const char *name)
{
	if (only == NULL || *only == NULL)
		return true;
	while (*only != NULL && !kb_text_matches(*only, name))
		only++;
	return *only != NULL;
}
