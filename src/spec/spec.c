#include "spec/spec.h"

#include "archive/fileset.h"
#include "archive/name.h"
#include "base/error.h"
#include "model/paths.h"
#include "spec/kernelbench.h"

#include <inttypes.h>

static kb_status read_seed(void *member, const json_t *given, kb_arena *arena, kb_error *err)
{
	uint64_t seed = 0;

	if (json_is_integer(given) && json_integer_value(given) >= 0)
		seed = (uint64_t)json_integer_value(given);
	else if (kb_json_is_whole(given, 0, KB_JSON_INTEGER_MAX))
		seed = (uint64_t)json_number_value(given);
	else if (!kb_seed_parse(&seed, json_string_value(given)))
		return kb_fail(err, KB_EINPUT, "expected a whole number from 0 to %" PRIu64, UINT64_MAX);
	*(const char **)member = kb_arena_printf(arena, "%" PRIu64, seed);
	return KB_OK;
}

static const kb_conversion seed_conversion = {.read = read_seed};

static const kb_field workload_fields[] = {
        KB_FIELD(kb_workload, name, "name"),
        KB_CUSTOM(kb_workload, axes, kb_axes_conversion, "axes"),
        KB_FIELD(kb_workload, parameters, "parameters"),
        KB_ALSO(kb_workload_work_fields),
        {0},
};

static const kb_field source_fields[] = {
        KB_FIELD(kb_source_list, sources, "sources", .required = true),
        KB_FIELD(kb_source_list, generated, "generated"),
        {0},
};

static const kb_field repository_fields[] = {
        KB_FIELD(kb_source_list, name, "name", .required = true),
        KB_FIELD(kb_source_list, path, "path", .required = true),
        KB_ALSO(source_fields),
        {0},
};

#define SECTION(name) KB_SECTION(kb_##name##_spec_fields, #name),

static const kb_field runner_sections[] = {KB_RUNNERS(SECTION){0}};

static const kb_field spec_fields[] = {
        KB_INLINE(kb_spec, plan, kb_plan_title_fields),
        KB_CUSTOM(kb_spec, plan.seed, seed_conversion, "seed", .fallback = "42"),
        KB_INLINE(kb_spec, own, source_fields),
        KB_OBJECTS(kb_spec, repositories, repository_fields, "repositories"),
        KB_FIELD(kb_spec, plan.implementation, "implementation"),
        KB_FIELD(kb_spec, matrix, "matrix", .is_object = true),
        KB_INLINE(kb_spec, plan.recipe, kb_recipe_step_fields),
        KB_OBJECT(kb_spec, plan.workload, workload_fields, "workload"),
        KB_OBJECT(kb_spec, plan.protocol, kb_protocol_spec_fields, "protocol", .fallback = "{}"),
        KB_INLINE(kb_spec, plan, runner_sections),
        {0},
};

/* A further repository also appears where the spec says that it lies, if that is within sources/. */
static kb_status place_repositories(kb_spec *spec, const char *folder, kb_arena *arena, kb_error *err)
{
	char base[PATH_MAX], place[PATH_MAX];
	kb_texts names = {0};

	KB_PUSH(arena, &names, KB_MAIN_REPOSITORY);
	KB_PUSH(arena, &names, KB_CANDIDATE_REPOSITORY);
	KB_PASS(kb_path_join(base, KB_MAIN_REPOSITORY, folder, err));
	KB_EACH (entry, spec->repositories) {
		KB_PASS(kb_bundle_name_check(entry->name, err));
		if (kb_texts_have(&names, entry->name))
			return kb_fail(err, KB_EINPUT, "name: \"%s\" is taken; choose another", entry->name);
		KB_PUSH(arena, &names, entry->name);
		if (kb_path_resolve(place, base, entry->path) && place[0] != '\0' && strcmp(place, entry->name) != 0)
			KB_PUSH(arena, &spec->plan.recipe.places, (kb_place){kb_arena_copy(arena, place), entry->name});
	}
	return KB_OK;
}

