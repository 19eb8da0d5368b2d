#include "verify/manifests.h"

#include "base/buf.h"
#include "base/canonical.h"
#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "model/recipe.h"
#include "model/record.h"
#include "model/workload.h"
#include "proof/listing.h"
#include "stats/statistics.h"

#include <stdio.h>

/* KernelIndex's longest strings. */
enum { SHORT = 100, LONG = 200 };

typedef struct {
	const json_t *meta, *device, *workload, *protocol;
	bool native;
	const json_t *torch; /* the recipe's; NULL for another runner */
	json_t *record;
	bool failed;      /* memory ran out while a list or map was filled */
	bool has_digests; /* a check passes over those between manifests */
} builder;

static void put(builder *self, json_t *object, const char *name, json_t *value)
{
	char key[SHORT];

	self->failed |= json_object_set_new(object, kb_text_slug(key, sizeof key, name, "_"), value) != 0;
}

static void push(builder *self, json_t *array, json_t *value)
{
	self->failed |= json_array_append_new(array, value) != 0;
}

static json_t *slug(const char *text, size_t characters, const char *keep)
{
	char buffer[LONG + 1];

	return json_string(kb_text_slug(buffer, characters + 1, text, keep));
}

static json_t *clip(const json_t *object, const char *path, size_t characters)
{
	return kb_json_clipped(kb_json_text(object, path), characters);
}

/* `spec` is stolen. */
static kb_status add_manifest(char digest[KB_ID_SIZE], builder *self, const char *key, json_t *spec, kb_error *err)
{
	KB_PASS(kb_json_set(self->record, key,
	                    json_pack("{ss ss s{so so*} so}", "apiVersion", KB_RECORD_VERSION, "kind",
	                              kb_record_kind(key), "metadata", "name",
	                              slug(kb_json_text(self->meta, "name"), LONG, "._"), "title",
	                              clip(self->meta, "title", LONG), "spec", spec),
	                    err));
	if (self->failed)
		return kb_fail_memory(err);
	digest[0] = '\0';
	return self->has_digests ? kb_record_digest(digest, json_object_get(self->record, key), err) : KB_OK;
}

static const char *comparator(const builder *self)
{
	if (self->native || self->torch != NULL)
		return "allclose";
	return json_array_size(kb_json_at(self->meta, "recipe.command.check")) > 0 ? "check_command" : "not_asserted";
}

static json_t *operands(builder *self, const char *group)
{
	json_t *list = json_array(), *tensor, *size;
	size_t i, j;

	json_array_foreach (json_object_get(self->workload, group), i, tensor) {
		json_t *shape = json_array();

		json_array_foreach (json_object_get(tensor, "shape"), j, size)
			push(self, shape,
			     json_is_string(size) ? slug(json_string_value(size), SHORT, "_") : json_incref(size));
		push(self, list,
		     json_pack("{so s{so ss ss}}", "name", slug(kb_json_text(tensor, "name"), SHORT, "_"), "tensor",
		               "shape", shape, "dtype", kb_json_text(tensor, "dtype"), "layout", "contiguous"));
	}
	return list;
}

/* The schema has whole axes only, and yet a parameter makes another workload. */
static json_t *parameters_text(builder *self)
{
	kb_buf text = {0};
	json_t *value;

	if (json_object_get(self->workload, "parameters") != NULL)
		kb_json_write(&text, json_object_get(self->workload, "parameters"), KB_JSON_CANONICAL);
	self->failed |= text.failed;
	value = kb_json_clipped(kb_buf_text(&text), 2000);
	kb_buf_dispose(&text);
	return value;
}

static kb_status add_operation(char digest[KB_ID_SIZE], builder *self, kb_error *err)
{
	const char *family = kb_json_text(self->workload, "name"), *name;
	json_t *axes, *value;

	/* An OperationSpec needs declared tensors, so other operations are known by name and definition alone. */
	if (!self->native)
		return kb_json_digest(digest,
		                      json_pack("{ss sO* sO* sO*}", "family", family, "parameters",
		                                json_object_get(self->workload, "parameters"), "definition",
		                                json_object_get(self->workload, "definition"), "dtype",
		                                json_object_get(self->workload, "dtype")),
		                      err);
	axes = json_object();
	json_object_foreach (json_object_get(self->workload, "axes"), name, value)
		put(self, axes, name, json_pack("{ss ss}", "role", "variable", "type", "integer"));
	return add_manifest(digest, self, "operation",
	                    json_pack("{so so so so s{so* ss ss}}", "family", slug(family, SHORT, ""), "axes", axes,
	                              "inputs", operands(self, "inputs"), "outputs", operands(self, "outputs"),
	                              "semantics", "expression", parameters_text(self), "mutation", "destination",
	                              "determinism", "unspecified"),
	                    err);
}

