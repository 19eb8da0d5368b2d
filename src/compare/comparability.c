#include "compare/comparability.h"

#include "base/error.h"
#include "compare/differences.h"

#include <stdio.h>

/* In these tables a key is the label of the difference. */
enum { BLOCKS = 1 };

static const kb_field device_aspects[] = {
        KB_FIELD(kb_device, kind, "device kind", .tag = BLOCKS),
        KB_FIELD(kb_device, name, "device name", .tag = BLOCKS),
        KB_FIELD(kb_device, compute_capability, "compute capability", .tag = BLOCKS),
        KB_FIELD(kb_device, sm_count, "SM count", .tag = BLOCKS),
        KB_FIELD(kb_device, mig, "MIG", .tag = BLOCKS),
        KB_FIELD(kb_device, power_limit_watts, "power limit (W)"),
};

static const kb_field workload = KB_OBJECT(kb_result, plan.workload, kb_workload_identity_fields, "workload");
static const kb_field protocol = KB_SECTION(kb_protocol_fields, "protocol");
static const kb_field environment = KB_FIELD(kb_result, plan.recipe.environment, "environment");
static const kb_field ecc = KB_FIELD(kb_launch_conditions, ecc, "ECC");
static const kb_field inputs = KB_OBJECTS(kb_result, observed.inputs, kb_observed_fields, "inputs");
static const kb_field software = KB_OBJECT(kb_result, software, kb_software_fields, "software", .required = true);
static const kb_field sandbox = KB_FIELD(kb_result, sandbox, "sandbox");

/* What only one run knows of its device does not count. */
static bool blocks(const kb_field *aspect, const kb_device *before, const kb_device *after)
{
	return aspect->tag == BLOCKS && kb_field_is_set(before, aspect) && kb_field_is_set(after, aspect) &&
	       !kb_field_equal(before, after, aspect);
}

bool kb_devices_match(const kb_device *before, const kb_device *after)
{
	for (size_t i = 0; i < KB_COUNT(device_aspects); i++)
		if (blocks(&device_aspects[i], before, after))
			return false;
	return true;
}

kb_status kb_differences_of_devices(kb_comparison *out, const kb_device *before, const kb_device *after, kb_error *err)
{
	bool both_gpus = kb_device_kind_of(before) == KB_DEVICE_CUDA && kb_device_kind_of(after) == KB_DEVICE_CUDA;

	for (const kb_field *aspect = device_aspects; aspect < device_aspects + KB_COUNT(device_aspects); aspect++) {
		bool is_blocking = blocks(aspect, before, after);

		if (both_gpus && aspect->tag == BLOCKS && !kb_field_is_set(before, aspect) &&
		    !kb_field_is_set(after, aspect))
			KB_PASS(kb_difference_add(out, aspect->key, NULL, NULL, false, err));
		else if (both_gpus || is_blocking)
			KB_PASS(kb_differences_of_field(out, before, after, aspect, is_blocking, err));
	}
	return KB_OK;
}

static kb_status compare_named(kb_comparison *out, const char *kind, const char *name, const char *before,
                               const char *after, bool is_blocking, kb_error *err)
{
	char label[sizeof out->differences->field];

	snprintf(label, sizeof label, "%s.%s", kind, name);
	return kb_differences_of_texts(out, label, before, after, is_blocking, err);
}

static const char *version_of(const kb_packages *packages, const char *name)
{
	KB_EACH (package, *packages)
		if (kb_text_equal(package->name, name))
			return package->version;
	return NULL;
}

static kb_status compare_inputs(kb_comparison *out, const kb_result *before, const kb_result *after, kb_error *err)
{
	/* kbundle's generator must give the same bytes for one seed, but PyTorch's varies by version and CPU. */
	bool may_vary = kb_recipe_can(&before->plan.recipe, KB_USES_PYTORCH);

	if (before->observed.inputs.items != NULL && after->observed.inputs.items != NULL)
		KB_PASS(kb_differences_of_field(out, before, after, &inputs, true, err));
	if (out->verdict == KB_VERDICT_NOT_COMPARABLE || !kb_text_equal(before->plan.seed, after->plan.seed) ||
	    after->input_digests.items == NULL)
		return KB_OK;
	KB_EACH (digest, before->input_digests) {
		const char *now = kb_pairs_find(&after->input_digests, digest->name);

		if (now != NULL || !may_vary)
			KB_PASS(compare_named(out, "input", digest->name, digest->value, now, !may_vary, err));
	}
	return KB_OK;
}

static kb_status compare_software(kb_comparison *out, const kb_result *before, const kb_result *after, kb_error *err)
{
	/* An imported run knows little of its software, and what it does know may be inferred. */
	if (before->origin != KB_MEASURED || after->origin != KB_MEASURED) {
		KB_PASS(compare_named(out, "software", "pytorch", before->software.pytorch, after->software.pytorch,
		                      false, err));
		return compare_named(out, "software", "cudaRuntime", before->software.cuda_runtime,
		                     after->software.cuda_runtime, false, err);
	}
	KB_PASS(kb_differences_of_field(out, before, after, &software, false, err));
	/* Of all that was installed, only what the old run imported can have mattered to it. */
	KB_EACH (package, before->packages)
		if (after->packages.items != NULL && package->imported.items != NULL &&
		    !kb_text_equal(package->name, "torch"))
			KB_PASS(compare_named(out, "package", package->name, package->version,
			                      version_of(&after->packages, package->name), false, err));
	return kb_differences_of_field(out, before, after, &sandbox, false, err);
}

