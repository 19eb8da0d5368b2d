#include "spec/spec.h"

#include "archive/name.h"
#include "base/buf.h"
#include "base/error.h"
#include "base/fields.h"
#include "base/file.h"
#include "base/text.h"
#include "model/protocol.h"
#include "model/recipe.h"
#include "model/roles.h"
#include "model/workload.h"
#include "proof/proof.h"
#include "spec/kernelbench.h"
#include "spec/settings.h"

#include <inttypes.h>
#include <string.h>

enum { NAME_BYTES_MAX = 200 };

static const kb_field implementation_fields[] = {KB_CODE_FIELDS, {.key = "axes", .type = KB_FIELD_OBJECT}, {0}};

static const kb_field native_fields[] = {
        {.key = "inputs", .type = KB_FIELD_OBJECTS, .required = true, .fields = kb_input_fields},
        {.key = "outputs", .type = KB_FIELD_OBJECTS, .required = true, .fields = kb_output_fields},
        {.key = "reference", .type = KB_FIELD_OBJECT, .required = true, .fields = kb_reference_fields},
        {.key = "cuda", .type = KB_FIELD_OBJECT, .fields = implementation_fields},
        {.key = "cpu", .type = KB_FIELD_OBJECT, .fields = implementation_fields},
        KB_ROLE_FIELDS,
        {0},
};

static const kb_field workload_fields[] = {
        {.key = "name", .type = KB_FIELD_TEXT},
        {.key = "axes", .type = KB_FIELD_OBJECT, .fallback = "{}"},
        {.key = "parameters", .type = KB_FIELD_OBJECT},
        {0},
};

static const kb_field repository_fields[] = {
        {.key = "name", .type = KB_FIELD_TEXT, .required = true},
        {.key = "path", .type = KB_FIELD_TEXT, .required = true},
        {.key = "sources", .type = KB_FIELD_TEXTS, .required = true},
        {.key = "generated", .type = KB_FIELD_TEXTS},
        {0},
};