static json_t *generator(builder *self, const json_t *input)
{
	const char *const *names = kb_workload_parameters(input);
	json_t *parameters = json_object(), *small_seed = NULL;
	uint64_t seed;

	for (int i = 0; i < 2 && names[i] != NULL; i++)
		put(self, parameters, names[i], json_incref(json_object_get(input, names[i])));
	kb_seed_parse(&seed, kb_json_text(self->meta, "seed"));
	if ((double)seed <= KB_JSON_INTEGER_MAX) {
		small_seed = json_integer((json_int_t)seed);
	} else {
		put(self, parameters, "seed_high", json_integer((json_int_t)(seed >> 32)));
		put(self, parameters, "seed_low", json_integer((json_int_t)(seed & UINT32_MAX)));
	}
	return json_pack("{ss+ so* so}", "generator", "kbundle_", kb_json_text(input, "distribution"), "seed",
	                 small_seed, "parameters", parameters);
}

static void put_tensors(builder *self, json_t *tensors, const char *group)
{
	int64_t sizes[KB_SHAPE_MAX];
	json_t *tensor;
	size_t i;

	json_array_foreach (json_object_get(self->workload, group), i, tensor) {
		size_t rank = kb_workload_shape(sizes, self->workload, tensor);
		json_t *shape = json_array();

		for (size_t j = 0; j < rank; j++)
			push(self, shape, json_integer(sizes[j]));
		put(self, tensors, kb_json_text(tensor, "name"),
		    json_pack("{so ss so*}", "shape", shape, "dtype", kb_json_text(tensor, "dtype"), "data",
		              kb_text_equal(group, "inputs") ? generator(self, tensor) : NULL));
	}
}

/* The inputs that a problem made. The schema has no shape without a size, so a scalar gets one. */
static void put_observed(builder *self, json_t *tensors)
{
	json_t *tensor;
	size_t i;

	json_array_foreach (kb_json_at(self->meta, "tensors.inputs"), i, tensor) {
		json_t *shape = json_object_get(tensor, "shape");

		put(self, tensors, kb_json_text(tensor, "name"),
		    json_pack("{so so}", "shape", json_array_size(shape) > 0 ? json_incref(shape) : json_pack("[i]", 1),
		              "dtype", slug(kb_json_text(tensor, "dtype"), SHORT, "_")));
	}
}

static json_t *workload_spec(builder *self, const char *operation)
{
	json_t *axes = json_object(), *tensors = json_object(), *value;
	bool compares = self->native || self->torch != NULL;
	const char *name;

	json_object_foreach (json_object_get(self->workload, "axes"), name, value)
		put(self, axes, name, json_incref(value));
	put_tensors(self, tensors, "inputs");
	put_tensors(self, tensors, "outputs");
	put_observed(self, tensors);
	return json_pack("{ss so so s{ss sO* sO* ss* ss*}}", "operationSpecDigest", operation, "axes", axes, "tensors",
	                 tensors, "correctness", "comparator", comparator(self), "maxAbsoluteError",
	                 json_object_get(self->protocol, "atol"), "maxRelativeError",
	                 json_object_get(self->protocol, "rtol"), "nanPolicy", compares ? "reject" : NULL,
	                 "infinityPolicy", compares ? "exact_match" : NULL);
}

static const char *architecture(const builder *self)
{
	return kb_json_is(self->device, "architecture", "") ? "unknown" : kb_json_text(self->device, "architecture");
}

static json_t *input_types(builder *self)
{
	json_t *types = json_array(), *input;
	kb_list seen = {0};
	size_t i;

	json_array_foreach (json_object_get(self->workload, "inputs"), i, input) {
		if (!kb_list_has(&seen, kb_json_text(input, "dtype")))
			push(self, types, json_incref(json_object_get(input, "dtype")));
		kb_list_add(&seen, kb_json_text(input, "dtype"));
	}
	kb_list_dispose(&seen);
	if (self->torch != NULL)
		push(self, types, json_incref(json_object_get(self->workload, "dtype")));
	return types;
}

static json_t *callable(const builder *self)
{
	bool has_candidate = json_object_get(self->torch, "candidate") != NULL;

	if (self->torch != NULL)
		return json_pack("{ss so* ss ss}", "language", "python", "path",
		                 clip(self->torch, has_candidate ? "candidate" : "problem", 500), "symbol",
		                 has_candidate ? "ModelNew" : "Model", "interface",
		                 json_object_get(self->torch, "compile") != NULL ? "torch_compile" : "torch_eager");
	if (!self->native)
		return json_pack("{ss}", "language", "unknown");
	return json_pack("{ss ss}", "language", kb_json_is(self->device, "kind", "cuda") ? "cuda" : "c", "symbol",
	                 "kb_launch");
}