/* Say how each run knows this part of its plan, if one has only inferred it, for the `reasons` given. */
static kb_status compare_inferred(kb_comparison *out, const char *label, const kb_result *const runs[2],
                                  const char *const reasons[2], bool is_blocking, kb_error *err)
{
	char texts[2][2 * sizeof out->differences->old_value];

	if (!is_blocking && reasons[0] == NULL && reasons[1] == NULL)
		return KB_OK;
	for (int i = 0; i < 2; i++)
		if (kb_text_is_empty(reasons[i]))
			snprintf(texts[i], sizeof texts[i], "%s",
			         runs[i]->origin == KB_MEASURED ? "as run" : "unknown");
		else
			snprintf(texts[i], sizeof texts[i], "inferred (%s)", reasons[i]);
	return kb_difference_add(out, label, texts[0], texts[1], is_blocking, err);
}

/* Where only one run was on a CPU, what follows from that alone is not worth listing. */
static kb_status compare_protocols(kb_comparison *out, const kb_result *before, const kb_result *after, kb_error *err)
{
	kb_protocol old_protocol = before->plan.protocol, new_protocol = after->plan.protocol;

	if (kb_result_on_cpu(before) != kb_result_on_cpu(after)) {
		kb_protocol_forget_device(&old_protocol);
		kb_protocol_forget_device(&new_protocol);
	}
	return kb_differences_of_field(out, &old_protocol, &new_protocol, &protocol, true, err);
}

static kb_status compare_plans(kb_comparison *out, const kb_result *before, const kb_result *after, kb_error *err)
{
	const kb_result *const runs[] = {before, after};
	const kb_inferred *first = &before->inferred, *second = &after->inferred;
	bool one_protocol = (before->plan.protocol.method > 0) != (after->plan.protocol.method > 0);

	KB_PASS(kb_differences_of_field(out, before, after, &workload, true, err));
	if (!one_protocol)
		KB_PASS(compare_protocols(out, before, after, err));
	KB_PASS(kb_differences_of_texts(out, "seed", before->plan.seed, after->plan.seed, false, err));
	KB_PASS(kb_differences_of_texts(out, "implementation", before->plan.implementation, after->plan.implementation,
	                                false, err));
	KB_PASS(kb_differences_of_aspects(out, &before->plan.recipe, &after->plan.recipe, KB_ASPECT_SETTING, err));
	KB_PASS(kb_differences_of_field(out, before, after, &environment, false, err));
	KB_PASS(compare_inferred(out, "sources", runs, (const char *[]){first->sources, second->sources}, false, err));
	KB_PASS(compare_inferred(out, "protocol", runs, (const char *[]){first->protocol, second->protocol},
	                         one_protocol, err));
	KB_PASS(compare_inferred(out, "software", runs, (const char *[]){first->software, second->software}, false,
	                         err));
	if (before->conditions.count > 0 && after->conditions.count > 0)
		KB_PASS(kb_differences_of_field(out, before->conditions.items, after->conditions.items, &ecc, false,
		                                err));
	KB_PASS(compare_inputs(out, before, after, err));
	return compare_software(out, before, after, err);
}

/* A protocol manifest's spec. kbundle's own carry their settings as JSON in the notes, which is opened up. */
static json_t *protocol_of(const kb_record *record)
{
	json_t *spec = json_deep_copy(kb_json_at(record->document, "protocol.spec")), *settings = NULL;

	if (kb_text_starts(kb_json_text(spec, "comparability.family"), "kbundle_"))
		settings = json_loads(kb_json_text(spec, "comparability.notes"), JSON_REJECT_DUPLICATES, NULL);
	if (settings != NULL && json_object_set_new(spec, "settings", settings) == 0)
		json_object_del(json_object_get(spec, "comparability"), "notes");
	return spec;
}

/* A run that was imported without its sources has nothing but its manifests, in which any key may matter. */
static kb_status compare_records(kb_comparison *out, const kb_record *before, const kb_record *after, kb_error *err)
{
	static const char *const path = "environment.spec.software";
	json_t *old_protocol = protocol_of(before), *new_protocol = protocol_of(after);
	kb_status rc;

	if (old_protocol == NULL || new_protocol == NULL)
		KB_TRY(kb_fail_memory(err));
	KB_TRY(kb_differences_of_texts(out, "workload digest", before->workload_digest, after->workload_digest, true,
	                               err));
	KB_TRY(kb_differences_of_json(out, "protocol", old_protocol, new_protocol, true, err));
	rc = kb_differences_of_json(out, "software", kb_json_at(before->document, path),
	                            kb_json_at(after->document, path), false, err);
done:
	json_decref(old_protocol);
	json_decref(new_protocol);
	return rc;
}

kb_status kb_differences_of_runs(kb_comparison *out, const kb_result *before, const kb_result *after, kb_error *err)
{
	KB_PASS(kb_differences_of_devices(out, kb_result_device(before), kb_result_device(after), err));
	if (before->plan.workload.name != NULL && after->plan.workload.name != NULL)
		KB_PASS(compare_plans(out, before, after, err));
	else
		KB_PASS(compare_records(out, &before->record, &after->record, err));
	/* An index and kbundle describe one implementation in different words, and so with different digests. */
	if (before->origin != after->origin)
		return KB_OK;
	return kb_differences_of_texts(out, "implementation digest", before->record.implementation_digest,
	                               after->record.implementation_digest, false, err);
}
