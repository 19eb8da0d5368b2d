#include "model/recipe.h"

#include "archive/name.h"
#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "model/roles.h"
#include "model/workload.h"

#include <stdlib.h>
#include <string.h>

const kb_field kb_reference_fields[] = {
        KB_CODE_FIELDS,
        {.key = "device", .type = KB_FIELD_TEXT, .fallback = "\"cpu\"", .choices = "cpu, cuda"},
        {0},
};

#define COMMAND_FIELDS \
	{.key = "build", .type = KB_FIELD_TEXTS}, {.key = "run", .type = KB_FIELD_TEXTS, .required = true}, \
	        {.key = "check", .type = KB_FIELD_TEXTS}, {.key = "freshSeed", .type = KB_FIELD_BOOLEAN}, \
	        {.key = "format", \
	         .type = KB_FIELD_TEXT, \
	         .fallback = "\"lines\"", \
	         .choices = "lines, nvbench, google-benchmark"}, \
	        {.key = "unit", .type = KB_FIELD_TEXT, .fallback = "\"ns\"", .choices = "ns, us, ms, s"}, \
	{ \
		.key = "output", .type = KB_FIELD_TEXT \
	}

const kb_field kb_command_spec_fields[] = {COMMAND_FIELDS, {0}};

static const kb_field command_fields[] = {COMMAND_FIELDS, {.key = "case", .type = KB_FIELD_TEXT}, {0}};

static const kb_field place_fields[] = {
        {.key = "path", .type = KB_FIELD_TEXT, .required = true},
        {.key = "repository", .type = KB_FIELD_TEXT, .required = true},
        {0},
};

#define TORCH_SETTINGS \
	KB_DTYPE_FIELD("\"fp32\""), {.key = "backend", .type = KB_FIELD_TEXT}, {.key = "mode", .type = KB_FIELD_TEXT}, \
	        {.key = "inPlace", .type = KB_FIELD_BOOLEAN}, \
	{ \
		.key = "check", .type = KB_FIELD_BOOLEAN \
	}

const kb_field kb_torch_setting_fields[] = {TORCH_SETTINGS, {0}};

const kb_field kb_torch_spec_fields[] = {
        {.key = "problem", .type = KB_FIELD_TEXT, .required = true},
        {.key = "candidate", .type = KB_FIELD_TEXT},
        TORCH_SETTINGS,
        {0},
};

static const kb_field compile_fields[] = {
        {.key = "backend", .type = KB_FIELD_TEXT, .required = true},
        {.key = "mode", .type = KB_FIELD_TEXT, .required = true},
        {0},
};

static const kb_field torch_fields[] = {
        {.key = "problem", .type = KB_FIELD_TEXT, .required = true},
        {.key = "candidate", .type = KB_FIELD_TEXT},
        {.key = "compile", .type = KB_FIELD_OBJECT, .fields = compile_fields},
        {.key = "check", .type = KB_FIELD_BOOLEAN, .required = true},
        {.key = "inPlace", .type = KB_FIELD_BOOLEAN},
        {0},
};

const char *const kb_runner_names[KB_RUNNERS] = {"native", "torch", "command"};

static const kb_field code_fields[] = {KB_CODE_FIELDS, {0}};

static const kb_field native_fields[] = {
        {.key = "reference", .type = KB_FIELD_OBJECT, .required = true, .fields = kb_reference_fields},
        {.key = "cuda", .type = KB_FIELD_OBJECT, .fields = code_fields},
        {.key = "cpu", .type = KB_FIELD_OBJECT, .fields = code_fields},
        KB_ROLE_FIELDS,
        {0},
};

