#include "spec/settings.h"

#include "base/error.h"
#include "base/fields.h"
#include "base/text.h"
#include "model/protocol.h"
#include "model/recipe.h"
#include "spec/preset.h"

static const kb_field top_fields[] = {{.key = "seed", .type = KB_FIELD_ANY}, KB_TIMEOUT_FIELD, {0}};

static const struct {
	const char *name;
	const kb_field *fields;
} sections[] = {{"protocol", kb_protocol_spec_fields}, {"torch", kb_torch_setting_fields}, {NULL, top_fields}};

static kb_status store(json_t *section, const kb_field *field, const char *text, kb_error *err)
{
	json_t *value = NULL, *checked;
	kb_status rc;

	/* What is not JSON stays text, so that the error can quote it. */
	if (field->type != KB_FIELD_TEXT && field->type != KB_FIELD_ANY)
		value = json_loads(text, JSON_DECODE_ANY, NULL);
	if (value == NULL || json_is_null(value))
		value = kb_json_clipped(text, 200);
	KB_PASS(kb_json_set(section, field->key, value != NULL ? value : json_string(""), err));
	rc = kb_fields_read(&checked, section, (kb_field[]){*field, {0}}, KB_UNKNOWN_IGNORE, err);
	json_decref(checked);
	return rc;
}

static kb_status take(json_t *settings, const char *key, const char *text, kb_error *err)
{
	for (size_t i = 0; i < KB_COUNT(sections); i++)
		for (const kb_field *field = sections[i].fields; field->key != NULL; field++)
			if (kb_text_equal(field->key, key))
				return store(sections[i].name != NULL ? json_object_get(settings, sections[i].name)
				                                      : settings,
				             field, text, err);
	return kb_fail(err, KB_EINPUT, "there is no setting \"%s\"", key);
}

kb_status kb_settings_read(json_t **out, const kb_options *options, kb_error *err)
{
	json_t *settings = json_pack("{s{} s{}}", "protocol", "torch"), *named;
	kb_status rc = KB_OK;

	*out = NULL;
	if (settings == NULL)
		return kb_fail_memory(err);
	if (options->protocol != NULL) {
		KB_TRY(kb_preset_load(&named, options->protocol, err));
		KB_TRY(kb_json_set(settings, "protocol", named, err));
	}
	for (const char *const *pair = options->settings; pair != NULL && pair[0] != NULL; pair += 2)
		KB_TRY(take(settings, pair[0], pair[1], err));
	*out = json_incref(settings);
done:
	json_decref(settings);
	return rc;
}

kb_status kb_settings_apply(json_t *spec, const json_t *settings, kb_error *err)
{
	const char *key;
	json_t *value;

	key = json_object_iter_key(json_object_iter(json_object_get(settings, "torch")));
	if (key != NULL && !json_is_object(json_object_get(spec, "torch")))
		return kb_fail(err, KB_EINPUT, "--%s is for the torch runner only",
		               kb_text_equal(key, "inPlace") ? "in-place" : key);
	json_object_foreach ((json_t *)settings, key, value) {
		json_t *own = json_object_get(spec, key);

		if (json_is_object(value) && json_object_size(value) == 0)
			continue;
		if (!json_is_object(value) || own == NULL || json_is_null(own))
			KB_PASS(kb_json_set(spec, key, json_deep_copy(value), err));
		else if (json_is_object(own) && json_object_update(own, value) != 0)
			return kb_fail_memory(err);
	}
	return KB_OK;
}

bool kb_name_is_picked(const kb_options *options, const char *name)
{
	const char *const *pattern = options->only;

	if (pattern == NULL || *pattern == NULL)
		return true;
	while (*pattern != NULL && !kb_text_matches(*pattern, name))
		pattern++;
	return *pattern != NULL;
}
