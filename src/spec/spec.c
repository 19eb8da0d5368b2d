#include "spec/spec.h"

#include "archive/name.h"
#include "base/file.h"
#include "base/text.h"
#include "spec/protocol.h"
#include "spec/recipe.h"
#include "spec/workload.h"

#include <inttypes.h>

enum { NAME_BYTES_MAX = 200 };

static const kb_field implementation_fields[] = {KB_CODE_FIELDS, {.key = "axes", .type = KB_FIELD_OBJECT}, {0}};

static const kb_field native_fields[] = {
        {.key = "inputs", .type = KB_FIELD_OBJECTS, .required = true, .fields = kb_input_fields},
        {.key = "outputs", .type = KB_FIELD_OBJECTS, .required = true, .fields = kb_output_fields},
        {.key = "reference", .type = KB_FIELD_OBJECT, .required = true, .fields = kb_reference_fields},
        {.key = "cuda", .type = KB_FIELD_OBJECT, .fields = implementation_fields},
        {.key = "cpu", .type = KB_FIELD_OBJECT, .fields = implementation_fields},
        {0},
};

static const kb_field workload_fields[] = {
        {.key = "name", .type = KB_FIELD_TEXT},
        {.key = "axes", .type = KB_FIELD_OBJECT, .fallback = "{}"},
        {0},
};

static const kb_field spec_fields[] = {
        {.key = "name", .type = KB_FIELD_TEXT, .required = true},
        {.key = "title", .type = KB_FIELD_TEXT},
        {.key = "authors", .type = KB_FIELD_TEXTS},
        {.key = "license", .type = KB_FIELD_TEXT},
        {.key = "seed", .type = KB_FIELD_ANY, .fallback = "42"},
        {.key = "sources", .type = KB_FIELD_TEXTS, .required = true},
        KB_STEP_FIELDS,
        {.key = "workload", .type = KB_FIELD_OBJECT, .fallback = "{}", .fields = workload_fields},
        {.key = "protocol", .type = KB_FIELD_OBJECT, .fallback = "{}", .fields = kb_protocol_spec_fields},
        {.key = "native", .type = KB_FIELD_OBJECT, .fields = native_fields},
        {.key = "command", .type = KB_FIELD_OBJECT, .fields = kb_command_fields},
        {0},
};

kb_status kb_bundle_name_check(const char *name, kb_error *err)
{
	if (name[0] == '.' || name[0] == '-' || strchr(name, '/') != NULL || strlen(name) > NAME_BYTES_MAX)
		return kb_fail(err, KB_EINPUT, "name: \"%s\" must be at most %d bytes, with no / and no leading . or -",
		               name, NAME_BYTES_MAX);
	return kb_name_check(name, err);
}

static kb_status normalise_seed(json_t *spec, kb_error *err)
{
	const json_t *given = json_object_get(spec, "seed");
	uint64_t seed = 0;

	if (json_is_integer(given) && json_integer_value(given) >= 0)
		seed = (uint64_t)json_integer_value(given);
	else if (kb_json_is_whole(given, 0, KB_JSON_INTEGER_MAX))
		seed = (uint64_t)json_number_value(given);
	else if (!kb_seed_parse(&seed, kb_json_text(spec, "seed")))
		return kb_fail(err, KB_EINPUT, "seed: expected a whole number from 0 to %" PRIu64, UINT64_MAX);
	return kb_json_set(spec, "seed", json_sprintf("%" PRIu64, seed), err);
}

/* A setting that the runner would ignore must not end up in a signed protocol. */
static kb_status check_settings(const json_t *spec, kb_error *err)
{
	static const struct {
		const char *key, *runner;
	} owned[] = {{"flushL2", "native"}, {"atol", "native"}, {"rtol", "native"}, {"resolutionNs", "command"}};

	for (size_t i = 0; i < KB_COUNT(owned); i++)
		if (json_object_get(json_object_get(spec, "protocol"), owned[i].key) != NULL &&
		    json_object_get(spec, owned[i].runner) == NULL)
			return kb_fail(err, KB_EINPUT, "protocol: \"%s\" is for the %s runner only; remove it",
			               owned[i].key, owned[i].runner);
	return KB_OK;
}

