/* The tables have the keys in the order that they are written. doc/bundle.schema.json says the same. */
#include "model/description.h"

#include "archive/name.h"
#include "base/error.h"
#include "model/paths.h"
#include "model/requirements.h"

static const kb_field margin_fields[] = {
        KB_FIELD(kb_protocol, margin, "margin", .required = true, .low = 0.0001, .high = KB_MARGIN_MAX),
        {0},
};

/* Without a timing method an imported run's protocol is unknown, and has the importer's margin alone. */
static kb_status read_imported_protocol(void *member, const json_t *value, kb_arena *arena, kb_error *err)
{
	bool has_method = json_object_get(value, "method") != NULL;

	KB_PASS(kb_fields_read(member, value, has_method ? kb_protocol_fields : margin_fields,
	                       (kb_reader){arena, KB_UNKNOWN_IGNORE}, err));
	return has_method && ((kb_protocol *)member)->method == 0 ? kb_fail(err, KB_EINPUT, "\"method\" is missing")
	                                                          : KB_OK;
}

static json_t *write_imported_protocol(const void *member)
{
	return kb_fields_write(member, ((const kb_protocol *)member)->method > 0 ? kb_protocol_fields : margin_fields);
}

static const kb_conversion imported_protocol = {read_imported_protocol, write_imported_protocol};

static const kb_field inferred_fields[] = {
        KB_FIELD(kb_inferred, sources, "sources"),   KB_FIELD(kb_inferred, workload, "workload"),
        KB_FIELD(kb_inferred, protocol, "protocol"), KB_FIELD(kb_inferred, software, "software"),
        KB_FIELD(kb_inferred, date, "date"),         {0},
};

static const kb_field common_fields[] = {
        KB_FIELD(kb_result, kind, "kind", .required = true, .choices = kb_kind_names),
        KB_FIELD(kb_result, requirements, "requires", .fallback = "[]"),
        KB_FIELD(kb_result, origin, "origin", .required = true, .choices = kb_origin_names),
        KB_INLINE(kb_result, plan, kb_plan_title_fields),
        KB_OBJECTS(kb_result, devices, kb_device_fields, "devices", .required = true),
        KB_INLINE(kb_result, plan, kb_plan_source_fields),
        {0},
};

static const kb_field imported_fields[] = {
        KB_ALSO(common_fields),
        KB_CUSTOM(kb_result, plan.protocol, imported_protocol, "protocol", .required = true),
        KB_FIELD(kb_result, half_unit_ns, "halfUnitNs", .required = true, .high = KB_JSON_INTEGER_MAX),
        KB_FIELD(kb_result, plan.implementation, "implementation"),
        KB_FIELD(kb_result, plan.seed, "seed"),
        KB_OBJECT(kb_result, plan.workload, kb_workload_fields, "workload"),
        KB_OBJECT(kb_result, plan.recipe, kb_recipe_fields, "recipe"),
        KB_OBJECT(kb_result, software, kb_software_fields, "software"),
        KB_OBJECTS(kb_result, packages, kb_package_fields, "packages"),
        KB_OBJECT(kb_result, inferred, inferred_fields, "inferred"),
        KB_FIELD(kb_result, obstacle, "cannotRerun"),
        KB_FIELD(kb_result, failure, "failure"),
        {0},
};

static const kb_field tensor_fields[] = {
        KB_OBJECTS(kb_tensors, inputs, kb_observed_fields, "inputs", .fallback = "[]"),
        KB_OBJECTS(kb_tensors, outputs, kb_observed_fields, "outputs", .fallback = "[]"),
        {0},
};

static const kb_field correctness_fields[] = {
        KB_FIELD(kb_result, correctness, "result", .required = true, .choices = kb_correctness_names),
        KB_FIELD(kb_result, max_absolute_error, "maxAbsoluteError", .high = DBL_MAX),
        KB_FIELD(kb_result, max_relative_error, "maxRelativeError", .high = DBL_MAX),
        {0},
};

static const kb_field audit_fields[] = {
        KB_FIELD(kb_result, audit_seed, "seed"),
        KB_FIELD(kb_result, audits_passed, "passed", .fallback = "[]"),
        {0},
};

static const kb_field subject_fields[] = {KB_FIELD(kb_result, subject, "id", .required = true), {0}};

static const kb_field verdict_fields[] = {
        KB_FIELD(kb_result, rule, "rule", .required = true, .low = 1, .high = 1e9),
        KB_FIELD(kb_result, verdict, "result"),
        KB_FIELD(kb_result, ratio.value, "ratio", .high = DBL_MAX),
        KB_FIELD(kb_result, ratio.low, "low", .high = DBL_MAX),
        KB_FIELD(kb_result, ratio.high, "high", .high = DBL_MAX),
        {0},
};

static const kb_field seconds_fields[] = {
        KB_FIELD(kb_result, build_s, "build", .high = DBL_MAX),
        KB_FIELD(kb_result, run_s, "run", .high = DBL_MAX),
        {0},
};

