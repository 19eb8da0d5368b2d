#include "model/workload.h"

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "model/expression.h"

#include <math.h>
#include <strings.h>

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define ELEMENTS_MAX 1099511627776.0

const char *const kb_precision_names[] = {NULL, "fp32", "fp16", "bf16", "fp8_e4m3", "fp8_e5m2", NULL};
const char *const kb_distribution_names[] = {NULL, "uniform", "normal", "constant", NULL};
const char *const kb_parameter_names[KB_DISTRIBUTIONS][2] = {{NULL}, {"low", "high"}, {"mean", "std"}, {"value"}};
const char *const kb_pass_names[] = {NULL, "backward", "forward-backward", "forward", NULL};

/*
 * Each type's name in KernelIndex, its bytes, its default tolerance, which is 0 for an integer, and the bounds of an
 * input's parameters. An integer stays below the upper one. Beyond 2^53 a JSON number is not exact.
 */
#define DTYPES(X) \
	X("fp32", 4, 1e-4, -INFINITY, INFINITY) \
	X("fp16", 2, 1e-2, -INFINITY, INFINITY) \
	X("bf16", 2, 1e-2, -INFINITY, INFINITY) \
	X("fp64", 8, 1e-9, -INFINITY, INFINITY) \
	X("int32", 4, 0, -0x1p31, 0x1p31) \
	X("int64", 8, 0, -KB_JSON_INTEGER_MAX, KB_JSON_INTEGER_MAX) \
	X("fp8_e4m3", 1, 1e-2, -448, 448) \
	X("fp8_e5m2", 1, 1e-2, -57344, 57344) \
	X("int8", 1, 0, -0x1p7, 0x1p7) \
	X("int16", 2, 0, -0x1p15, 0x1p15) \
	X("uint8", 1, 0, 0, 0x1p8) \
	X("uint16", 2, 0, 0, 0x1p16) \
	X("uint32", 4, 0, 0, 0x1p32) \
	X("uint64", 8, 0, 0, 0x1p53) \
	X("bool", 1, 0, 0, 2)
#define DTYPE_NAME(name, ...) name,
#define DTYPE_ROW(...) {__VA_ARGS__},

enum { FIRST_RELEASE_DTYPES = 6 };

typedef struct {
	const char *name;
	double bytes, tolerance, low, high;
} dtype;

const char *const kb_dtype_names[] = {NULL, DTYPES(DTYPE_NAME) NULL};
/* A type that only PyTorch has comes last. It counts as one byte, which is never too much. */
static const dtype dtypes[] = {DTYPES(DTYPE_ROW){.bytes = 1}};

static const dtype *dtype_named(const char *name)
{
	const dtype *found = dtypes;

	while (found->name != NULL && !kb_text_equal(found->name, name))
		found++;
	return found;
}

static kb_status read_axes(void *member, const json_t *value, kb_arena *arena, kb_error *err)
{
	kb_axes *axes = member;
	const char *name;
	json_t *size;

	if (!json_is_object(value))
		return kb_fail(err, KB_EINPUT, "expected an object, like {\"n\": 512}");
	if (json_object_size(value) > KB_AXES_MAX)
		return kb_fail(err, KB_EINPUT, "more than the limit of %d axes", KB_AXES_MAX);
	*axes = (kb_axes){.items = kb_arena_alloc(arena, 0, 1)};
	json_object_foreach ((json_t *)value, name, size) {
		if (!kb_json_is_whole(size, -KB_JSON_INTEGER_MAX, KB_JSON_INTEGER_MAX))
			return kb_fail(err, KB_EINPUT, "axis %s: expected a whole number", name);
		KB_PUSH(arena, axes, (kb_workload_axis){kb_arena_copy(arena, name), (int64_t)json_number_value(size)});
	}
	return KB_OK;
}

static json_t *write_axes(const void *member)
{
	json_t *out = json_object();
	int failed = 0;

	KB_EACH (axis, *(const kb_axes *)member)
		failed |= json_object_set_new(out, axis->name, json_integer(axis->value));
	return kb_json_unless(failed, out);
}

