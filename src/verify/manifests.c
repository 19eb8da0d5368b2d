#include "verify/manifests.h"

#include "base/canonical.h"
#include "base/error.h"
#include "model/paths.h"
#include "proof/listing.h"
#include "stats/statistics.h"

#include <inttypes.h>

/* KernelIndex's longest strings. */
enum { SHORT = 100, LONG = 200 };

typedef struct {
	const kb_result *result;
	const kb_plan *plan;
	const kb_workload *workload;
	const kb_device *device;
	kb_traits traits;
	bool has_harness;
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

static json_t *number(kb_maybe_number value)
{
	return value.is_set ? json_real(value.value) : NULL;
}

/* `spec` is stolen. */
static kb_status add_manifest(char digest[KB_ID_SIZE], builder *self, const char *key, json_t *spec, kb_error *err)
{
	digest[0] = '\0';
	return kb_record_add_manifest(self->has_digests ? digest : NULL, self->record, key, self->plan->name,
	                              self->plan->title, kb_json_unless(self->failed, spec), err);
}

/* That of the candidate, or else the first. */
static const kb_pin *main_pin(const kb_plan *plan)
{
	static const kb_pin none;
	const kb_pin *own = kb_pins_find(&plan->pins, kb_text_or(kb_recipe_traits(&plan->recipe).candidate, ""));

	return own != NULL ? own : plan->pins.count > 0 ? &plan->pins.items[0] : &none;
}

static const char *comparator(const builder *self)
{
	if (self->has_harness || self->traits.check.count > 0)
		return self->has_harness ? "allclose" : "check_command";
	return self->traits.passed != NULL ? "self_check" : "not_asserted";
}

static json_t *operands(builder *self, const kb_operands *declared)
{
	json_t *list = json_array();

	KB_EACH (operand, *declared) {
		json_t *shape = json_array();

		KB_EACH (extent, operand->shape)
			push(self, shape,
			     extent->axis != NULL ? slug(extent->axis, SHORT, "_") : json_integer(extent->size));
		push(self, list,
		     json_pack("{so s{so ss ss}}", "name", slug(operand->name, SHORT, "_"), "tensor", "shape", shape,
		               "dtype", operand->dtype, "layout", "contiguous"));
	}
	return list;
}

/* The schema has whole axes only, and yet a parameter makes another workload. */
static json_t *parameters_text(builder *self, const json_t *parameters)
{
	kb_buf text = {0};
	json_t *value;

	if (parameters != NULL)
		kb_json_write(&text, parameters, KB_JSON_CANONICAL);
	self->failed |= text.failed;
	value = kb_json_clipped(kb_buf_text(&text), 2000);
	kb_buf_dispose(&text);
	return value;
}

static kb_status add_operation(char digest[KB_ID_SIZE], builder *self, kb_error *err)
{
	const kb_workload *workload = self->workload;
	json_t *parameters = NULL, *axes;
	kb_status rc;

	if (workload->parameters.items != NULL &&
	    (parameters = kb_field_write(workload, &(kb_field)KB_FIELD(kb_workload, parameters, ""))) == NULL)
		return kb_fail_memory(err);
	/* An OperationSpec needs declared tensors, so other operations are known by name and definition alone. */
	if (!kb_recipe_can(&self->plan->recipe, KB_DECLARES_TENSORS))
		return kb_json_digest(digest,
		                      json_pack("{ss so* ss* ss* ss*}", "family", workload->name, "parameters",
		                                parameters, "definition", workload->definition, "dtype",
		                                kb_precision_names[workload->dtype], "pass",
		                                kb_pass_names[workload->pass]),
		                      err);
	axes = json_object();
	KB_EACH (axis, workload->axes)
		put(self, axes, axis->name, json_pack("{ss ss}", "role", "variable", "type", "integer"));
	rc = add_manifest(digest, self, "operation",
	                  json_pack("{so so so so s{so* ss ss}}", "family", slug(workload->name, SHORT, ""), "axes",
	                            axes, "inputs", operands(self, &workload->declared.inputs), "outputs",
	                            operands(self, &workload->declared.outputs), "semantics", "expression",
	                            parameters_text(self, parameters), "mutation", "destination", "determinism",
	                            "unspecified"),
	                  err);
	json_decref(parameters);
	return rc;
}

static json_t *generator(builder *self, const kb_operand *input)
{
	const char *const *names = kb_parameter_names[input->distribution];
	json_t *parameters = json_object(), *small_seed = NULL;
	uint64_t seed;

	for (int i = 0; i < 2 && names[i] != NULL; i++)
		put(self, parameters, names[i], number(input->parameters[input->distribution][i]));
	kb_seed_parse(&seed, self->plan->seed);
	if ((double)seed <= KB_JSON_INTEGER_MAX) {
		small_seed = json_integer((json_int_t)seed);
	} else {
		put(self, parameters, "seed_high", json_integer((json_int_t)(seed >> 32)));
		put(self, parameters, "seed_low", json_integer((json_int_t)(seed & UINT32_MAX)));
	}
	return json_pack("{ss+ so* so}", "generator", "kbundle_", kb_distribution_names[input->distribution], "seed",
	                 small_seed, "parameters", parameters);
}

static void put_tensors(builder *self, json_t *tensors, const kb_operands *group)
{
	KB_EACH (operand, *group) {
		json_t *shape = json_array();

		KB_EACH (extent, operand->shape)
			push(self, shape, json_integer(kb_extent_size(extent, self->workload)));
		/* The schema has no shape without a size, so a scalar gets one. */
		if (operand->shape.count == 0)
			push(self, shape, json_integer(1));
		put(self, tensors, operand->name,
		    json_pack("{so so so*}", "shape", shape, "dtype", slug(operand->dtype, SHORT, "_"), "data",
		              operand->distribution != KB_DISTRIBUTION_NONE ? generator(self, operand) : NULL));
	}
}

static json_t *workload_spec(builder *self, const char *operation)
{
	json_t *axes = json_object(), *tensors = json_object();

	KB_EACH (axis, self->workload->axes)
		put(self, axes, axis->name, json_integer(axis->value));
	put_tensors(self, tensors, &self->workload->declared.inputs);
	put_tensors(self, tensors, &self->workload->declared.outputs);
	put_tensors(self, tensors, &self->result->observed.inputs);
	return json_pack("{ss so so s{ss so* so* ss* ss*}}", "operationSpecDigest", operation, "axes", axes, "tensors",
	                 tensors, "correctness", "comparator", comparator(self), "maxAbsoluteError",
	                 number(self->plan->protocol.atol), "maxRelativeError", number(self->plan->protocol.rtol),
	                 "nanPolicy", self->has_harness ? "reject" : NULL, "infinityPolicy",
	                 self->has_harness ? "exact_match" : NULL);
}

static const char *architecture(const builder *self)
{
	return kb_text_or(self->device->architecture, "unknown");
}

static json_t *input_types(builder *self)
{
	json_t *types = json_array();
	kb_list seen = {0};

	KB_EACH (input, self->workload->declared.inputs) {
		if (!kb_list_has(&seen, input->dtype))
			push(self, types, json_string(input->dtype));
		kb_list_add(&seen, input->dtype);
	}
	kb_list_dispose(&seen);
	if (self->traits.problem != NULL)
		push(self, types, json_string(kb_precision_names[self->workload->dtype]));
	return types;
}

static json_t *callable(const builder *self)
{
	const kb_traits *traits = &self->traits;
	const char *language =
	        kb_device_is_cpu(self->device) ? traits->language : kb_text_or(traits->gpu_language, traits->language);

	return json_pack("{ss so* ss* ss*}", "language", language, "path",
	                 kb_json_clipped(traits->candidate != NULL ? traits->candidate : traits->problem, 500),
	                 "symbol", traits->symbol, "interface", traits->interface);
}

/* The schema has no field for a name or for torch.compile's settings, and yet they make another implementation. */
static json_t *variant(builder *self)
{
	kb_buf text = {0};
	json_t *value;

	kb_recipe_describe(&text, &self->plan->recipe, self->workload, KB_WORDS_VARIANT);
	if (!kb_text_is_empty(self->plan->implementation))
		kb_buf_printf(&text, "%s%s", text.len > 0 ? " " : "", self->plan->implementation);
	self->failed |= text.failed;
	value = kb_json_clipped(kb_buf_text(&text), SHORT);
	kb_buf_dispose(&text);
	return value;
}

static json_t *implementation_spec(builder *self, const char *operation, const char *tree)
{
	const kb_pin *pin = main_pin(self->plan);

	return json_pack("{s{ss* ss* so* ss} s{ss} so s{s[s] so} s{so*}}", "projectRevision", "repository", pin->url,
	                 "commit", pin->unproven.count + pin->references.count == 0 ? pin->commit : NULL, "version",
	                 variant(self), "treeDigest", tree, "operation", "specDigest", operation, "callable",
	                 callable(self), "support", "hardwareArchitectures", architecture(self), "dtypes",
	                 input_types(self), "licensing", "declared", kb_json_clipped(self->plan->license, LONG));
}

static json_t *protocol_spec(builder *self)
{
	const kb_protocol *protocol = &self->plan->protocol;
	json_t *all = kb_fields_write(protocol, kb_protocol_fields), *spec;
	const char *runner = self->plan->recipe.runner;
	kb_buf settings = {0};

	/* The schema has no field for most settings, and yet each must change the digest. */
	kb_json_write(&settings, all, KB_JSON_CANONICAL);
	self->failed |= all == NULL || settings.failed;
	spec = json_pack("{s{ss+ so} s{ss ss so* so*} s{ss+ ss}}", "harness", "name", "kbundle ", runner, "version",
	                 json_sprintf("%" PRId64, protocol->method), "measurement", "timer", protocol->timer,
	                 "primaryStatistic", kb_primary_names[protocol->statistic], "warmupIterations",
	                 self->has_harness ? json_integer(protocol->warmup.value) : NULL, "samples",
	                 self->has_harness ? json_integer(protocol->samples) : NULL, "comparability", "family",
	                 "kbundle_", runner, "notes", kb_buf_text(&settings));
	json_decref(all);
	kb_buf_dispose(&settings);
	return spec;
}

static json_t *environment_spec(const builder *self)
{
	const kb_software *software = &self->result->software;
	const kb_device *device = self->device;
	json_t *pytorch = kb_json_clipped(software->pytorch, SHORT);
	json_t *libraries =
	        json_pack("{so* so* so* so* so*}", "python", kb_json_clipped(software->python, SHORT), "cudnn",
	                  kb_json_clipped(software->cudnn, SHORT), "libc", kb_json_clipped(software->libc, SHORT),
	                  "cuda_driver", kb_json_clipped(software->cuda_driver, SHORT), "cuda_runtime",
	                  kb_json_clipped(software->cuda_runtime, SHORT));

	return json_pack("{s{ss so ss so*} s{so* so* so* so* so* so* so} s{so*} ss*}", "hardware", "vendor",
	                 kb_device_is_cpu(device) ? "cpu" : "nvidia", "product", kb_json_clipped(device->name, LONG),
	                 "architecture", architecture(self), "memoryBytes",
	                 device->memory_bytes > 0 ? json_integer(device->memory_bytes) : NULL, "software",
	                 "operatingSystem", kb_json_clipped(software->operating_system, LONG), "kernel",
	                 kb_json_clipped(software->kernel, LONG), "driver", kb_json_clipped(software->driver, SHORT),
	                 "cudaToolkit", kb_json_clipped(software->cuda_toolkit, SHORT), "compiler",
	                 kb_json_clipped(software->compiler, LONG), "framework",
	                 pytorch != NULL ? json_pack("{ss so}", "name", "pytorch", "version", pytorch) : NULL,
	                 "libraries", libraries, "settings", "powerLimitWatts", number(device->power_limit_watts),
	                 "imageDigest", software->image);
}

static json_t *correctness(const builder *self)
{
	const kb_result *result = self->result;

	if (result->correctness == KB_OUTPUT_UNCHECKED)
		return NULL;
	return json_pack("{ss so* so*}", "comparator",
	                 result->correctness == KB_OUTPUT_VACUOUS ? "allclose_vacuous" : comparator(self),
	                 "maximumAbsoluteError", number(result->max_absolute_error), "maximumRelativeError",
	                 number(result->max_relative_error));
}

/* The caller releases `*out` even on failure. */
static kb_status build(json_t **out, const kb_result *result, const kb_fileset *files, bool has_digests, kb_error *err)
{
	char tree[KB_ID_SIZE], operation[KB_ID_SIZE], workload[KB_ID_SIZE], implementation[KB_ID_SIZE];
	char protocol[KB_ID_SIZE], environment[KB_ID_SIZE], run[KB_ID_SIZE];
	builder self = {
	        .result = result,
	        .plan = &result->plan,
	        .workload = &result->plan.workload,
	        .device = kb_result_device(result),
	        .traits = kb_recipe_traits(&result->plan.recipe),
	        .has_harness = kb_recipe_can(&result->plan.recipe, KB_HAS_HARNESS),
	        .record = json_object(),
	        .has_digests = has_digests,
	};

	*out = self.record;
	KB_PASS(kb_sources_digest(tree, files, &result->plan.pins, err));
	KB_PASS(add_operation(operation, &self, err));
	KB_PASS(add_manifest(workload, &self, "workload", workload_spec(&self, operation), err));
	KB_PASS(add_manifest(implementation, &self, "implementation", implementation_spec(&self, operation, tree),
	                     err));
	KB_PASS(add_manifest(protocol, &self, "protocol", protocol_spec(&self), err));
	KB_PASS(add_manifest(environment, &self, "environment", environment_spec(&self), err));
	return add_manifest(run, &self, "run",
	                    json_pack("{ss ss ss ss ss ss so*}", "implementationDigest", implementation,
	                              "workloadDigest", workload, "protocolDigest", protocol, "environmentDigest",
	                              environment, "status", result->status, "observedAt", result->observed_at,
	                              "correctness", correctness(&self)),
	                    err);
}

kb_status kb_manifests_build(kb_result *result, const kb_fileset *files, kb_error *err)
{
	json_t *document;
	kb_status rc;

	KB_TRY(build(&document, result, files, true, err));
	if (result->samples.launches > 0)
		KB_TRY(kb_statistics_store(document, &result->samples, result->plan.protocol.statistic, err));
	rc = kb_record_read(&result->record, document, &result->arena, err);
done:
	json_decref(document);
	return rc;
}

/* kb_record_check covers the digests between manifests, and a check leaves them empty. */
static bool is_left_empty(const char *key, const json_t *expected)
{
	return kb_text_ends(key, "Digest") && kb_text_equal(json_string_value(expected), "");
}

/* On a mismatch `path` is left naming it. A manifest's "spec" is left out of that. */
static bool matches(kb_buf *path, json_t *stored, json_t *expected)
{
	size_t len = path->len;
	const char *key;
	json_t *value;

	if (!json_is_object(expected) || !json_is_object(stored))
		return kb_json_equal(stored, expected);
	json_object_foreach (expected, key, value) {
		json_t *found = json_object_get(stored, key);

		if (!kb_text_equal(key, "spec"))
			kb_buf_printf(path, "%s%s", len > 0 ? "." : "", key);
		if (is_left_empty(key, value) ? !json_is_string(found) : !matches(path, found, value))
			return false;
		kb_buf_truncate(path, len);
	}
	json_object_foreach (stored, key, value)
		if (json_object_get(expected, key) == NULL) {
			kb_buf_printf(path, "%s%s", len > 0 ? "." : "", key);
			return false;
		}
	return true;
}

static kb_status check_match(json_t *stored, json_t *expected, const char *grounds, kb_error *err)
{
	kb_buf path = {0};
	kb_status rc = matches(&path, stored, expected)
	                       ? KB_OK
	                       : kb_fail(err, KB_ECLAIM, "%s does not follow from %s", kb_buf_text(&path), grounds);

	kb_buf_dispose(&path);
	return rc;
}

/* Give the run manifest of `to` the statistics of that of `from`. */
static kb_status share_timing(json_t *to, const json_t *from, kb_error *err)
{
	static const char *const keys[] = {"timing", "measurements"};

	for (size_t i = 0; i < KB_COUNT(keys); i++) {
		json_t *value = json_object_get(kb_json_at(from, "run.spec"), keys[i]);

		if (value != NULL)
			KB_PASS(kb_json_set(kb_json_at(to, "run.spec"), keys[i], json_incref(value), err));
	}
	return KB_OK;
}

kb_status kb_manifests_check(const kb_result *result, const kb_fileset *files, kb_error *err)
{
	json_t *expected;
	kb_status rc;

	KB_TRY(build(&expected, result, files, false, err));
	KB_TRY(share_timing(expected, result->record.document, err));
	rc = check_match(result->record.document, expected, KB_DESCRIPTION " and the sources", err);
done:
	json_decref(expected);
	return rc;
}

kb_status kb_manifests_check_timing(const kb_result *result, kb_error *err)
{
	json_t *stored = json_pack("{s{s{}}}", "run", "spec"), *expected = json_deep_copy(stored);
	kb_status rc;

	KB_TRY(expected != NULL ? share_timing(stored, result->record.document, err) : kb_fail_memory(err));
	if (result->samples.launches > 0)
		KB_TRY(kb_statistics_restate(expected, &result->record, err));
	rc = check_match(stored, expected, "the samples", err);
done:
	json_decref(stored);
	json_decref(expected);
	return rc;
}
