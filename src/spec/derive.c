#include "spec/derive.h"

#include "base/canonical.h"
#include "model/paths.h"
#include "spec/matrix.h"
#include "spec/spec.h"

typedef struct {
	const kb_result *result;
	json_t *stored; /* its plan, as bundle.json has it */
	kb_arena *arena;
	kb_overrides found;
} derivation;

static bool is_within(const char *path, const char *outer)
{
	return kb_text_starts(path, outer) && strchr(".", path[strlen(outer)]) != NULL;
}

static bool is_settable(const kb_result *result, const char *path)
{
	const kb_runner_kind *kind = kb_recipe_kind(&result->plan.recipe);

	for (const char *const *outer = kind->settable; outer != NULL && *outer != NULL; outer++)
		if (is_within(path, *outer))
			return true;
	/* A harness's timer sets that, and a finer one would narrow every interval. */
	if (kb_text_equal(path, "protocol.resolutionNs") && kind->abilities & KB_HAS_HARNESS)
		return result->origin == KB_IMPORTED || result->kind == KB_KIND_ATTESTATION;
	return is_within(path, "protocol") || kb_text_equal(path, "seed") || kb_text_equal(path, "recipe.timeout");
}

static const char *text_of(const json_t *value, kb_arena *arena)
{
	return value != NULL ? kb_text_or(kb_json_as_text(arena, value), "") : "none";
}

static kb_status compare(derivation *self, const char *path, json_t *stored, json_t *derived, kb_error *err)
{
	json_t *keys, *unused;
	kb_override difference;
	const char *key;

	if (kb_json_equal(stored, derived))
		return KB_OK;
	if (json_is_object(stored) && json_is_object(derived)) {
		keys = kb_arena_keep(self->arena, json_copy(stored));
		if (json_object_update_missing(keys, derived) != 0)
			return kb_fail_memory(err);
		json_object_foreach (keys, key, unused)
			KB_PASS(compare(self,
			                kb_arena_printf(self->arena, "%s%s%s", path, path[0] != '\0' ? "." : "", key),
			                json_object_get(stored, key), json_object_get(derived, key), err));
		return KB_OK;
	}
	difference = (kb_override){path, text_of(stored, self->arena), text_of(derived, self->arena)};
	if (!is_settable(self->result, path))
		return kb_fail(err, KB_EINPUT, "gives %s as %.300s, but " KB_DESCRIPTION " has %.300s", path,
		               difference.usual, difference.value);
	KB_PUSH(self->arena, &self->found, difference);
	return KB_OK;
}

static kb_status compare_plan(derivation *self, kb_spec spec, kb_device_kind device, kb_error *err)
{
	const kb_plan *stored = &self->result->plan;
	kb_case_label label = kb_recipe_traits(&stored->recipe).label;
	kb_plan plan;

	/* That was the default when bundles did not list their overrides. */
	if (self->result->overrides.items == NULL && spec.plan.protocol.method == 0 &&
	    stored->protocol.method != KB_RENEWING_METHOD)
		spec.plan.protocol.method = 1;
	KB_PASS(kb_spec_plan(&plan, &spec, device, self->arena, err));
	/* The proof ties that to the problem's file. */
	plan.workload.definition = kb_recipe_traits(&plan.recipe).problem != NULL ? stored->workload.definition : NULL;
	if (!kb_case_label_is_empty(&label) && kb_recipe_kind(&plan.recipe)->take_case != NULL)
		KB_PASS(kb_plan_take_case(&plan, label, self->arena, err));
	self->found = (kb_overrides){0};
	KB_PASS(compare(self, "", self->stored, kb_arena_keep(self->arena, kb_fields_write(&plan, kb_plan_work_fields)),
	                err));
	return kb_arena_check(self->arena, err);
}

/* The command line that gives the most to a spec that is not valid alone, such as one that asks to check eager Model.
 */
static kb_status settings_of(kb_settings *out, const kb_plan *plan, kb_error *err)
{
	const kb_runner_kind *kind = kb_recipe_kind(&plan->recipe);

	out->patch = kb_arena_keep(&out->arena,
	                           json_pack("{ss sf so}", "seed", plan->seed, "timeout", plan->recipe.timeout_s,
	                                     "protocol", kb_fields_write(&plan->protocol, kb_protocol_spec_fields)));
	KB_PASS(kb_arena_check(&out->arena, err));
	if (kind->abilities & KB_HAS_HARNESS)
		json_object_del(json_object_get(out->patch, "protocol"), "resolutionNs");
	return kind->setting_fields != NULL
	               ? kb_json_set(out->patch, kind->name, kb_fields_write(plan, kind->setting_fields), err)
	               : KB_OK;
}

static kb_status read_with_settings(kb_spec *out, derivation *self, const json_t *written, const char *folder,
                                    kb_error *err)
{
	const kb_plan *plan = &self->result->plan;
	kb_settings settings = {0};
	kb_status rc = settings_of(&settings, plan, err);

	if (rc == KB_OK)
		rc = kb_spec_read(out, written, &settings, folder, kb_recipe_traits(&plan->recipe).candidate != NULL,
		                  self->arena, err);
	kb_settings_dispose(&settings);
	return rc;
}

static kb_status derive_case(derivation *self, const json_t *written, kb_error *err)
{
	const kb_result *result = self->result;
	const char *folder = kb_text_equal(result->plan.recipe.folder, ".") ? "" : result->plan.recipe.folder;
	kb_device_kind device = kb_device_kind_of(kb_result_device(result));
	kb_error ignored;
	kb_spec spec;
	kb_status rc = kb_spec_read(&spec, written, &(kb_settings){0}, folder, false, self->arena, err);
	bool stands_alone = rc != KB_EINPUT;

	KB_PASS(stands_alone || read_with_settings(&spec, self, written, folder, &ignored) != KB_OK ? rc : KB_OK);
	rc = compare_plan(self, spec, device, err);
	/* A rerun on another kind of device keeps its subject's axes. */
	if (rc == KB_EINPUT && result->kind == KB_KIND_ATTESTATION)
		rc = compare_plan(self, spec, device == KB_DEVICE_CPU ? KB_DEVICE_CUDA : KB_DEVICE_CPU, err);
	if (rc == KB_OK && !stands_alone)
		KB_PUSH(self->arena, &self->found,
		        (kb_override){"settings", "from the command line", "not valid alone"});
	return rc;
}

kb_status kb_spec_derive(kb_overrides *out, const json_t *written, const kb_result *result, kb_arena *arena,
                         kb_error *err)
{
	derivation self = {
	        result, kb_arena_keep(arena, kb_fields_write(&result->plan, kb_plan_work_fields)), arena, {0}};
	const kb_plan whole = kb_plan_whole(&result->plan, arena);
	json_t *cases = NULL;
	kb_status rc = KB_EINPUT;

	KB_PASS(kb_arena_check(arena, err));
	if (!json_is_object(json_object_get(written, "matrix")))
		rc = derive_case(&self, written, err);
	else
		KB_PASS(kb_matrix_find(&cases, written, &whole, err));
	for (size_t i = 0; rc == KB_EINPUT && i < json_array_size(cases); i++)
		rc = derive_case(&self, json_array_get(cases, i), err);
	json_decref(cases);
	*out = self.found;
	return rc;
}