static const kb_field spec_fields[] = {
        {.key = "name", .type = KB_FIELD_TEXT, .required = true},
        {.key = "title", .type = KB_FIELD_TEXT},
        {.key = "authors", .type = KB_FIELD_TEXTS},
        {.key = "license", .type = KB_FIELD_TEXT},
        {.key = "seed", .type = KB_FIELD_ANY, .fallback = "42"},
        {.key = "sources", .type = KB_FIELD_TEXTS, .required = true},
        {.key = "generated", .type = KB_FIELD_TEXTS},
        {.key = "repositories", .type = KB_FIELD_OBJECTS, .fields = repository_fields},
        {.key = "implementation", .type = KB_FIELD_TEXT},
        {.key = "matrix", .type = KB_FIELD_OBJECT},
        KB_STEP_FIELDS,
        {.key = "workload", .type = KB_FIELD_OBJECT, .fallback = "{}", .fields = workload_fields},
        {.key = "protocol", .type = KB_FIELD_OBJECT, .fallback = "{}", .fields = kb_protocol_spec_fields},
        {.key = "native", .type = KB_FIELD_OBJECT, .fields = native_fields},
        {.key = "torch", .type = KB_FIELD_OBJECT, .fields = kb_torch_spec_fields},
        {.key = "command", .type = KB_FIELD_OBJECT, .fields = kb_command_spec_fields},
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

static kb_status plan_workload(json_t *plan, const json_t *spec, const char *device_kind, kb_error *err)
{
	const json_t *native = json_object_get(spec, "native");
	const char *name = kb_json_text(spec, "workload.name"), *axis;
	char problem[PATH_MAX];
	json_t *axes, *value;

	/* So that all candidates for one problem have one workload. */
	kb_problem_name(problem, kb_json_text(plan, "recipe.torch.problem"));
	if (name[0] == '\0')
		name = problem[0] != '\0' ? problem : kb_json_text(spec, "name");
	KB_PASS(kb_json_set(plan, "workload",
	                    json_pack("{ss so so* so* so* sO*}", "name", name, "axes",
	                              json_deep_copy(kb_json_at(spec, "workload.axes")), "parameters",
	                              json_deep_copy(kb_json_at(spec, "workload.parameters")), "inputs",
	                              json_deep_copy(json_object_get(native, "inputs")), "outputs",
	                              json_deep_copy(json_object_get(native, "outputs")), "dtype",
	                              kb_json_at(spec, "torch.dtype")),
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

/* A spec's paths start at its folder, and a recipe's at data/sources/. */
static kb_status locate(json_t *torch, const json_t *spec, const char *key, const char *folder, kb_error *err)
{
	const char *given = json_string_value(json_object_get(json_object_get(spec, "torch"), key));
	char path[PATH_MAX];

	if (given == NULL)
		return KB_OK;
	if (!kb_path_resolve(path, folder, given))
		return kb_fail(err, KB_EINPUT, "torch: %s: leaves the repository; give a path relative to the spec",
		               given);
	KB_PASS(kb_name_check(path, err));
	return kb_json_set(torch, key, json_sprintf(KB_MAIN_REPOSITORY "/%s", path), err);
}

static kb_status plan_torch(json_t *recipe, const json_t *spec, const char *folder, kb_error *err)
{
	const char *backend = kb_json_text(spec, "torch.backend"), *mode = kb_json_text(spec, "torch.mode");
	const json_t *check = kb_json_at(spec, "torch.check");
	json_t *torch = json_pack("{sb}", "check",
	                          check != NULL ? json_is_true(check) : kb_json_at(spec, "torch.candidate") != NULL);

	KB_PASS(kb_json_set(recipe, "torch", torch, err));
	if (json_is_true(kb_json_at(spec, "torch.inPlace")))
		KB_PASS(kb_json_set(torch, "inPlace", json_true(), err));
	KB_PASS(locate(torch, spec, "problem", folder, err));
	KB_PASS(locate(torch, spec, "candidate", folder, err));
	if (backend[0] == '\0' && mode[0] == '\0')
		return KB_OK;
	return kb_json_set(torch, "compile",
	                   json_pack("{ss ss}", "backend", backend[0] != '\0' ? backend : "inductor", "mode",
	                             mode[0] != '\0' ? mode : "default"),
	                   err);
}

/* A further repository also appears where the spec says that it lies, if that is within sources/. */
static kb_status plan_repositories(json_t *recipe, const json_t *spec, const char *folder, kb_error *err)
{
	char base[PATH_MAX], place[PATH_MAX];
	kb_list names = {0};
	json_t *entry;
	kb_status rc;
	size_t i;

	kb_list_words(&names, KB_MAIN_REPOSITORY " " KB_CANDIDATE_REPOSITORY);
	KB_TRY(kb_path_join(base, KB_MAIN_REPOSITORY, folder, err));
	json_array_foreach (json_object_get(spec, "repositories"), i, entry) {
		const char *name = kb_json_text(entry, "name");

		KB_TRY(kb_bundle_name_check(name, err));
		if (kb_list_has(&names, name))
			KB_TRY(kb_fail(err, KB_EINPUT, "name: \"%s\" is taken; choose another", name));
		kb_list_add(&names, name);
		if (kb_path_resolve(place, base, kb_json_text(entry, "path")) && place[0] != '\0' &&
		    !kb_text_equal(place, name))
			KB_TRY(kb_json_push(recipe, "places", json_pack("{ss ss}", "path", place, "repository", name),
			                    err));
	}
done:
	kb_list_dispose(&names);
	return kb_within(rc, err, "repositories");
}

static kb_status plan_recipe(json_t *plan, const json_t *spec, const char *folder, kb_error *err)
{
	json_t *all =
	        json_pack("{ss ss}", "runner", kb_recipe_runner(spec), "folder", folder[0] != '\0' ? folder : ".");
	json_t *recipe;
	kb_status rc;

	if (json_object_update(all, (json_t *)spec) != 0)
		KB_TRY(kb_fail_memory(err));
	if (json_object_get(spec, "torch") != NULL)
		KB_TRY(plan_torch(all, spec, folder, err));
	KB_TRY(plan_repositories(all, spec, folder, err));
	KB_TRY(kb_fields_read(&recipe, all, kb_recipe_fields, KB_UNKNOWN_IGNORE, err));
	rc = kb_json_set(plan, "recipe", recipe, err);
done:
	json_decref(all);
	return rc;
}

kb_status kb_spec_plan(json_t **out, const json_t *spec, const char *folder, const char *device_kind, kb_error *err)
{
	json_t *plan =
	        json_pack("{sO sO* sO* sO* sO* sO so}", "name", json_object_get(spec, "name"), "implementation",
	                  json_object_get(spec, "implementation"), "title", json_object_get(spec, "title"), "authors",
	                  json_object_get(spec, "authors"), "license", json_object_get(spec, "license"), "seed",
	                  json_object_get(spec, "seed"), "protocol", json_deep_copy(json_object_get(spec, "protocol")));
	kb_status rc;

	*out = NULL;
	KB_TRY(plan_recipe(plan, spec, folder, err));
	KB_TRY(plan_workload(plan, spec, device_kind, err));
	KB_TRY(kb_recipe_check(json_object_get(plan, "recipe"), json_object_get(plan, "workload"), err));
	KB_TRY(kb_protocol_complete(json_object_get(plan, "protocol"), kb_json_text(plan, "recipe.runner"), device_kind,
	                            json_object_get(plan, "workload"), err));
	*out = json_incref(plan);
done:
	json_decref(plan);
	return rc;
}

static kb_status check_spec(json_t *spec, const char *folder, kb_error *err)
{
	static const char *const kinds[] = {"cuda", "cpu"};

	KB_PASS(kb_bundle_name_check(kb_json_text(spec, "name"), err));
	KB_PASS(normalise_seed(spec, err));
	/* Both plans, so that a fault for the GPU shows on the author's laptop too. */
	for (size_t i = 0; i < KB_COUNT(kinds); i++) {
		json_t *plan;

		KB_PASS(kb_spec_plan(&plan, spec, folder, kinds[i], err));
		json_decref(plan);
	}
	return kb_protocol_check_settings(json_object_get(spec, "protocol"), kb_recipe_runner(spec), err);
}

kb_status kb_spec_read(json_t **out, json_t *written, const json_t *settings, const char *folder, kb_error *err)
{
	json_t *spec = NULL;
	kb_status rc;

	*out = NULL;
	if (json_is_object(written))
		KB_TRY(kb_settings_apply(written, settings, err));
	KB_TRY(kb_fields_read(&spec, written, spec_fields, KB_UNKNOWN_REFUSE, err));
	KB_TRY(check_spec(spec, folder, err));
	*out = json_incref(spec);
done:
	json_decref(spec);
	return rc;
}

kb_status kb_spec_parse(json_t **out, const char *path, kb_error *err)
{
	kb_buf raw = {0}, text = {0};
	kb_status rc;

	*out = NULL;
	KB_TRY(kb_file_read(&raw, path, 16 * KB_MIB, err));
	KB_TRY(kb_text_decode(&text, &raw, err));
	if (strspn(text.data, " \t\n") == text.len)
		rc = kb_fail(err, KB_EINPUT, "is empty; a spec needs \"name\", \"sources\" and a runner");
	else
		rc = kb_json_parse_saved(out, &text, "spec", err);
done:
	kb_buf_dispose(&raw);
	kb_buf_dispose(&text);
	return rc;
}

kb_status kb_spec_of_problem(json_t **out, const char *file, kb_error *err)
{
	char stem[PATH_MAX], name[NAME_BYTES_MAX / 2];

	*out = NULL;
	KB_PASS(kb_name_check(file, err));
	kb_problem_name(stem, file);
	*out = json_pack("{ss s[s] s{ss}}", "name", kb_text_slug(name, sizeof name, stem, "_"), "sources", file,
	                 "torch", "problem", file);
	return *out != NULL ? KB_OK : kb_fail_memory(err);
}

kb_status kb_plan_entitle(json_t *plan, kb_error *err)
{
	const json_t *recipe = json_object_get(plan, "recipe");
	kb_buf title = {0};
	kb_status rc;

	kb_buf_printf(&title, "%s, ", kb_json_text(plan, "workload.name"));
	kb_recipe_describe(&title, recipe);
	if (!kb_json_is(plan, "workload.dtype", "fp32"))
		kb_buf_printf(&title, ", %s", kb_json_text(plan, "workload.dtype"));
	KB_TRY(kb_buf_check(&title, err));
	rc = kb_json_set(plan, "title", json_string(title.data), err);
done:
	kb_buf_dispose(&title);
	return rc;
}
