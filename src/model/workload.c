#include "model/workload.h"

#include "base/buf.h"
#include "base/error.h"
#include "base/text.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define ELEMENTS_MAX 1099511627776.0

#define TENSOR_FIELDS \
	{.key = "name", .type = KB_FIELD_TEXT, .required = true}, \
	        {.key = "dtype", \
	         .type = KB_FIELD_TEXT, \
	         .required = true, \
	         .choices = "fp32, fp16, bf16, fp64, int32, int64"}, \
	{ \
		.key = "shape", .type = KB_FIELD_ANY, .required = true \
	}
#define PARAMETER(name) \
	{ \
		.key = (name), .type = KB_FIELD_NUMBER, .low = -1e300, .high = 1e300 \
	}

const kb_field kb_input_fields[] = {
        TENSOR_FIELDS,
        {.key = "distribution",
         .type = KB_FIELD_TEXT,
         .fallback = "\"uniform\"",
         .choices = "uniform, normal, constant"},
        PARAMETER("low"),
        PARAMETER("high"),
        PARAMETER("mean"),
        PARAMETER("std"),
        PARAMETER("value"),
        {0},
};

const kb_field kb_output_fields[] = {TENSOR_FIELDS, {0}};

const kb_field kb_workload_fields[] = {
        {.key = "name", .type = KB_FIELD_TEXT, .required = true},
        {.key = "axes", .type = KB_FIELD_OBJECT, .fallback = "{}"},
        {.key = "parameters", .type = KB_FIELD_OBJECT},
        {.key = "inputs", .type = KB_FIELD_OBJECTS, .fields = kb_input_fields},
        {.key = "outputs", .type = KB_FIELD_OBJECTS, .fields = kb_output_fields},
        KB_DTYPE_FIELD(NULL),
        {.key = "definition", .type = KB_FIELD_TEXT},
        {0},
};

static const struct {
	const char *name, *parameters[2];
} distributions[] = {{"uniform", {"low", "high"}}, {"normal", {"mean", "std"}}, {"constant", {"value", NULL}}};

const char *const *kb_workload_parameters(const json_t *input)
{
	size_t i = 0;

	while (i + 1 < KB_COUNT(distributions) && !kb_json_is(input, "distribution", distributions[i].name))
		i++;
	return distributions[i].parameters;
}

/* KernelIndex wants these names in lower case, so they must differ in more than case. */
static kb_status check_identifier(kb_list *seen, const char *name, kb_error *err)
{
	if (strspn(name, LETTERS) == 0 || name[strspn(name, LETTERS "0123456789_")] != '\0' || strlen(name) > 63)
		return kb_fail(err, KB_EINPUT, "a name is a letter followed by at most 62 letters, digits or _");
	for (size_t i = 0; i < seen->count; i++)
		if (strcasecmp(seen->items[i], name) == 0)
			return kb_fail(err, KB_EINPUT, "the name is taken by \"%s\"; choose another", seen->items[i]);
	kb_list_add(seen, name);
	return kb_list_check(seen, err);
}

static kb_status check_axes(json_t *axes, json_t *parameters, kb_error *err)
{
	kb_list seen = {0};
	kb_status rc = KB_OK;
	const char *name;
	json_t *value;

	if (json_object_size(axes) > KB_AXES_MAX)
		return kb_fail(err, KB_EINPUT, "more than the limit of %d axes", KB_AXES_MAX);
	json_object_foreach (axes, name, value) {
		rc = check_identifier(&seen, name, err);
		if (rc == KB_OK && !kb_json_is_whole(value, -KB_JSON_INTEGER_MAX, KB_JSON_INTEGER_MAX))
			rc = kb_fail(err, KB_EINPUT, "expected a whole number");
		KB_TRY(kb_within(rc, err, "axis %s", name));
	}
	json_object_foreach (parameters, name, value) {
		rc = seen.count < (size_t)2 * KB_AXES_MAX ? check_identifier(&seen, name, err)
		                                          : kb_fail(err, KB_EINPUT, "is one too many");
		if (rc == KB_OK && !json_is_string(value))
			rc = kb_fail(err, KB_EINPUT, "expected text in quotes");
		KB_TRY(kb_within(rc, err, "parameter %s", name));
	}
done:
	kb_list_dispose(&seen);
	return rc;
}

const json_t *kb_workload_size(const json_t *workload, const json_t *size)
{
	return json_is_string(size) ? json_object_get(json_object_get(workload, "axes"), json_string_value(size))
	                            : size;
}