/* The schema has no field for a name or for torch.compile's settings, and yet they make another implementation. */
static json_t *variant(const builder *self)
{
	const char *name = kb_json_text(self->meta, "implementation");
	char all[3 * LONG];

	if (json_object_get(self->torch, "compile") == NULL)
		return kb_json_clipped(name, SHORT);
	snprintf(all, sizeof all, "%s %s%s%s", kb_json_text(self->torch, "compile.backend"),
	         kb_json_text(self->torch, "compile.mode"), name[0] != '\0' ? " " : "", name);
	return kb_json_clipped(all, SHORT);
}

static json_t *implementation_spec(builder *self, const char *operation, const char *tree)
{
	const json_t *pins = json_object_get(self->meta, "pins"),
	             *own = kb_sources_pin(pins, kb_json_text(self->torch, "candidate"));
	const json_t *pin = own != NULL ? own : json_array_get(pins, 0);
	bool proven = json_array_size(json_object_get(pin, "unproven")) +
	                      json_array_size(json_object_get(pin, "references")) ==
	              0;

	return json_pack("{s{sO* sO* so* ss} s{ss} so s{s[s] so} s{so*}}", "projectRevision", "repository",
	                 json_object_get(pin, "url"), "commit", proven ? json_object_get(pin, "commit") : NULL,
	                 "version", variant(self), "treeDigest", tree, "operation", "specDigest", operation, "callable",
	                 callable(self), "support", "hardwareArchitectures", architecture(self), "dtypes",
	                 input_types(self), "licensing", "declared", clip(self->meta, "license", LONG));
}

static json_t *protocol_spec(builder *self)
{
	const char *runner = kb_json_text(self->meta, "recipe.runner");
	const json_t *enforced = self->native || self->torch != NULL ? self->protocol : NULL;
	kb_buf settings = {0};
	json_t *spec;

	/* The schema has no field for most settings, and yet each must change the digest. */
	kb_json_write(&settings, self->protocol, KB_JSON_CANONICAL);
	self->failed |= settings.failed;
	spec = json_pack("{s{ss+ so} s{ss ss sO* sO*} s{ss+ ss}}", "harness", "name", "kbundle ", runner, "version",
	                 json_sprintf("%.0f", kb_json_number(self->protocol, "method")), "measurement", "timer",
	                 kb_json_text(self->protocol, "timer"), "primaryStatistic",
	                 kb_json_text(self->protocol, "statistic"), "warmupIterations",
	                 json_object_get(enforced, "warmup"), "samples", json_object_get(enforced, "samples"),
	                 "comparability", "family", "kbundle_", runner, "notes", kb_buf_text(&settings));
	kb_buf_dispose(&settings);
	return spec;
}

static json_t *environment_spec(const builder *self)
{
	const json_t *software = json_object_get(self->meta, "software");
	json_t *pytorch = clip(software, "pytorch", SHORT);

	return json_pack("{s{ss so ss sO*} s{so* so* so* so* so* so* s{so* so* so* so* so*}} s{sO*} sO*}", "hardware",
	                 "vendor", kb_json_is(self->device, "kind", "cuda") ? "nvidia" : "cpu", "product",
	                 clip(self->device, "name", LONG), "architecture", architecture(self), "memoryBytes",
	                 json_object_get(self->device, "memoryBytes"), "software", "operatingSystem",
	                 clip(software, "operatingSystem", LONG), "kernel", clip(software, "kernel", LONG), "driver",
	                 clip(software, "driver", SHORT), "cudaToolkit", clip(software, "cudaToolkit", SHORT),
	                 "compiler", clip(software, "compiler", LONG), "framework",
	                 pytorch != NULL ? json_pack("{ss so}", "name", "pytorch", "version", pytorch) : NULL,
	                 "libraries", "python", clip(software, "python", SHORT), "cudnn",
	                 clip(software, "cudnn", SHORT), "libc", clip(software, "libc", SHORT), "cuda_driver",
	                 clip(software, "cudaDriver", SHORT), "cuda_runtime", clip(software, "cudaRuntime", SHORT),
	                 "settings", "powerLimitWatts", json_object_get(self->device, "powerLimitWatts"), "imageDigest",
	                 json_object_get(software, "image"));
}

