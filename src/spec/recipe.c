#include "spec/recipe.h"

#include "archive/name.h"
#include "base/file.h"
#include "base/text.h"

#include <stdlib.h>

const kb_field kb_reference_fields[] = {
        KB_CODE_FIELDS,
        {.key = "device", .type = KB_FIELD_TEXT, .fallback = "\"cpu\"", .choices = "cpu, cuda"},
        {0},
};

const kb_field kb_command_fields[] = {
        {.key = "build", .type = KB_FIELD_TEXTS},
        {.key = "run", .type = KB_FIELD_TEXTS, .required = true},
        {.key = "check", .type = KB_FIELD_TEXTS},
        {.key = "format", .type = KB_FIELD_TEXT, .fallback = "\"lines\"", .choices = "lines"},
        {.key = "unit", .type = KB_FIELD_TEXT, .fallback = "\"ns\"", .choices = "ns, us, ms, s"},
        {0},
};

static const kb_field code_fields[] = {KB_CODE_FIELDS, {0}};

static const kb_field native_fields[] = {
        {.key = "reference", .type = KB_FIELD_OBJECT, .required = true, .fields = kb_reference_fields},
        {.key = "cuda", .type = KB_FIELD_OBJECT, .fields = code_fields},
        {.key = "cpu", .type = KB_FIELD_OBJECT, .fields = code_fields},
        {0},
};

const kb_field kb_recipe_fields[] = {
        {.key = "runner", .type = KB_FIELD_TEXT, .required = true},
        {.key = "folder", .type = KB_FIELD_TEXT, .required = true},
        KB_STEP_FIELDS,
        {.key = "native", .type = KB_FIELD_OBJECT, .fields = native_fields},
        {.key = "command", .type = KB_FIELD_OBJECT, .fields = kb_command_fields},
        {0},
};

static kb_status check_artifacts(const json_t *artifacts, kb_error *err)
{
	char path[PATH_MAX];

	for (size_t i = 0; i < json_array_size(artifacts); i++) {
		if (!kb_path_resolve(path, "", kb_json_item(artifacts, i)) || kb_name_is_ignored(path))
			return kb_fail(err, KB_EINPUT, "%s: expected an ordinary file in or below the spec's folder",
			               kb_json_item(artifacts, i));
		KB_PASS(kb_name_check(path, err));
	}
	return KB_OK;
}

kb_status kb_recipe_check(const json_t *recipe, const json_t *workload, kb_error *err)
{
	const char *runner = kb_json_text(recipe, "runner"), *folder = kb_json_text(recipe, "folder");
	bool native = kb_text_equal(runner, "native");
	kb_status rc;

	if (!native && !kb_text_equal(runner, "command"))
		return kb_fail(err, KB_EVERSION, "the runner \"%s\" is newer than this kbundle; upgrade it", runner);
	if (json_object_get(recipe, runner) == NULL || json_object_get(recipe, native ? "command" : "native") != NULL)
		return kb_fail(err, KB_EINPUT, "expected exactly one runner: give either \"native\" or \"command\"");
	if (!kb_text_equal(folder, "."))
		KB_PASS(kb_name_check(folder, err));
	if (!kb_recipe_supports(recipe, "cuda") && !kb_recipe_supports(recipe, "cpu"))
		return kb_fail(err, KB_EINPUT, "native: there is nothing to time; add \"cuda\" or \"cpu\"");
	if (native && (json_array_size(json_object_get(workload, "inputs")) == 0 ||
	               json_array_size(json_object_get(workload, "outputs")) == 0))
		return kb_fail(err, KB_EINPUT, "native: needs at least one input and one output");
	rc = check_artifacts(json_object_get(recipe, "artifacts"), err);
	return kb_within(rc, err, "artifacts");
}

bool kb_recipe_supports(const json_t *recipe, const char *device_kind)
{
	const json_t *native = json_object_get(recipe, "native");

	if (native == NULL)
		return true;
	return json_object_get(native, device_kind) != NULL &&
	       (kb_text_equal(device_kind, "cuda") || kb_json_is(native, "reference.device", "cpu"));
}

bool kb_seed_parse(uint64_t *out, const char *text)
{
	errno = 0;
	*out = strtoull(text, NULL, 10);
	return errno == 0 && text[0] != '\0' && text[strspn(text, "0123456789")] == '\0';
}
