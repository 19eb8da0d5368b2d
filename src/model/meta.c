/* The keys of bundle.json. doc/bundle.schema.json says the same for other programs. */
#include "base/error.h"
#include "base/fields.h"
#include "base/json.h"
#include "base/text.h"
#include "model/protocol.h"
#include "model/recipe.h"
#include "model/result.h"
#include "model/workload.h"
#include "proof/proof.h"
#include "spec/spec.h"
#include "stats/conditions.h"

#include <float.h>

#define TEXT(name) \
	{ \
		.key = (name), .type = KB_FIELD_TEXT \
	}
#define COUNT(name) \
	{ \
		.key = (name), .type = KB_FIELD_WHOLE, .low = 1, .high = KB_JSON_INTEGER_MAX \
	}
#define AMOUNT(name) \
	{ \
		.key = (name), .type = KB_FIELD_NUMBER, .high = DBL_MAX \
	}

static const kb_field device_fields[] = {
        {.key = "kind", .type = KB_FIELD_TEXT, .required = true},
        {.key = "name", .type = KB_FIELD_TEXT, .required = true},
        TEXT("architecture"),
        TEXT("computeCapability"),
        COUNT("smCount"),
        {.key = "mig", .type = KB_FIELD_BOOLEAN},
        COUNT("memoryBytes"),
        COUNT("l2Bytes"),
        AMOUNT("powerLimitWatts"),
        AMOUNT("peakBytesPerSecond"),
        AMOUNT("peakFlopsPerSecond"),
        {0},
};

static const kb_field correctness_fields[] = {
        {.key = "result", .type = KB_FIELD_TEXT, .required = true, .choices = "passed, failed, vacuous, unchecked"},
        AMOUNT("maxAbsoluteError"),
        AMOUNT("maxRelativeError"),
        {0},
};

static const kb_field software_fields[] = {
        TEXT("operatingSystem"),
        TEXT("kernel"),
        TEXT("libc"),
        TEXT("cpu"),
        TEXT("driver"),
        TEXT("cudaDriver"),
        TEXT("cudaToolkit"),
        TEXT("compiler"),
        TEXT("cudaRuntime"),
        TEXT("python"),
        TEXT("pytorch"),
        TEXT("cudnn"),
        TEXT("threads"),
        TEXT("image"),
        {.key = "libraries", .type = KB_FIELD_OBJECT},
        {0},
};

static const kb_field package_fields[] = {
        {.key = "name", .type = KB_FIELD_TEXT, .required = true},
        {.key = "version", .type = KB_FIELD_TEXT, .required = true},
        {.key = "imported", .type = KB_FIELD_TEXTS},
        {0},
};

static const kb_field tensor_fields[] = {
        {.key = "name", .type = KB_FIELD_TEXT, .required = true},
        {.key = "dtype", .type = KB_FIELD_TEXT, .required = true},
        {.key = "shape", .type = KB_FIELD_ANY, .required = true},
        {0},
};

static const kb_field tensors_fields[] = {
        {.key = "inputs", .type = KB_FIELD_OBJECTS, .fallback = "[]", .fields = tensor_fields},
        {.key = "outputs", .type = KB_FIELD_OBJECTS, .fallback = "[]", .fields = tensor_fields},
        {0},
};

static const kb_field inferred_fields[] = {TEXT("sources"),  TEXT("workload"), TEXT("protocol"),
                                           TEXT("software"), TEXT("date"),     {0}};

static const kb_field seconds_fields[] = {AMOUNT("build"), AMOUNT("run"), {0}};

static const kb_field audit_fields[] = {TEXT("seed"), {.key = "passed", .type = KB_FIELD_TEXTS}, {0}};

static const kb_field subject_fields[] = {{.key = "id", .type = KB_FIELD_TEXT, .required = true}, {0}};

static const kb_field verdict_fields[] = {
        {.key = "rule", .type = KB_FIELD_WHOLE, .required = true, .low = 1, .high = 1e9},
        TEXT("result"),
        AMOUNT("ratio"),
        AMOUNT("low"),
        AMOUNT("high"),
        {0},
};

static const kb_field margin_fields[] = {
        {.key = "margin", .type = KB_FIELD_NUMBER, .required = true, .low = 0.0001, .high = KB_MARGIN_MAX},
        {0},
};

static const kb_field version_fields[] = {
        {.key = "kind", .type = KB_FIELD_TEXT, .required = true},
        {.key = "requires", .type = KB_FIELD_TEXTS},
        {0},
};

