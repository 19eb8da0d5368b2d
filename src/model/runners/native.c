/* The native runner, as specs and bundles describe it. runner/native/ runs it. */
#include "base/error.h"
#include "base/json.h"
#include "model/plan.h"
#include "model/runners/native_build.h"

static const char *const devices[] = {NULL, "cpu", "cuda", NULL};

static kb_status read_in_place(void *member, const json_t *value, kb_arena *arena, kb_error *err)
{
	kb_in_places *entries = member;
	const char *name;
	json_t *role;

	if (!json_is_object(value) || json_object_size(value) > KB_TENSORS_MAX)
		return kb_fail(err, KB_EINPUT, "expected an object with the names of inputs, like {\"x\": true}");
	*entries = (kb_in_places){.items = kb_arena_alloc(arena, 0, 1)};
	json_object_foreach ((json_t *)value, name, role) {
		if (!json_is_boolean(role) && !json_is_string(role))
			return kb_fail(err, KB_EINPUT,
			               "%s: expected true, or the name of the output that takes its memory", name);
		KB_PUSH(arena, entries,
		        (kb_in_place){kb_arena_copy(arena, name), !json_is_false(role),
		                      kb_arena_copy(arena, json_string_value(role))});
	}
	return KB_OK;
}

static json_t *write_in_place(const void *member)
{
	json_t *out = json_object();
	int failed = 0;

	KB_EACH (entry, *(const kb_in_places *)member)
		failed |= json_object_set_new(out, entry->input,
		                              entry->output != NULL ? json_string(entry->output)
		                                                    : json_boolean(entry->is_overwritten));
	return kb_json_unless(failed, out);
}

static const kb_conversion in_place_conversion = {read_in_place, write_in_place};

static const kb_field code_fields[] = {
        KB_FIELD(kb_native_code, files, "files", .required = true),
        KB_FIELD(kb_native_code, flags, "flags", .fallback = "[]"),
        KB_FIELD(kb_native_code, libraries, "libraries", .fallback = "[]"),
        {0},
};

static const kb_field kernel_spec_fields[] = {
        KB_ALSO(code_fields),
        KB_CUSTOM(kb_native_code, axes, kb_axes_conversion, "axes"),
        {0},
};

static const kb_field reference_fields[] = {
        KB_INLINE(kb_native_recipe, reference, code_fields),
        KB_FIELD(kb_native_recipe, reference_device, "device", .fallback = "\"cpu\"", .choices = devices),
        {0},
};

static const kb_field role_fields[] = {
        KB_CUSTOM(kb_native_recipe, in_place, in_place_conversion, "inPlace"),
        KB_FIELD(kb_native_recipe, fixed, "fixed"),
        {0},
};

const kb_field kb_native_fields[] = {
        KB_OBJECT(kb_recipe, native, reference_fields, "reference", .required = true),
        KB_OBJECT(kb_recipe, native.cuda, code_fields, "cuda"),
        KB_OBJECT(kb_recipe, native.cpu, code_fields, "cpu"),
        KB_INLINE(kb_recipe, native, role_fields),
        {0},
};

const kb_field kb_native_spec_fields[] = {
        KB_OBJECTS(kb_plan, workload.declared.inputs, kb_input_fields, "inputs", .required = true),
        KB_OBJECTS(kb_plan, workload.declared.outputs, kb_output_fields, "outputs", .required = true),
        KB_OBJECT(kb_plan, recipe.native, reference_fields, "reference", .required = true),
        KB_OBJECT(kb_plan, recipe.native.cuda, kernel_spec_fields, "cuda"),
        KB_OBJECT(kb_plan, recipe.native.cpu, kernel_spec_fields, "cpu"),
        KB_INLINE(kb_plan, recipe.native, role_fields),
        {0},
};

static const kb_field aspects[] = {
        KB_FIELD(kb_recipe, native.fixed, "fixed inputs", .tag = KB_ASPECT_SETTING),
        KB_OBJECT(kb_recipe, native.cuda, code_fields, "kernel", .tag = KB_ASPECT_GPU_CODE),
        KB_OBJECT(kb_recipe, native.cpu, code_fields, "kernel", .tag = KB_ASPECT_CPU_CODE),
        {0},
};

static kb_traits traits(const kb_recipe *recipe)
{
	return (kb_traits){.nvcc_flags = recipe->native.cuda.flags,
	                   .reference = {recipe->native.reference.files, recipe->native.reference.flags,
	                                 recipe->native.reference.libraries},
	                   .is_checked = true,
	                   .language = "c",
	                   .gpu_language = "cuda",
	                   .symbol = "kb_launch"};
}