static kb_status read_shape(void *member, const json_t *value, kb_arena *arena, kb_error *err)
{
	__typeof__(KB_MEMBER(kb_operand, shape)) *shape = member;
	json_t *size;
	size_t i;

	if (!json_is_array(value))
		return kb_fail(err, KB_EINPUT, "expected a list of 1 to %d sizes or axis names", KB_SHAPE_MAX);
	json_array_foreach (value, i, size) {
		if (!json_is_string(size) && !kb_json_is_whole(size, 0, KB_JSON_INTEGER_MAX))
			return kb_fail(err, KB_EINPUT, "size %zu is not a whole number above 0", i + 1);
		KB_PUSH(arena, shape,
		        (kb_extent){kb_arena_copy(arena, json_string_value(size)), (int64_t)json_number_value(size)});
	}
	return KB_OK;
}

static json_t *write_shape(const void *member)
{
	const __typeof__(KB_MEMBER(kb_operand, shape)) *shape = member;
	json_t *out = json_array();
	int failed = 0;

	KB_EACH (extent, *shape)
		failed |= json_array_append_new(out, extent->axis != NULL ? json_string(extent->axis)
		                                                          : json_integer(extent->size));
	return kb_json_unless(failed, out);
}

const kb_conversion kb_axes_conversion = {read_axes, write_axes};
static const kb_conversion shape_conversion = {read_shape, write_shape};

const kb_field kb_observed_fields[] = {
        KB_FIELD(kb_operand, name, "name", .required = true),
        KB_FIELD(kb_operand, dtype, "dtype", .required = true),
        KB_CUSTOM(kb_operand, shape, shape_conversion, "shape", .required = true),
        {0},
};

const kb_field kb_output_fields[] = {
        KB_FIELD(kb_operand, name, "name", .required = true),
        KB_FIELD(kb_operand, dtype, "dtype", .required = true, .choices = kb_dtype_names),
        KB_CUSTOM(kb_operand, shape, shape_conversion, "shape", .required = true),
        {0},
};

#define PARAMETER(distribution, i, key) \
	KB_FIELD(kb_operand, parameters[distribution][i], key, .low = -1e300, .high = 1e300)

const kb_field kb_input_fields[] = {
        KB_ALSO(kb_output_fields),
        KB_FIELD(kb_operand, distribution, "distribution", .fallback = "\"uniform\"", .choices = kb_distribution_names),
        PARAMETER(KB_UNIFORM, 0, "low"),
        PARAMETER(KB_UNIFORM, 1, "high"),
        PARAMETER(KB_NORMAL, 0, "mean"),
        PARAMETER(KB_NORMAL, 1, "std"),
        PARAMETER(KB_CONSTANT, 0, "value"),
        {0},
};

const kb_field kb_workload_identity_fields[] = {
        KB_FIELD(kb_workload, name, "name", .required = true),
        KB_CUSTOM(kb_workload, axes, kb_axes_conversion, "axes", .fallback = "{}"),
        KB_FIELD(kb_workload, parameters, "parameters"),
        KB_OBJECTS(kb_workload, declared.inputs, kb_input_fields, "inputs"),
        KB_OBJECTS(kb_workload, declared.outputs, kb_output_fields, "outputs"),
        KB_FIELD(kb_workload, dtype, "dtype", .choices = kb_precision_names),
        KB_FIELD(kb_workload, pass, "pass", .choices = kb_pass_names),
        KB_FIELD(kb_workload, definition, "definition"),
        {0},
};

const kb_field kb_workload_work_fields[] = {
        KB_FIELD(kb_workload, flops, "flops"),
        KB_FIELD(kb_workload, bytes, "bytes"),
        {0},
};

const kb_field kb_workload_fields[] = {KB_ALSO(kb_workload_identity_fields), KB_ALSO(kb_workload_work_fields), {0}};

const kb_operand *kb_operands_find(const kb_operands *operands, const char *name)
{
	KB_EACH (operand, *operands)
		if (kb_text_equal(operand->name, name))
			return operand;
	return NULL;
}