static const kb_field measured_fields[] = {
        KB_ALSO(common_fields),
        KB_INLINE(kb_result, plan, kb_plan_work_fields),
        KB_FIELD(kb_result, spec, "spec"),
        KB_FIELD(kb_result, overrides, "overrides"),
        KB_OBJECT(kb_result, software, kb_software_fields, "software", .required = true),
        KB_FIELD(kb_result, sandbox, "sandbox", .required = true),
        KB_FIELD(kb_result, mounts, "mounts"),
        KB_FIELD(kb_result, toolchain, "toolchain", .lenient = true),
        KB_FIELD(kb_result, generator, "generator"),
        KB_FIELD(kb_result, observed_at, "observedAt", .required = true),
        KB_FIELD(kb_result, input_digests, "inputDigests", .lenient = true),
        KB_OBJECT(kb_result, observed, tensor_fields, "tensors"),
        KB_FIELD(kb_result, keeps_fp8, "keepsFp8"),
        KB_FIELD(kb_result, status, "status", .required = true),
        KB_FIELD(kb_result, failure, "failure"),
        KB_SECTION(correctness_fields, "correctness", .required = true),
        KB_SECTION(audit_fields, "audit"),
        KB_OBJECTS(kb_result, conditions, kb_condition_fields, "conditions"),
        KB_OBJECT(kb_result, calibration, kb_calibration_fields, "calibration", .lenient = true),
        KB_SECTION(subject_fields, "subject"),
        KB_SECTION(verdict_fields, "verdict"),
        KB_FIELD(kb_result, is_built_only, "builtOnly"),
        KB_SECTION(seconds_fields, "seconds"),
        KB_FIELD(kb_result, case_count, "cases", .low = 1, .high = KB_JSON_INTEGER_MAX),
        KB_FIELD(kb_result, resume_key, "resumeKey"),
        KB_OBJECTS(kb_result, code, kb_listed_file_fields, "code"),
        KB_OBJECTS(kb_result, triton, kb_listed_file_fields, "triton"),
        KB_FIELD(kb_result, changed, "changed"),
        KB_OBJECTS(kb_result, packages, kb_package_fields, "packages"),
        KB_OBJECT(kb_result, lock, kb_lock_fields, "lock"),
        KB_FIELD(kb_result, architectures, "architectures"),
        KB_FIELD(kb_result, rebuilt_for, "rebuiltFor"),
        KB_OBJECT(kb_result, needs, kb_needs_fields, "needs"),
        {0},
};

static kb_status check_observed(const kb_operands *operands, kb_error *err)
{
	KB_EACH (operand, *operands)
		KB_EACH (extent, operand->shape)
			if (extent->axis != NULL)
				return kb_fail(err, KB_EINPUT, "tensors: %s: the shape is not a list of sizes",
				               operand->name);
	return KB_OK;
}

static kb_status check_measured(kb_result *result, kb_error *err)
{
	kb_device_kind device = kb_device_kind_of(kb_result_device(result));
	const kb_recipe *recipe = &result->plan.recipe;

	if (kb_text_equal(result->status, kb_run_status_names[KB_RUN_PASSED]) &&
	    result->correctness == KB_OUTPUT_FAILED)
		return kb_fail(err, KB_EINPUT, "the status is \"passed\", but the output check failed");
	if (kb_text_equal(result->status, kb_run_status_names[KB_RUN_PASSED]) && result->failure != NULL)
		return kb_fail(err, KB_EINPUT, "the status is \"passed\", but there is a \"failure\"");
	if (result->kind != KB_KIND_ATTESTATION && result->changed.items != NULL)
		return kb_fail(err, KB_EINPUT, "only an attestation has \"changed\"");
	if (device == KB_DEVICE_OTHER)
		return kb_fail(err, KB_EVERSION, "the device kind \"%s\" is unknown to this kbundle; upgrade it",
		               kb_result_device(result)->kind);
	if (result->is_built_only && !kb_text_equal(result->status, kb_run_status_names[KB_RUN_INCOMPLETE_EVIDENCE]))
		return kb_fail(err, KB_EINPUT, "a run that was only built has the status \"incomplete_evidence\"");
	if (result->plan.workload.pass == KB_TIMED_FORWARD)
		return kb_fail(err, KB_EINPUT, "workload: a forward pass is stored without \"pass\"");
	KB_PASS(check_observed(&result->observed.inputs, err));
	KB_PASS(check_observed(&result->observed.outputs, err));
	KB_PASS(kb_plan_check(&result->plan, device, true, err));
	/* A program that only ever says that it failed cannot pass. */
	if (!kb_recipe_traits(recipe).is_checked && result->correctness != KB_OUTPUT_UNCHECKED &&
	    (result->correctness != KB_OUTPUT_FAILED || kb_recipe_traits(recipe).failed == NULL))
		return kb_fail(err, KB_EINPUT,
		               "correctness: the recipe has no check, but the output is not \"unchecked\"");
	return KB_OK;
}

