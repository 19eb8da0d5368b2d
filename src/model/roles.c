#include "model/roles.h"

#include "base/error.h"
#include "base/text.h"
#include "model/workload.h"

bool kb_input_is_overwritten(const json_t *native, const char *name)
{
	const json_t *role = json_object_get(json_object_get(native, "inPlace"), name);

	return role != NULL && !json_is_false(role);
}

bool kb_input_is_fixed(const json_t *native, const char *name)
{
	const json_t *fixed = json_object_get(native, "fixed");

	for (size_t i = 0; i < json_array_size(fixed); i++)
		if (kb_text_equal(kb_json_item(fixed, i), name))
			return true;
	return false;
}

int kb_output_host(const json_t *native, const json_t *workload, const char *name)
{
	json_t *input;
	size_t i;

	json_array_foreach (json_object_get(workload, "inputs"), i, input)
		if (kb_json_is(json_object_get(native, "inPlace"), kb_json_text(input, "name"), name))
			return (int)i;
	return -1;
}

static const json_t *find(const json_t *workload, const char *group, const char *name)
{
	json_t *tensor;
	size_t i;

	json_array_foreach (json_object_get(workload, group), i, tensor)
		if (kb_json_is(tensor, "name", name))
			return tensor;
	return NULL;
}

static int64_t count_of(const json_t *workload, const json_t *tensor)
{
	int64_t shape[KB_SHAPE_MAX], count = 1;

	for (size_t i = kb_workload_shape(shape, workload, tensor); i-- > 0;)
		count *= shape[i];
	return count;
}

static kb_status check_in_place(const json_t *native, const json_t *workload, const char *name, const json_t *role,
                                kb_error *err)
{
	const char *shared = json_is_string(role) ? json_string_value(role) : "";
	const json_t *input = find(workload, "inputs", name), *output = find(workload, "outputs", shared);

	if (input == NULL)
		return kb_fail(err, KB_EINPUT, "there is no such input");
	if (kb_input_is_fixed(native, name))
		return kb_fail(err, KB_EINPUT, "cannot be \"fixed\" too");
	if (json_is_boolean(role))
		return KB_OK;
	if (output == NULL)
		return kb_fail(err, KB_EINPUT, "expected true, or the name of the output that takes its memory");
	if (!kb_json_is(input, "dtype", kb_json_text(output, "dtype")) ||
	    count_of(workload, input) != count_of(workload, output))
		return kb_fail(err, KB_EINPUT, "%s has another type or size", shared);
	if (json_array_get(json_object_get(workload, "inputs"), (size_t)kb_output_host(native, workload, shared)) !=
	    input)
		return kb_fail(err, KB_EINPUT, "%s lies in another input already", shared);
	return KB_OK;
}

kb_status kb_roles_check(const json_t *native, const json_t *workload, kb_error *err)
{
	const json_t *fixed = json_object_get(native, "fixed");
	bool any_varies = json_array_size(fixed) == 0;
	const char *name;
	json_t *value;
	size_t i;

	json_object_foreach (json_object_get(native, "inPlace"), name, value) {
		kb_status rc = check_in_place(native, workload, name, value, err);

		KB_PASS(kb_within(rc, err, "native: inPlace: %s", name));
	}
	for (i = 0; i < json_array_size(fixed); i++)
		if (find(workload, "inputs", kb_json_item(fixed, i)) == NULL)
			return kb_fail(err, KB_EINPUT, "native: fixed: %s: there is no such input",
			               kb_json_item(fixed, i));
	json_array_foreach (json_object_get(workload, "inputs"), i, value)
		any_varies |= !kb_input_is_fixed(native, kb_json_text(value, "name")) &&
		              !kb_json_is(value, "distribution", "constant");
	return any_varies ? KB_OK
	                  : kb_fail(err, KB_EINPUT,
	                            "native: fixed: leaves no input that varies, so the result could be stored");
}