int64_t kb_extent_size(const kb_extent *extent, const kb_workload *workload)
{
	const kb_workload_axis *axis = kb_axes_find(&workload->axes, extent->axis);

	return axis != NULL ? axis->value : extent->size;
}

double kb_operand_count(const kb_operand *operand, const kb_workload *workload)
{
	double count = 1;

	KB_EACH (extent, operand->shape)
		count *= (double)kb_extent_size(extent, workload);
	return count;
}

double kb_operands_bytes(const kb_operands *operands, const kb_workload *workload)
{
	double total = 0;

	KB_EACH (operand, *operands)
		total += dtype_named(operand->dtype)->bytes * kb_operand_count(operand, workload);
	return total;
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

static kb_status check_axes(kb_list *seen, const kb_workload *workload, kb_error *err)
{
	kb_status rc;

	KB_EACH (axis, workload->axes) {
		rc = check_identifier(seen, axis->name, err);
		KB_PASS(kb_within(rc, err, "axis %s", axis->name));
	}
	KB_EACH (parameter, workload->parameters) {
		rc = seen->count < (size_t)2 * KB_AXES_MAX ? check_identifier(seen, parameter->name, err)
		                                           : kb_fail(err, KB_EINPUT, "is one too many");
		KB_PASS(kb_within(rc, err, "parameter %s", parameter->name));
	}
	return KB_OK;
}

static kb_status check_shape(const kb_operand *operand, const kb_workload *workload, kb_error *err)
{
	if (operand->shape.count == 0 || operand->shape.count > KB_SHAPE_MAX)
		return kb_fail(err, KB_EINPUT, "shape: expected a list of 1 to %d sizes or axis names", KB_SHAPE_MAX);
	KB_EACH (extent, operand->shape) {
		if (extent->axis != NULL && kb_axes_find(&workload->axes, extent->axis) == NULL)
			return kb_fail(err, KB_EINPUT,
			               "shape: there is no axis \"%s\"; add it to the workload's \"axes\"",
			               extent->axis);
		if (kb_extent_size(extent, workload) < 1)
			return kb_fail(err, KB_EINPUT, "shape: size %td is not a whole number above 0",
			               extent - operand->shape.items + 1);
	}
	return kb_operand_count(operand, workload) <= ELEMENTS_MAX
	               ? KB_OK
	               : kb_fail(err, KB_EINPUT, "shape: more than 2^40 elements");
}

static kb_status check_integer_input(const kb_operand *input, kb_error *err)
{
	const char *const *names = kb_parameter_names[input->distribution];
	const dtype *type = dtype_named(input->dtype);

	if (input->distribution == KB_NORMAL)
		return kb_fail(err, KB_EINPUT, "an integer tensor is uniform or constant, not normal");
	for (int i = 0; i < 2 && names[i] != NULL; i++) {
		double value = kb_number_or_nan(input->parameters[input->distribution][i]);

		if (value != floor(value) || value < type->low || value > type->high - 1 + i)
			return kb_fail(err, KB_EINPUT,
			               "an integer tensor needs a whole \"%s\" that fits its type: from %.0f to %.0f",
			               names[i], type->low + i, type->high - 1 + i);
	}
	return KB_OK;
}

static kb_status check_float_input(const kb_operand *input, kb_error *err)
{
	const dtype *type = dtype_named(input->dtype);

	for (int i = 0; i < 2; i++)
		if (fabs(input->parameters[input->distribution][i].value) > type->high)
			return kb_fail(err, KB_EINPUT, "\"%s\" does not fit %s, whose values go from %g to %g",
			               kb_parameter_names[input->distribution][i], type->name, type->low, type->high);
	return KB_OK;
}

static kb_status check_distribution(kb_operand *input, kb_error *err)
{
	kb_maybe_number *own = input->parameters[input->distribution];

	for (kb_distribution other = KB_UNIFORM; other < KB_DISTRIBUTIONS; other++)
		for (int i = 0; i < 2; i++)
			if (other != input->distribution && input->parameters[other][i].is_set)
				return kb_fail(err, KB_EINPUT, "\"%s\" needs \"distribution\": \"%s\"",
				               kb_parameter_names[other][i], kb_distribution_names[other]);
	/* The first parameter is 0 by default, and the second 1. */
	own[0].is_set = true;
	if (!own[1].is_set && input->distribution == KB_UNIFORM && kb_text_equal(input->dtype, "bool"))
		own[1] = kb_maybe_finite(2);
	KB_PASS((dtype_named(input->dtype)->tolerance == 0 ? check_integer_input : check_float_input)(input, err));
	if (!own[1].is_set && input->distribution != KB_CONSTANT)
		own[1] = kb_maybe_finite(1);
	if (input->distribution == KB_UNIFORM && own[0].value >= own[1].value)
		return kb_fail(err, KB_EINPUT, "\"low\" must be less than \"high\"");
	return input->distribution == KB_NORMAL && own[1].value < 0
	               ? kb_fail(err, KB_EINPUT, "\"std\" must not be negative")
	               : KB_OK;
}

static kb_status check_operands(kb_list *seen, kb_operands *operands, const kb_workload *workload, const char *group,
                                kb_error *err)
{
	if (operands->count > KB_TENSORS_MAX)
		return kb_fail(err, KB_EINPUT, "more than the limit of %d %s", KB_TENSORS_MAX, group);
	KB_EACH (operand, *operands) {
		kb_status rc = check_identifier(seen, operand->name, err);

		if (rc == KB_OK)
			rc = check_shape(operand, workload, err);
		if (rc == KB_OK && operand->distribution != KB_DISTRIBUTION_NONE)
			rc = check_distribution(operand, err);
		KB_PASS(kb_within(rc, err, "%s: %s", group, operand->name));
	}
	return KB_OK;
}

static kb_status check_expression(const char *key, const char *text, const kb_axes *axes, kb_error *err)
{
	double unused;
	kb_status rc = text != NULL ? kb_expression_value(&unused, text, axes, err) : KB_OK;

	if (kb_text_equal(text, ""))
		rc = kb_fail(err, KB_EINPUT,
		             "is empty; fill in the work of one call in terms of the axes, like \"2 * n\"");
	return kb_within(rc, err, "workload: %s", key);
}

static kb_status check_work(const kb_workload *workload, const kb_axes *axes, kb_error *err)
{
	KB_PASS(check_expression("flops", workload->flops, axes, err));
	return check_expression("bytes", workload->bytes, axes, err);
}

kb_status kb_workload_check_work(const kb_workload *workload, kb_error *err)
{
	return check_work(workload, &workload->axes, err);
}

kb_status kb_workload_check(kb_workload *workload, kb_error *err)
{
	kb_list axes = {0}, tensors = {0};
	kb_status rc;

	KB_TRY(check_axes(&axes, workload, err));
	KB_TRY(check_work(workload, NULL, err));
	KB_TRY(check_operands(&tensors, &workload->declared.inputs, workload, "inputs", err));
	rc = check_operands(&tensors, &workload->declared.outputs, workload, "outputs", err);
done:
	kb_list_dispose(&axes);
	kb_list_dispose(&tensors);
	return rc;
}

const char *kb_pass_words(kb_timed_pass pass)
{
	if (pass == KB_TIMED_BOTH)
		return "forward and backward passes";
	return pass == KB_TIMED_BACKWARD ? "backward pass" : "forward pass";
}

bool kb_workload_has_later_dtype(const kb_workload *workload)
{
	bool found = workload->dtype > KB_PRECISION_BF16;

	KB_EACH (input, workload->declared.inputs)
		found |= dtype_named(input->dtype) - dtypes >= FIRST_RELEASE_DTYPES;
	KB_EACH (output, workload->declared.outputs)
		found |= dtype_named(output->dtype) - dtypes >= FIRST_RELEASE_DTYPES;
	return found;
}

double kb_workload_tolerance(const kb_workload *workload)
{
	double tolerance = dtype_named(kb_precision_names[workload->dtype])->tolerance;

	KB_EACH (output, workload->declared.outputs)
		tolerance = fmax(tolerance, dtype_named(output->dtype)->tolerance);
	return tolerance;
}