kb_status kb_spec_plan(kb_plan *out, const kb_spec *spec, kb_device_kind device, kb_arena *arena, kb_error *err)
{
	const kb_runner_kind *kind = kb_recipe_kind(&spec->plan.recipe);
	char problem[PATH_MAX];

	*out = spec->plan;
	if (kind->plan != NULL)
		KB_PASS(kind->plan(&out->recipe, &out->workload, device, arena, err));
	/* So that all candidates for one problem have one workload. */
	kb_problem_name(problem, kb_text_or(kb_recipe_traits(&out->recipe).problem, ""));
	out->workload.name = kb_text_or(out->workload.name, kb_text_or(kb_arena_copy(arena, problem), out->name));
	KB_PASS(kb_workload_check(&out->workload, err));
	KB_PASS(kb_recipe_check(&out->recipe, &out->workload, err));
	if (!kb_recipe_traits(&out->recipe).reports_axes)
		KB_PASS(kb_workload_check_work(&out->workload, err));
	if (out->protocol.method == 0 && kb_recipe_can(&out->recipe, KB_HAS_HARNESS))
		out->protocol.method = KB_RENEWING_METHOD;
	KB_PASS(kb_protocol_complete(&out->protocol, &out->recipe, &out->workload, device, err));
	return kb_arena_check(arena, err);
}

kb_status kb_spec_read(kb_spec *out, const json_t *written, const kb_settings *settings, const char *folder,
                       bool has_candidate, kb_arena *arena, kb_error *err)
{
	json_t *changed = kb_arena_keep(arena, json_deep_copy(written));
	kb_recipe *recipe = &out->plan.recipe;
	kb_plan trial;
	kb_status rc;

	*out = (kb_spec){.plan.recipe.folder = kb_arena_copy(arena, kb_text_or(folder, "."))};
	KB_PASS(kb_arena_check(arena, err));
	if (json_is_object(changed))
		KB_PASS(kb_settings_apply(changed, settings, err));
	KB_PASS(kb_fields_read(out, changed, spec_fields, (kb_reader){arena, KB_UNKNOWN_REFUSE}, err));
	KB_PASS(kb_bundle_name_check(out->plan.name, err));
	KB_PASS(kb_recipe_choose_runner(recipe, err));
	if (has_candidate && kb_recipe_kind(recipe)->take_candidate == NULL)
		return kb_fail(err, KB_EINPUT, "--candidate is for the %s runner only",
		               kb_runner_with(KB_TAKES_PROBLEM)->name);
	if (has_candidate)
		kb_recipe_kind(recipe)->take_candidate(recipe, NULL);
	rc = place_repositories(out, folder, arena, err);
	KB_PASS(kb_within(rc, err, "repositories"));
	/* Both plans, so that a fault for the GPU shows on the author's laptop too. */
	KB_PASS(kb_spec_plan(&trial, out, KB_DEVICE_CUDA, arena, err));
	KB_PASS(kb_spec_plan(&trial, out, KB_DEVICE_CPU, arena, err));
	return kb_protocol_check_settings(&out->plan.protocol, recipe, err);
}

kb_status kb_spec_parse_bytes(json_t **out, const kb_buf *raw, kb_error *err)
{
	kb_buf text = {0};
	kb_status rc;

	*out = NULL;
	KB_TRY(kb_text_decode(&text, raw, err));
	if (strspn(text.data, " \t\n") == text.len)
		rc = kb_fail(err, KB_EINPUT, "is empty; a spec needs \"name\", \"sources\" and a runner");
	else
		rc = kb_json_parse_saved(out, &text, "spec", err);
done:
	kb_buf_dispose(&text);
	return rc;
}

kb_status kb_spec_parse(json_t **out, const char *path, kb_error *err)
{
	kb_buf raw = {0};
	kb_status rc = kb_file_read(&raw, path, KB_PEEK_FILE_MAX, err);

	*out = NULL;
	if (rc == KB_OK)
		rc = kb_spec_parse_bytes(out, &raw, err);
	kb_buf_dispose(&raw);
	return rc;
}

kb_status kb_spec_of_problem(json_t **out, const char *file, kb_problem_settings known, kb_error *err)
{
	char stem[PATH_MAX], name[KB_BUNDLE_NAME_MAX / 2];

	*out = NULL;
	KB_PASS(kb_name_check(file, err));
	kb_problem_name(stem, file);
	*out = json_pack("{ss s[s] s{ss ss* ss* ss*}}", "name", kb_text_slug(name, sizeof name, stem, "_"), "sources",
	                 file, kb_runner_with(KB_TAKES_PROBLEM)->name, "problem", file, "dtype", known.dtype, "backend",
	                 known.backend, "mode", known.mode);
	return *out != NULL ? KB_OK : kb_fail_memory(err);
}