#define COMMON_FIELDS \
	{.key = "kind", .type = KB_FIELD_TEXT, .required = true}, \
	        {.key = "requires", .type = KB_FIELD_TEXTS, .fallback = "[]"}, \
	        {.key = "origin", .type = KB_FIELD_TEXT, .required = true, .choices = "measured, imported"}, \
	        {.key = "name", .type = KB_FIELD_TEXT, .required = true}, TEXT("title"), \
	        {.key = "authors", .type = KB_FIELD_TEXTS}, TEXT("license"), \
	        {.key = "devices", .type = KB_FIELD_OBJECTS, .required = true, .fields = device_fields}, \
	        {.key = "pins", .type = KB_FIELD_OBJECTS, .fallback = "[]", .fields = kb_pin_fields}, \
	{ \
		.key = "executable", .type = KB_FIELD_TEXTS, .fallback = "[]" \
	}

static const kb_field imported_fields[] = {
        COMMON_FIELDS,
        {.key = "protocol", .type = KB_FIELD_OBJECT, .required = true},
        {.key = "halfUnitNs", .type = KB_FIELD_NUMBER, .required = true, .high = KB_JSON_INTEGER_MAX},
        TEXT("seed"),
        {.key = "workload", .type = KB_FIELD_OBJECT, .fields = kb_workload_fields},
        {.key = "recipe", .type = KB_FIELD_OBJECT, .fields = kb_recipe_fields},
        {.key = "software", .type = KB_FIELD_OBJECT, .fields = software_fields},
        {.key = "inferred", .type = KB_FIELD_OBJECT, .fields = inferred_fields},
        TEXT("failure"),
        {0},
};

static const kb_field measured_fields[] = {
        COMMON_FIELDS,
        TEXT("implementation"),
        {.key = "seed", .type = KB_FIELD_TEXT, .required = true},
        {.key = "workload", .type = KB_FIELD_OBJECT, .required = true, .fields = kb_workload_fields},
        {.key = "recipe", .type = KB_FIELD_OBJECT, .required = true, .fields = kb_recipe_fields},
        {.key = "protocol", .type = KB_FIELD_OBJECT, .required = true, .fields = kb_protocol_fields},
        {.key = "software", .type = KB_FIELD_OBJECT, .required = true, .fields = software_fields},
        {.key = "sandbox", .type = KB_FIELD_BOOLEAN, .required = true},
        {.key = "mounts", .type = KB_FIELD_TEXTS},
        {.key = "toolchain", .type = KB_FIELD_OBJECT},
        TEXT("generator"),
        {.key = "observedAt", .type = KB_FIELD_TEXT, .required = true},
        {.key = "inputDigests", .type = KB_FIELD_OBJECT},
        {.key = "tensors", .type = KB_FIELD_OBJECT, .fields = tensors_fields},
        {.key = "status", .type = KB_FIELD_TEXT, .required = true},
        TEXT("failure"),
        {.key = "correctness", .type = KB_FIELD_OBJECT, .required = true, .fields = correctness_fields},
        {.key = "audit", .type = KB_FIELD_OBJECT, .fields = audit_fields},
        {.key = "conditions", .type = KB_FIELD_OBJECTS, .fields = kb_condition_fields},
        /* A later version may have any shape; stats/calibration.c reads it. */
        {.key = "calibration", .type = KB_FIELD_ANY},
        {.key = "subject", .type = KB_FIELD_OBJECT, .fields = subject_fields},
        {.key = "verdict", .type = KB_FIELD_OBJECT, .fields = verdict_fields},
        {.key = "builtOnly", .type = KB_FIELD_BOOLEAN},
        {.key = "seconds", .type = KB_FIELD_OBJECT, .fields = seconds_fields},
        COUNT("cases"),
        TEXT("resumeKey"),
        {.key = "code", .type = KB_FIELD_OBJECTS, .fields = kb_digest_fields},
        {.key = "changed", .type = KB_FIELD_TEXTS},
        {.key = "packages", .type = KB_FIELD_OBJECTS, .fields = package_fields},
        {0},
};

/* A newer bundle may be shaped in any way, so this comes before the tables. */
kb_status kb_meta_check_version(const json_t *in, kb_error *err)
{
	const json_t *requirements = json_object_get(in, "requires");
	json_t *known;

	KB_PASS(kb_fields_read(&known, in, version_fields, KB_UNKNOWN_IGNORE, err));
	json_decref(known);
	if (!kb_json_is(in, "kind", "run") && !kb_json_is(in, "kind", "attestation") &&
	    !kb_json_is(in, "kind", "collection"))
		return kb_fail(err, KB_EVERSION, "the kind \"%s\" is unknown to this kbundle; upgrade it",
		               kb_json_text(in, "kind"));
	if (json_array_size(requirements) > 0)
		return kb_fail(err, KB_EVERSION, "requires \"%s\", which this kbundle lacks; upgrade it",
		               kb_json_item(requirements, 0));
	return KB_OK;
}