static json_t *correctness(const builder *self)
{
	if (kb_json_is(self->meta, "correctness.result", "unchecked"))
		return NULL;
	return json_pack("{ss sO* sO*}", "comparator",
	                 kb_json_is(self->meta, "correctness.result", "vacuous") ? "allclose_vacuous"
	                                                                         : comparator(self),
	                 "maximumAbsoluteError", kb_json_at(self->meta, "correctness.maxAbsoluteError"),
	                 "maximumRelativeError", kb_json_at(self->meta, "correctness.maxRelativeError"));
}

/* The caller releases `*out` even on failure. */
static kb_status build(json_t **out, const kb_result *result, const kb_fileset *files, bool has_digests, kb_error *err)
{
	char tree[KB_ID_SIZE], operation[KB_ID_SIZE], workload[KB_ID_SIZE], implementation[KB_ID_SIZE];
	char protocol[KB_ID_SIZE], environment[KB_ID_SIZE], run[KB_ID_SIZE];
	builder self = {
	        .meta = result->meta,
	        .device = kb_result_device(result),
	        .workload = json_object_get(result->meta, "workload"),
	        .protocol = json_object_get(result->meta, "protocol"),
	        .native = kb_json_is(result->meta, "recipe.runner", "native"),
	        .torch = kb_json_at(result->meta, "recipe.torch"),
	        .record = json_object(),
	        .has_digests = has_digests,
	};

	*out = self.record;
	KB_PASS(kb_sources_digest(tree, files, json_object_get(result->meta, "pins"), err));
	KB_PASS(add_operation(operation, &self, err));
	KB_PASS(add_manifest(workload, &self, "workload", workload_spec(&self, operation), err));
	KB_PASS(add_manifest(implementation, &self, "implementation", implementation_spec(&self, operation, tree),
	                     err));
	KB_PASS(add_manifest(protocol, &self, "protocol", protocol_spec(&self), err));
	KB_PASS(add_manifest(environment, &self, "environment", environment_spec(&self), err));
	return add_manifest(run, &self, "run",
	                    json_pack("{ss ss ss ss ss ss so*}", "implementationDigest", implementation,
	                              "workloadDigest", workload, "protocolDigest", protocol, "environmentDigest",
	                              environment, "status", kb_json_text(self.meta, "status"), "observedAt",
	                              kb_json_text(self.meta, "observedAt"), "correctness", correctness(&self)),
	                    err);
}

kb_status kb_manifests_build(kb_result *result, const kb_fileset *files, kb_error *err)
{
	KB_PASS(build(&result->record, result, files, true, err));
	if (result->samples.launches == 0)
		return KB_OK;
	return kb_statistics_store(kb_json_at(result->record, "run.spec"), &result->samples,
	                           kb_json_text(result->meta, "protocol.statistic"), err);
}

/* A later version's further fields change the digests between manifests, which kb_record_check covers. */
static bool is_derived(const char *key)
{
	return kb_text_ends(key, "Digest") && !kb_text_equal(key, "treeDigest");
}

/* On a mismatch `path` is left naming it. */
static bool contains(kb_buf *path, const json_t *stored, json_t *expected)
{
	size_t len = path->len;
	const char *key;
	json_t *value;

	if (!json_is_object(expected))
		return kb_json_equal(stored, expected);
	json_object_foreach (expected, key, value) {
		const json_t *found = json_object_get(stored, key);

		kb_buf_printf(path, ".%s", key);
		if (is_derived(key) ? !json_is_string(found) : !contains(path, found, value))
			return false;
		kb_buf_truncate(path, len);
	}
	return true;
}

kb_status kb_manifests_check(const kb_result *result, const kb_fileset *files, kb_error *err)
{
	static const char *const claims[] = {"implementation.spec.projectRevision.commit", "run.spec.correctness"};
	json_t *expected, *manifest;
	kb_buf path = {0};
	const char *key;
	kb_status rc;

	KB_TRY(build(&expected, result, files, false, err));
	json_object_foreach (expected, key, manifest) {
		if (!contains(&path, kb_json_at(json_object_get(result->record, key), "spec"),
		              kb_json_at(manifest, "spec")))
			KB_TRY(kb_fail(err, KB_ECLAIM, "%s%s does not follow from " KB_DESCRIPTION " and the sources",
			               key, kb_buf_text(&path)));
	}
	/* Where bundle.json withholds these, the record may not add them. */
	for (size_t i = 0; i < KB_COUNT(claims); i++)
		if (kb_json_at(expected, claims[i]) == NULL && kb_json_at(result->record, claims[i]) != NULL)
			KB_TRY(kb_fail(err, KB_ECLAIM, "%s does not follow from " KB_DESCRIPTION, claims[i]));
done:
	json_decref(expected);
	kb_buf_dispose(&path);
	return rc;
}