static kb_status plan_workload(json_t *plan, const json_t *spec, const char *device_kind, kb_error *err)
{
	const json_t *native = json_object_get(spec, "native");
	const char *name = kb_json_text(spec, "workload.name"), *axis;
	json_t *axes, *value;

	KB_PASS(kb_json_set(plan, "workload",
	                    json_pack("{ss so so* so*}", "name", name[0] != '\0' ? name : kb_json_text(spec, "name"),
	                              "axes", json_deep_copy(kb_json_at(spec, "workload.axes")), "inputs",
	                              json_deep_copy(json_object_get(native, "inputs")), "outputs",
	                              json_deep_copy(json_object_get(native, "outputs"))),
	                    err));
	axes = kb_json_at(plan, "workload.axes");
	json_object_foreach (kb_json_at(json_object_get(native, device_kind), "axes"), axis, value) {
		if (json_object_get(axes, axis) == NULL)
			return kb_fail(err, KB_EINPUT,
			               "native: %s: there is no axis \"%s\"; add it to the workload's \"axes\"",
			               device_kind, axis);
		KB_PASS(kb_json_set(axes, axis, json_incref(value), err));
	}
	return kb_workload_check(json_object_get(plan, "workload"), err);
}

static kb_status plan_recipe(json_t *plan, const json_t *spec, const char *folder, kb_error *err)
{
	json_t *all = json_pack("{ss ss}", "runner", json_object_get(spec, "native") != NULL ? "native" : "command",
	                        "folder", folder[0] != '\0' ? folder : ".");
	json_t *recipe;
	kb_status rc;

	if (json_object_update(all, (json_t *)spec) != 0)
		KB_TRY(kb_fail_memory(err));
	KB_TRY(kb_fields_read(&recipe, all, kb_recipe_fields, KB_UNKNOWN_IGNORE, err));
	KB_TRY(kb_json_set(plan, "recipe", recipe, err));
	rc = kb_recipe_check(recipe, json_object_get(plan, "workload"), err);
done:
	json_decref(all);
	return rc;
}

kb_status kb_spec_plan(json_t **out, const json_t *spec, const char *folder, const char *device_kind, kb_error *err)
{
	json_t *plan = json_pack("{sO sO* sO* sO* sO so}", "name", json_object_get(spec, "name"), "title",
	                         json_object_get(spec, "title"), "authors", json_object_get(spec, "authors"), "license",
	                         json_object_get(spec, "license"), "seed", json_object_get(spec, "seed"), "protocol",
	                         json_deep_copy(json_object_get(spec, "protocol")));
	kb_status rc;

	*out = NULL;
	KB_TRY(plan_workload(plan, spec, device_kind, err));
	KB_TRY(plan_recipe(plan, spec, folder, err));
	KB_TRY(kb_protocol_complete(json_object_get(plan, "protocol"), kb_json_text(plan, "recipe.runner"), device_kind,
	                            json_object_get(plan, "workload"), err));
	*out = json_incref(plan);
done:
	json_decref(plan);
	return rc;
}

static kb_status check_spec(json_t *spec, kb_error *err)
{
	static const char *const kinds[] = {"cuda", "cpu"};

	KB_PASS(kb_bundle_name_check(kb_json_text(spec, "name"), err));
	KB_PASS(normalise_seed(spec, err));
	/* Both plans, so that a fault for the GPU shows on the author's laptop too. */
	for (size_t i = 0; i < KB_COUNT(kinds); i++) {
		json_t *plan;

		KB_PASS(kb_spec_plan(&plan, spec, "", kinds[i], err));
		json_decref(plan);
	}
	return check_settings(spec, err);
}

static kb_status parse_spec(json_t **out, const kb_buf *text, kb_error *err)
{
	json_t *written = NULL;
	size_t end = 0;
	kb_status rc;

	if (strspn(text->data, " \t\n") == text->len)
		return kb_fail(err, KB_EINPUT, "is empty; a spec needs \"name\", \"sources\" and a runner");
	KB_TRY(kb_json_parse_next(&written, &end, text->data, text->len, true, err));
	/* Some Windows tools end a file with Ctrl-Z. */
	end += strspn(text->data + end, " \t\n\x1a");
	if (end < text->len)
		KB_TRY(kb_fail(err, KB_EINPUT, "line %zu: there is text after the spec; remove it",
		               kb_text_line(text->data, end)));
	KB_TRY(kb_fields_read(out, written, spec_fields, KB_UNKNOWN_REFUSE, err));
	rc = check_spec(*out, err);
done:
	json_decref(written);
	return rc;
}

kb_status kb_spec_load(json_t **out, const char *path, kb_error *err)
{
	json_t *spec = NULL;
	kb_buf text = {0};
	kb_status rc;

	*out = NULL;
	KB_TRY(kb_text_load(&text, path, 16 * KB_MIB, err));
	rc = parse_spec(&spec, &text, err);
	KB_TRY(kb_within(rc, err, "%s", path));
	*out = json_incref(spec);
done:
	json_decref(spec);
	kb_buf_dispose(&text);
	return rc;
}