/* What a rerun needs. */
static kb_status check_plan(json_t *meta, kb_error *err)
{
	const char *device_kind = kb_json_text(json_array_get(json_object_get(meta, "devices"), 0), "kind");
	uint64_t seed;

	if (!kb_seed_parse(&seed, kb_json_text(meta, "seed")))
		return kb_fail(err, KB_EINPUT, "seed: expected a decimal number below 2^64");
	KB_PASS(kb_workload_check(json_object_get(meta, "workload"), err));
	KB_PASS(kb_recipe_check(json_object_get(meta, "recipe"), json_object_get(meta, "workload"), err));
	if (!kb_recipe_supports(json_object_get(meta, "recipe"), device_kind))
		return kb_fail(err, KB_EINPUT, "the recipe has no code for the device that it was timed on");
	if (kb_json_is(meta, "origin", "imported") && kb_json_at(meta, "protocol.method") == NULL)
		return KB_OK;
	return kb_protocol_check(json_object_get(meta, "protocol"), kb_json_text(meta, "recipe.runner"), device_kind,
	                         err);
}

static kb_status check_shapes(const json_t *tensors, kb_error *err)
{
	json_t *tensor, *size;
	size_t i, j;

	json_array_foreach (tensors, i, tensor) {
		bool valid = json_is_array(json_object_get(tensor, "shape"));

		json_array_foreach (json_object_get(tensor, "shape"), j, size)
			valid &= kb_json_is_whole(size, 0, KB_JSON_INTEGER_MAX);
		if (!valid)
			return kb_fail(err, KB_EINPUT, "tensors: %s: the shape is no list of sizes",
			               kb_json_text(tensor, "name"));
	}
	return KB_OK;
}

static kb_status check_measured(json_t *meta, kb_error *err)
{
	const char *device_kind = kb_json_text(json_array_get(json_object_get(meta, "devices"), 0), "kind");

	if (kb_json_is(meta, "status", "passed") && kb_json_is(meta, "correctness.result", "failed"))
		return kb_fail(err, KB_EINPUT, "the status is \"passed\", but the output check failed");
	if (!kb_text_equal(device_kind, "cuda") && !kb_text_equal(device_kind, "cpu"))
		return kb_fail(err, KB_EVERSION, "the device kind \"%s\" is unknown to this kbundle; upgrade it",
		               device_kind);
	if (json_is_true(json_object_get(meta, "builtOnly")) && !kb_json_is(meta, "status", "incomplete_evidence"))
		return kb_fail(err, KB_EINPUT, "a run that was only built has the status \"incomplete_evidence\"");
	KB_PASS(check_shapes(kb_json_at(meta, "tensors.inputs"), err));
	KB_PASS(check_shapes(kb_json_at(meta, "tensors.outputs"), err));
	if (json_is_false(kb_json_at(meta, "recipe.torch.check")) &&
	    !kb_json_is(meta, "correctness.result", "unchecked"))
		return kb_fail(err, KB_EINPUT, "the recipe has no check, but the output is not \"unchecked\"");
	return check_plan(meta, err);
}

/* Without a timing method the protocol is unknown, and has the importer's margin alone. */
static kb_status check_imported(json_t *meta, kb_error *err)
{
	bool has_method = kb_json_at(meta, "protocol.method") != NULL;
	json_t *protocol;
	kb_status rc = kb_fields_read(&protocol, json_object_get(meta, "protocol"),
	                              has_method ? kb_protocol_fields : margin_fields, KB_UNKNOWN_IGNORE, err);

	KB_PASS(kb_within(rc, err, "protocol"));
	KB_PASS(kb_json_set(meta, "protocol", protocol, err));
	if (!has_method && json_object_get(meta, "recipe") == NULL && json_object_get(meta, "workload") == NULL)
		return KB_OK;
	if (json_object_get(meta, "recipe") == NULL || json_object_get(meta, "workload") == NULL)
		return kb_fail(err, KB_EINPUT, "a workload, a recipe and a timing method each need the first two");
	return check_plan(meta, err);
}

kb_status kb_meta_read(json_t **out, const json_t *in, kb_error *err)
{
	bool measured = !kb_json_is(in, "origin", "imported"), attestation = kb_json_is(in, "kind", "attestation");
	json_t *meta = NULL;
	kb_status rc;

	*out = NULL;
	KB_TRY(kb_meta_check_version(in, err));
	if (kb_json_is(in, "kind", "collection"))
		KB_TRY(kb_fail(err, KB_EINPUT, "a collection has \"members\", and no " KB_RECORD));
	KB_TRY(kb_fields_read(&meta, in, measured ? measured_fields : imported_fields, KB_UNKNOWN_IGNORE, err));
	KB_TRY(kb_bundle_name_check(kb_json_text(meta, "name"), err));
	KB_TRY((measured ? check_measured : check_imported)(meta, err));
	if ((json_object_get(meta, "subject") != NULL) != attestation ||
	    (json_object_get(meta, "verdict") != NULL) != attestation)
		KB_TRY(kb_fail(err, KB_EINPUT, "an attestation, and nothing else, has a subject and a verdict"));
	*out = json_incref(meta);
done:
	json_decref(meta);
	return rc;
}
