#include "import/flashinfer/trace.h"

#include "base/error.h"

static const char *const statuses[] = {NULL,
                                       "PASSED",
                                       "INCORRECT_SHAPE",
                                       "INCORRECT_NUMERICAL",
                                       "INCORRECT_DTYPE",
                                       "RUNTIME_ERROR",
                                       "COMPILE_ERROR",
                                       "TIMEOUT",
                                       NULL};
static const char *const input_kinds[] = {NULL, "random", "scalar", "safetensors", NULL};

/* An error that is not finite is written as a string, and is then absent. */
static const kb_field trace_fields[] = {
        KB_FIELD(kb_trace, definition, "definition", .required = true),
        KB_FIELD(kb_trace, solution, "solution", .required = true),
        KB_FIELD(kb_trace, uuid, "workload.uuid"),
        KB_FIELD(kb_trace, axes, "workload.axes", .required = true, .is_object = true),
        KB_FIELD(kb_trace, inputs, "workload.inputs", .required = true, .is_object = true),
        KB_FIELD(kb_trace, status, "evaluation.status", .required = true, .choices = statuses),
        KB_FIELD(kb_trace, timestamp, "evaluation.timestamp"),
        /* Early files have the first of these. */
        KB_FIELD(kb_trace, hardware, "evaluation.environment.device", .lenient = true),
        KB_FIELD(kb_trace, hardware, "evaluation.environment.hardware"),
        KB_FIELD(kb_trace, libraries, "evaluation.environment.libs", .lenient = true),
        KB_FIELD(kb_trace, correctness, "evaluation.correctness", .is_object = true),
        KB_FIELD(kb_trace, max_absolute_error, "evaluation.correctness.max_absolute_error", .high = DBL_MAX,
                 .lenient = true),
        KB_FIELD(kb_trace, max_relative_error, "evaluation.correctness.max_relative_error", .high = DBL_MAX,
                 .lenient = true),
        KB_FIELD(kb_trace, matched_ratio, "evaluation.correctness.extra.matched_ratio", .high = 1, .lenient = true),
        KB_FIELD(kb_trace, latency_ms, "evaluation.performance.latency_ms", .high = 1e9),
        KB_FIELD(kb_trace, reference_latency_ms, "evaluation.performance.reference_latency_ms", .high = 1e9),
        KB_FIELD(kb_trace, speedup, "evaluation.performance.speedup_factor", .high = DBL_MAX),
        {0},
};

static const kb_field tensor_fields[] = {
        KB_FIELD(kb_trace_tensor, dtype, "dtype", .required = true),
        KB_FIELD(kb_trace_tensor, shape, "shape"),
        {0},
};

/* The order of the keys is that of the arguments. */
static kb_status read_tensors(void *member, const json_t *value, kb_arena *arena, kb_error *err)
{
	const char *name;
	json_t *written;

	if (!json_is_object(value))
		return kb_fail(err, KB_EINPUT, "expected an object");
	json_object_foreach ((json_t *)value, name, written) {
		kb_trace_tensor tensor = {.name = kb_arena_copy(arena, name)};
		kb_status rc =
		        kb_fields_read(&tensor, written, tensor_fields, (kb_reader){arena, KB_UNKNOWN_IGNORE}, err);

		KB_PASS(kb_within(rc, err, "%s", name));
		KB_PUSH(arena, (kb_trace_tensors *)member, tensor);
	}
	return KB_OK;
}

static const kb_conversion tensors = {.read = read_tensors};

static const kb_field definition_fields[] = {
        KB_FIELD(kb_definition, name, "name", .required = true),
        KB_FIELD(kb_definition, operation, "type", .lenient = true),
        KB_FIELD(kb_definition, operation, "op_type"),
        KB_FIELD(kb_definition, axes, "axes", .required = true, .is_object = true),
        KB_CUSTOM(kb_definition, inputs, tensors, "inputs", .required = true),
        KB_CUSTOM(kb_definition, outputs, tensors, "outputs", .required = true),
        KB_FIELD(kb_definition, reference, "reference", .required = true),
        {0},
};

static const kb_field file_fields[] = {
        KB_FIELD(kb_solution_file, path, "path", .required = true),
        KB_FIELD(kb_solution_file, content, "content", .fallback = "\"\""),
        {0},
};