static kb_status plan(kb_recipe *recipe, kb_workload *workload, kb_device_kind device, kb_arena *arena, kb_error *err)
{
	const kb_axes *own = device == KB_DEVICE_CUDA ? &recipe->native.cuda.axes : &recipe->native.cpu.axes;
	kb_axes axes = {0};

	KB_EACH (axis, *own)
		if (kb_axes_find(&workload->axes, axis->name) == NULL)
			return kb_fail(err, KB_EINPUT,
			               "native: %s: there is no axis \"%s\"; add it to the workload's \"axes\"",
			               device == KB_DEVICE_CUDA ? "cuda" : "cpu", axis->name);
	KB_EACH (axis, workload->axes) {
		const kb_workload_axis *other = kb_axes_find(own, axis->name);

		KB_PUSH(arena, &axes, other != NULL ? *other : *axis);
	}
	workload->axes = axes;
	return KB_OK;
}

static bool supports(const kb_recipe *recipe, kb_device_kind device)
{
	const kb_native_recipe *native = &recipe->native;

	if (device == KB_DEVICE_CUDA)
		return native->cuda.files.count > 0;
	return device == KB_DEVICE_CPU && native->cpu.files.count > 0 && native->reference_device == KB_REFERENCE_CPU;
}

static kb_status check_in_place(const kb_in_place *entry, const kb_native_recipe *native, const kb_workload *workload,
                                kb_error *err)
{
	const kb_operands *inputs = &workload->declared.inputs;
	const kb_operand *input = kb_operands_find(inputs, entry->input);
	const kb_operand *output = kb_operands_find(&workload->declared.outputs, entry->output);

	if (input == NULL)
		return kb_fail(err, KB_EINPUT, "there is no such input");
	if (kb_texts_have(&native->fixed, entry->input))
		return kb_fail(err, KB_EINPUT, "cannot be \"fixed\" too");
	if (entry->output == NULL)
		return KB_OK;
	if (output == NULL)
		return kb_fail(err, KB_EINPUT, "expected true, or the name of the output that takes its memory");
	if (!kb_text_equal(input->dtype, output->dtype) ||
	    kb_operand_count(input, workload) != kb_operand_count(output, workload))
		return kb_fail(err, KB_EINPUT, "%s has another type or size", entry->output);
	if (kb_output_host(native, inputs, entry->output) != input - inputs->items)
		return kb_fail(err, KB_EINPUT, "%s lies in another input already", entry->output);
	return KB_OK;
}

static kb_status check(const kb_recipe *recipe, const kb_workload *workload, kb_error *err)
{
	const kb_native_recipe *native = &recipe->native;
	bool any_varies = native->fixed.count == 0;

	if (!supports(recipe, KB_DEVICE_CUDA) && !supports(recipe, KB_DEVICE_CPU))
		return kb_fail(err, KB_EINPUT, "native: there is nothing to time; add \"cuda\" or \"cpu\"");
	if (workload->declared.inputs.count == 0 || workload->declared.outputs.count == 0)
		return kb_fail(err, KB_EINPUT, "native: needs at least one input and one output");
	KB_EACH (entry, native->in_place) {
		kb_status rc = check_in_place(entry, native, workload, err);

		KB_PASS(kb_within(rc, err, "native: inPlace: %s", entry->input));
	}
	KB_EACH (name, native->fixed)
		if (kb_operands_find(&workload->declared.inputs, *name) == NULL)
			return kb_fail(err, KB_EINPUT, "native: fixed: %s: there is no such input", *name);
	KB_EACH (input, workload->declared.inputs)
		any_varies |= !kb_texts_have(&native->fixed, input->name) && input->distribution != KB_CONSTANT;
	return any_varies ? KB_OK
	                  : kb_fail(err, KB_EINPUT,
	                            "native: fixed: leaves no input that varies, so the result could be stored");
}

static void describe(kb_buf *out, const kb_recipe *recipe, const kb_workload *workload, kb_words words)
{
	size_t start = out->len;

	KB_EACH (input, workload->declared.inputs) {
		bool is_overwritten = kb_input_is_overwritten(&recipe->native, input->name);

		if (words == KB_WORDS_DECLARED && (is_overwritten || kb_texts_have(&recipe->native.fixed, input->name)))
			kb_buf_printf(out, "%s%s %s", out->len > start ? ", " : "", input->name,
			              is_overwritten ? "in place" : "fixed, so set-up may prepare it");
	}
}

const kb_runner_kind kb_native_kind = {
        .name = "native",
        .abilities = KB_HAS_HARNESS | KB_DECLARES_TENSORS | KB_COMPILES,
        .aspects = aspects,
        .traits = traits,
        .plan = plan,
        .check = check,
        .supports = supports,
        .describe = describe,
        .list_build = kb_native_list_build,
};