static kb_status check_imported(kb_result *result, kb_error *err)
{
	kb_plan *plan = &result->plan;

	if (plan->protocol.method == 0 && plan->recipe.runner == NULL && plan->workload.name == NULL)
		return KB_OK;
	if (plan->recipe.runner == NULL || plan->workload.name == NULL)
		return kb_fail(err, KB_EINPUT,
		               "a run with a workload, a recipe or a timing method needs both a workload and a recipe");
	return kb_plan_check(plan, kb_device_kind_of(kb_result_device(result)), plan->protocol.method > 0, err);
}

enum { REQUIREMENTS_MAX = 8 };

/* What the run's content requires. The list lies in `room`. */
static kb_texts requirements_of(const char *room[REQUIREMENTS_MAX], const kb_result *result)
{
	kb_texts found = {.items = room};

	if (result->plan.workload.pass != KB_TIMED_UNSET)
		room[found.count++] = KB_REQUIRES_BACKWARD;
	if (result->keeps_fp8 || kb_workload_has_later_dtype(&result->plan.workload))
		room[found.count++] = KB_REQUIRES_DTYPES;
	if (result->origin == KB_IMPORTED && result->plan.implementation != NULL)
		room[found.count++] = KB_REQUIRES_NAMED_IMPORT;
	if (kb_recipe_traits(&result->plan.recipe).has_later_format)
		room[found.count++] = KB_REQUIRES_OUTPUT;
	if (result->plan.recipe.packages.count > 0)
		room[found.count++] = KB_REQUIRES_PACKAGES;
	KB_EACH (pin, result->plan.pins)
		if (pin->spellings.count > 0 && !kb_texts_have(&found, KB_REQUIRES_SPELLINGS))
			room[found.count++] = KB_REQUIRES_SPELLINGS;
	return found;
}

static kb_status check_requirements(const kb_result *result, kb_error *err)
{
	const char *room[REQUIREMENTS_MAX];
	kb_texts needed = requirements_of(room, result);

	KB_EACH (name, needed)
		if (!kb_texts_have(&result->requirements, *name))
			return kb_fail(err, KB_EINPUT, "requires: \"%s\" is missing", *name);
	return needed.count == result->requirements.count
	               ? KB_OK
	               : kb_fail(err, KB_EINPUT, "requires: names a feature that the run does not use");
}

kb_status kb_description_read(kb_result *out, const json_t *document, kb_error *err)
{
	bool is_imported = kb_json_is(document, "origin", kb_origin_names[KB_IMPORTED]);

	KB_PASS(kb_document_check_version(document, &out->arena, err));
	if (kb_json_is(document, "kind", kb_kind_names[KB_KIND_COLLECTION]))
		return kb_fail(err, KB_EINPUT, "a collection has \"members\", and no " KB_RECORD);
	KB_PASS(kb_fields_read(out, document, is_imported ? imported_fields : measured_fields,
	                       (kb_reader){&out->arena, KB_UNKNOWN_IGNORE}, err));
	KB_PASS(kb_bundle_name_check(out->plan.name, err));
	KB_PASS((is_imported ? check_imported : check_measured)(out, err));
	if ((out->subject != NULL) != (out->kind == KB_KIND_ATTESTATION) || (out->rule > 0) != (out->subject != NULL))
		return kb_fail(err, KB_EINPUT, "an attestation, and nothing else, has a subject and a verdict");
	return check_requirements(out, err);
}

json_t *kb_description_write(const kb_result *result)
{
	const char *room[REQUIREMENTS_MAX];
	kb_result complete = *result;

	complete.requirements = requirements_of(room, result);
	return result->arena.failed
	               ? NULL
	               : kb_fields_write(&complete, result->origin == KB_IMPORTED ? imported_fields : measured_fields);
}

static kb_status take_record(kb_result *out, const json_t *document, kb_error *err)
{
	return kb_record_read(&out->record, (json_t *)document, &out->arena, err);
}

static kb_status take_samples(kb_result *out, const json_t *document, kb_error *err)
{
	return kb_samples_read(&out->samples, document, err);
}

kb_status kb_result_load(kb_result *out, const kb_fileset *files, const char *folder, kb_error *err)
{
	static const struct {
		const char *name;
		kb_status (*take)(kb_result *out, const json_t *document, kb_error *err);
	} documents[] = {{KB_DESCRIPTION, kb_description_read}, {KB_RECORD, take_record}, {KB_SAMPLES, take_samples}};

	for (size_t i = 0; i < KB_COUNT(documents); i++) {
		char path[PATH_MAX];
		json_t *document;
		kb_status rc;

		KB_PASS(kb_path_join(path, folder, documents[i].name, err));
		if (documents[i].take == take_samples && kb_fileset_find(files, path) == NULL)
			continue;
		KB_PASS(kb_document_load(&document, files, folder, documents[i].name, err));
		rc = kb_error_blame(documents[i].take(out, document, err), KB_ECLAIM, err);
		json_decref(document);
		KB_PASS(kb_within(rc, err, "%s", path));
	}
	return KB_OK;
}