static const kb_field solution_fields[] = {
        KB_FIELD(kb_solution, language, "spec.language", .required = true),
        KB_FIELD(kb_solution, entry_point, "spec.entry_point", .required = true),
        KB_FIELD(kb_solution, takes_outputs, "spec.destination_passing_style"),
        KB_OBJECTS(kb_solution, files, file_fields, "sources", .required = true),
        {0},
};

static const kb_field input_fields[] = {
        KB_FIELD(kb_trace_input, kind, "type", .required = true, .choices = input_kinds),
        KB_FIELD(kb_trace_input, value, "value"),
        KB_FIELD(kb_trace_input, path, "path"),
        KB_FIELD(kb_trace_input, key, "tensor_key"),
        {0},
};

bool kb_trace_is_workload(const json_t *written)
{
	const json_t *evaluation = json_object_get(written, "evaluation");

	return json_is_object(json_object_get(written, "workload")) &&
	       (evaluation == NULL || json_is_null(evaluation) ||
	        (json_is_object(evaluation) && json_object_size(evaluation) == 0));
}

kb_status kb_trace_read(kb_trace *out, const json_t *written, kb_arena *arena, kb_error *err)
{
	const char *name;
	json_t *size;

	*out = (kb_trace){0};
	KB_PASS(kb_fields_read(out, written, trace_fields, (kb_reader){arena, KB_UNKNOWN_IGNORE}, err));
	json_object_foreach (out->axes, name, size)
		if (!kb_json_is_whole(size, 0, KB_JSON_INTEGER_MAX))
			return kb_fail(err, KB_EINPUT, "workload.axes: %s: expected a whole number", name);
	if (kb_text_equal(out->status, "PASSED") && !(out->latency_ms.value * 1e6 >= 0.5))
		return kb_fail(err, KB_EINPUT, "has passed, but evaluation.performance has no latency_ms above 0");
	return KB_OK;
}

kb_status kb_definition_read(kb_definition *out, const json_t *written, kb_arena *arena, kb_error *err)
{
	*out = (kb_definition){0};
	return kb_fields_read(out, written, definition_fields, (kb_reader){arena, KB_UNKNOWN_IGNORE}, err);
}

kb_status kb_solution_read(kb_solution *out, const json_t *written, kb_arena *arena, kb_error *err)
{
	*out = (kb_solution){0};
	return kb_fields_read(out, written, solution_fields, (kb_reader){arena, KB_UNKNOWN_IGNORE}, err);
}

kb_status kb_trace_input_read(kb_trace_input *out, const kb_trace *trace, const char *name, kb_arena *arena,
                              kb_error *err)
{
	const json_t *written = json_object_get(trace->inputs, name);

	*out = (kb_trace_input){.kind = KB_INPUT_RANDOM};
	if (written == NULL)
		return KB_OK;
	KB_PASS(kb_fields_read(out, written, input_fields, (kb_reader){arena, KB_UNKNOWN_IGNORE}, err));
	if (out->kind == KB_INPUT_SCALAR && !json_is_number(out->value) && !json_is_boolean(out->value))
		return kb_fail(err, KB_EINPUT, "the \"value\" is not a finite number, true or false");
	if (out->kind == KB_INPUT_SAFETENSORS && (kb_text_is_empty(out->path) || kb_text_is_empty(out->key)))
		return kb_fail(err, KB_EINPUT, "needs a \"path\" and a \"tensor_key\"");
	return KB_OK;
}

kb_status kb_trace_shape(json_t **out, const kb_trace_tensor *tensor, const kb_definition *definition,
                         const kb_trace *trace, kb_arena *arena, kb_error *err)
{
	*out = kb_arena_keep(arena, json_array());
	KB_EACH (name, tensor->shape) {
		const json_t *axis = json_object_get(definition->axes, *name);
		const json_t *size = kb_json_is(axis, "type", "const") ? json_object_get(axis, "value")
		                                                       : json_object_get(trace->axes, *name);

		if (!kb_json_is_whole(size, 0, KB_JSON_INTEGER_MAX))
			return kb_fail(err, KB_EINPUT, "neither the definition nor the workload gives the axis %s",
			               *name);
		KB_PASS(kb_json_append(*out, json_integer((json_int_t)json_number_value(size)), err));
	}
	return kb_arena_check(arena, err);
}