const kb_field kb_recipe_fields[] = {
        {.key = "runner", .type = KB_FIELD_TEXT, .required = true},
        {.key = "folder", .type = KB_FIELD_TEXT, .required = true},
        KB_STEP_FIELDS,
        {.key = "native", .type = KB_FIELD_OBJECT, .fields = native_fields},
        {.key = "torch", .type = KB_FIELD_OBJECT, .fields = torch_fields},
        {.key = "command", .type = KB_FIELD_OBJECT, .fields = command_fields},
        {.key = "places", .type = KB_FIELD_OBJECTS, .fields = place_fields},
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

static kb_status check_environment(json_t *environment, kb_error *err)
{
	static const char word[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";
	static const char *const reserved[] = {"CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "HOME", "TMPDIR"};
	const char *name;
	json_t *value;

	json_object_foreach (environment, name, value) {
		bool is_reserved = kb_text_starts(name, "KBUNDLE_");

		for (size_t i = 0; i < KB_COUNT(reserved); i++)
			is_reserved |= kb_text_equal(name, reserved[i]);
		if (name[0] == '\0' || name[strspn(name, word)] != '\0')
			return kb_fail(err, KB_EINPUT, "environment: \"%s\" is no name of letters, digits and _", name);
		if (is_reserved)
			return kb_fail(err, KB_EINPUT, "environment: kbundle sets %s itself; remove it", name);
		if (!json_is_string(value))
			return kb_fail(err, KB_EINPUT, "environment: %s: expected text in quotes", name);
	}
	return KB_OK;
}

/* Each becomes a link on this machine's disk, so none may lie behind another. */
static kb_status check_places(const json_t *places, kb_error *err)
{
	json_t *place, *other;
	size_t i, j;

	json_array_foreach (places, i, place) {
		KB_PASS(kb_name_check(kb_json_text(place, "path"), err));
		KB_PASS(kb_name_check(kb_json_text(place, "repository"), err));
		json_array_foreach (places, j, other)
			if (i != j && kb_path_within(kb_json_text(place, "path"), kb_json_text(other, "path")))
				return kb_fail(err, KB_EINPUT,
				               "repositories: %s lies within %s; make it a submodule of that",
				               kb_json_text(place, "repository"), kb_json_text(other, "repository"));
	}
	return KB_OK;
}

static kb_status check_command(const json_t *command, kb_error *err)
{
	char path[PATH_MAX];

	if (json_object_get(command, "output") != NULL &&
	    (!kb_path_resolve(path, "", kb_json_text(command, "output")) || path[0] == '\0'))
		return kb_fail(err, KB_EINPUT, "command: output: expected a file in or below the spec's folder");
	if (command != NULL && !kb_json_is(command, "format", "lines") && !kb_json_is(command, "unit", "ns"))
		return kb_fail(err, KB_EINPUT, "command: %s states its own units; remove \"unit\"",
		               kb_json_text(command, "format"));
	return KB_OK;
}

bool kb_recipe_has_build(const json_t *recipe)
{
	return json_array_size(json_object_get(recipe, "build")) +
	               json_array_size(kb_json_at(recipe, "command.build")) >
	       0;
}

const char *kb_recipe_runner(const json_t *recipe)
{
	size_t i = 0;

	while (i + 1 < KB_RUNNERS && json_object_get(recipe, kb_runner_names[i]) == NULL)
		i++;
	return kb_runner_names[i];
}

static kb_status check_runner(const json_t *recipe, const char *runner, kb_error *err)
{
	size_t given = 0;
	bool known = false;

	for (size_t i = 0; i < KB_RUNNERS; i++) {
		known |= kb_text_equal(runner, kb_runner_names[i]);
		given += json_object_get(recipe, kb_runner_names[i]) != NULL;
	}
	if (!known)
		return kb_fail(err, KB_EVERSION, "the runner \"%s\" is newer than this kbundle; upgrade it", runner);
	if (given != 1 || json_object_get(recipe, runner) == NULL)
		return kb_fail(err, KB_EINPUT,
		               "expected exactly one runner: give \"native\", \"torch\" or \"command\"");
	return KB_OK;
}

static kb_status check_torch(const json_t *torch, const json_t *workload, kb_error *err)
{
	bool has_candidate = json_object_get(torch, "candidate") != NULL,
	     check = json_is_true(json_object_get(torch, "check"));

	if (json_object_get(workload, "dtype") == NULL)
		return kb_fail(err, KB_EINPUT, "torch: the workload has no \"dtype\"");
	if (has_candidate && !check)
		return kb_fail(err, KB_EINPUT, "torch: a candidate is always checked; remove \"check\"");
	if (check && !has_candidate && json_object_get(torch, "compile") == NULL)
		return kb_fail(err, KB_EINPUT,
		               "torch: eager Model is its own reference; a check needs a candidate or torch.compile");
	return KB_OK;
}

void kb_recipe_describe(kb_buf *out, const json_t *recipe)
{
	const json_t *compile = kb_json_at(recipe, "torch.compile");
	const char *candidate = kb_json_text(recipe, "torch.candidate");

	kb_buf_printf(out, "%s%s", kb_path_name(candidate), candidate[0] != '\0' && compile != NULL ? ", " : "");
	if (compile != NULL)
		kb_buf_printf(out, "torch.compile (%s, %s)", kb_json_text(compile, "backend"),
		              kb_json_text(compile, "mode"));
	else if (candidate[0] == '\0')
		kb_buf_puts(out, "eager");
}

kb_status kb_recipe_check(const json_t *recipe, const json_t *workload, kb_error *err)
{
	const char *runner = kb_json_text(recipe, "runner"), *folder = kb_json_text(recipe, "folder");
	bool native = kb_text_equal(runner, "native");
	kb_status rc;

	KB_PASS(check_runner(recipe, runner, err));
	if (kb_text_equal(runner, "torch"))
		KB_PASS(check_torch(json_object_get(recipe, "torch"), workload, err));
	if (!kb_text_equal(folder, "."))
		KB_PASS(kb_name_check(folder, err));
	if (!kb_recipe_supports(recipe, "cuda") && !kb_recipe_supports(recipe, "cpu"))
		return kb_fail(err, KB_EINPUT, "native: there is nothing to time; add \"cuda\" or \"cpu\"");
	if (native && (json_array_size(json_object_get(workload, "inputs")) == 0 ||
	               json_array_size(json_object_get(workload, "outputs")) == 0))
		return kb_fail(err, KB_EINPUT, "native: needs at least one input and one output");
	if (json_object_get(recipe, "machineCode") != NULL && !kb_recipe_has_build(recipe))
		return kb_fail(err, KB_EINPUT, "machineCode: names files of a \"build\" step, and there is none");
	KB_PASS(kb_roles_check(json_object_get(recipe, "native"), workload, err));
	KB_PASS(check_command(json_object_get(recipe, "command"), err));
	KB_PASS(check_environment(json_object_get(recipe, "environment"), err));
	KB_PASS(check_places(json_object_get(recipe, "places"), err));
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