static kb_status check_shape(const json_t *workload, const json_t *shape, kb_error *err)
{
	double elements = 1;

	if (json_array_size(shape) == 0 || json_array_size(shape) > KB_SHAPE_MAX)
		return kb_fail(err, KB_EINPUT, "shape: expected a list of 1 to %d sizes or axis names", KB_SHAPE_MAX);
	for (size_t i = 0; i < json_array_size(shape); i++) {
		const json_t *size = kb_workload_size(workload, json_array_get(shape, i));

		if (size == NULL)
			return kb_fail(err, KB_EINPUT,
			               "shape: there is no axis \"%s\"; add it to the workload's \"axes\"",
			               kb_json_item(shape, i));
		if (!kb_json_is_whole(size, 1, KB_JSON_INTEGER_MAX))
			return kb_fail(err, KB_EINPUT, "shape: size %zu is not a whole number above 0", i + 1);
		elements *= json_number_value(size);
	}
	return elements <= ELEMENTS_MAX ? KB_OK : kb_fail(err, KB_EINPUT, "shape: more than 2^40 elements");
}

static kb_status check_integer_input(const json_t *input, kb_error *err)
{
	const char *const *names = kb_workload_parameters(input);
	double limit = kb_json_is(input, "dtype", "int32") ? 2147483648.0 : KB_JSON_INTEGER_MAX;

	if (kb_json_is(input, "distribution", "normal"))
		return kb_fail(err, KB_EINPUT, "an integer tensor is uniform or constant, not normal");
	for (int i = 0; i < 2 && names[i] != NULL; i++)
		if (!kb_json_is_whole(json_object_get(input, names[i]), -limit, limit - 1 + i))
			return kb_fail(err, KB_EINPUT, "an integer tensor needs a whole \"%s\" that fits its type",
			               names[i]);
	return KB_OK;
}

static kb_status check_distribution(json_t *input, kb_error *err)
{
	const char *const *names = kb_workload_parameters(input);

	for (size_t i = 0; i < KB_COUNT(distributions); i++)
		for (const char *const *other = distributions[i].parameters, *const *end = other + 2; other < end;
		     other++)
			if (names != distributions[i].parameters && *other != NULL &&
			    json_object_get(input, *other) != NULL)
				return kb_fail(err, KB_EINPUT, "\"%s\" needs \"distribution\": \"%s\"", *other,
				               distributions[i].name);
	if (kb_text_starts(kb_json_text(input, "dtype"), "int")) {
		if (json_object_get(input, names[0]) == NULL)
			KB_PASS(kb_json_set(input, names[0], json_integer(0), err));
		KB_PASS(check_integer_input(input, err));
	}
	for (int i = 0; i < 2 && names[i] != NULL; i++)
		if (json_object_get(input, names[i]) == NULL)
			KB_PASS(kb_json_set(input, names[i], json_integer(i), err));
	if (kb_json_number(input, "low") >= kb_json_number(input, "high"))
		return kb_fail(err, KB_EINPUT, "\"low\" must be less than \"high\"");
	return kb_json_number(input, "std") < 0 ? kb_fail(err, KB_EINPUT, "\"std\" must not be negative") : KB_OK;
}

static kb_status check_tensors(kb_list *seen, json_t *workload, const char *group, kb_error *err)
{
	json_t *tensors = json_object_get(workload, group), *tensor;
	size_t i;

	if (json_array_size(tensors) > KB_TENSORS_MAX)
		return kb_fail(err, KB_EINPUT, "more than the limit of %d %s", KB_TENSORS_MAX, group);
	json_array_foreach (tensors, i, tensor) {
		kb_status rc = check_identifier(seen, kb_json_text(tensor, "name"), err);

		if (rc == KB_OK)
			rc = check_shape(workload, json_object_get(tensor, "shape"), err);
		if (rc == KB_OK && json_object_get(tensor, "distribution") != NULL)
			rc = check_distribution(tensor, err);
		KB_PASS(kb_within(rc, err, "%s: %s", group, kb_json_text(tensor, "name")));
	}
	return KB_OK;
}

kb_status kb_workload_check(json_t *workload, kb_error *err)
{
	kb_list seen = {0};
	kb_status rc;

	KB_TRY(check_axes(json_object_get(workload, "axes"), json_object_get(workload, "parameters"), err));
	KB_TRY(check_tensors(&seen, workload, "inputs", err));
	KB_TRY(check_tensors(&seen, workload, "outputs", err));
done:
	kb_list_dispose(&seen);
	return rc;
}

size_t kb_workload_shape(int64_t shape[KB_SHAPE_MAX], const json_t *workload, const json_t *tensor)
{
	const json_t *sizes = json_object_get(tensor, "shape");

	for (size_t i = 0; i < json_array_size(sizes); i++)
		shape[i] = (int64_t)json_number_value(kb_workload_size(workload, json_array_get(sizes, i)));
	return json_array_size(sizes);
}

static double tolerance_of(const char *dtype)
{
	if (dtype[0] == '\0' || kb_text_starts(dtype, "int"))
		return 0;
	return kb_text_ends(dtype, "16") ? 1e-2 : kb_text_ends(dtype, "32") ? 1e-4 : 1e-9;
}

double kb_workload_tolerance(const json_t *workload)
{
	double tolerance = tolerance_of(kb_json_text(workload, "dtype"));
	json_t *output;
	size_t i;

	json_array_foreach (json_object_get(workload, "outputs"), i, output)
		tolerance = fmax(tolerance, tolerance_of(kb_json_text(output, "dtype")));
	return tolerance;
}
