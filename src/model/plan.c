#include "model/plan.h"

#include "base/error.h"

#include <errno.h>
#include <stdlib.h>

const kb_field kb_plan_title_fields[] = {
        KB_FIELD(kb_plan, name, "name", .required = true),
        KB_FIELD(kb_plan, title, "title"),
        KB_FIELD(kb_plan, authors, "authors"),
        KB_FIELD(kb_plan, license, "license"),
        {0},
};

const kb_field kb_plan_source_fields[] = {
        KB_OBJECTS(kb_plan, pins, kb_pin_fields, "pins", .fallback = "[]"),
        KB_FIELD(kb_plan, executable, "executable", .fallback = "[]"),
        {0},
};

const kb_field kb_plan_work_fields[] = {
        KB_FIELD(kb_plan, implementation, "implementation"),
        KB_FIELD(kb_plan, seed, "seed", .required = true),
        KB_OBJECT(kb_plan, workload, kb_workload_fields, "workload", .required = true),
        KB_OBJECT(kb_plan, recipe, kb_recipe_fields, "recipe", .required = true),
        KB_OBJECT(kb_plan, protocol, kb_protocol_fields, "protocol", .required = true),
        {0},
};

/* Give the workload lists of its own, since a copy of a plan shares them. */
static void copy_axes(kb_workload *workload, const kb_pairs *except, kb_arena *arena)
{
	const kb_workload before = *workload;

	workload->axes = (kb_axes){.items = kb_arena_alloc(arena, 0, 1)};
	workload->parameters = (kb_pairs){0};
	KB_EACH (axis, before.axes)
		if (kb_pairs_find(except, axis->name) == NULL)
			KB_PUSH(arena, &workload->axes, *axis);
	KB_EACH (parameter, before.parameters)
		if (kb_pairs_find(except, parameter->name) == NULL)
			KB_PUSH(arena, &workload->parameters, *parameter);
}

kb_status kb_plan_take_case(kb_plan *plan, kb_case_label label, kb_arena *arena, kb_error *err)
{
	kb_workload *workload = &plan->workload;
	int64_t size;

	kb_recipe_kind(&plan->recipe)->take_case(&plan->recipe, label);
	if (label.name != NULL)
		workload->name = kb_arena_printf(arena, "%s/%s", workload->name, label.name);
	if (label.implementation != NULL)
		plan->implementation =
		        kb_text_is_empty(plan->implementation)
		                ? label.implementation
		                : kb_arena_printf(arena, "%s/%s", plan->implementation, label.implementation);
	if (label.axes.count > 0)
		copy_axes(workload, &(kb_pairs){0}, arena);
	KB_EACH (axis, label.axes)
		if (kb_axis_value_parse(&size, axis->value))
			KB_PUSH(arena, &workload->axes, (kb_workload_axis){axis->name, size});
		else
			KB_PUSH(arena, &workload->parameters, *axis);
	KB_PASS(kb_arena_check(arena, err));
	if (workload->axes.count > KB_AXES_MAX)
		return kb_fail(err, KB_EINPUT, "more than the limit of %d axes", KB_AXES_MAX);
	return kb_workload_check(workload, err);
}

/* What comes before "/" and `part`; NULL if that is nothing. */
static const char *without_part(const char *text, const char *part, kb_arena *arena)
{
	if (text == NULL || part == NULL || !kb_text_ends(text, part))
		return text;
	return strlen(text) > strlen(part)
	               ? kb_arena_printf(arena, "%.*s", (int)(strlen(text) - strlen(part) - 1), text)
	               : NULL;
}

kb_plan kb_plan_whole(const kb_plan *plan, kb_arena *arena)
{
	kb_case_label label = kb_recipe_traits(&plan->recipe).label;
	kb_plan whole = *plan;

	if (kb_case_label_is_empty(&label))
		return whole;
	kb_recipe_kind(&plan->recipe)->take_case(&whole.recipe, (kb_case_label){0});
	whole.workload.name = kb_text_or(without_part(plan->workload.name, label.name, arena), "");
	whole.implementation = without_part(plan->implementation, label.implementation, arena);
	copy_axes(&whole.workload, &label.axes, arena);
	return whole;
}

bool kb_seed_parse(uint64_t *out, const char *text)
{
	text = kb_text_or(text, "");
	errno = 0;
	*out = strtoull(text, NULL, 10);
	return errno == 0 && text[0] != '\0' && text[strspn(text, "0123456789")] == '\0';
}

kb_status kb_plan_check(kb_plan *plan, kb_device_kind device, bool has_protocol, kb_error *err)
{
	uint64_t seed;

	if (!kb_seed_parse(&seed, plan->seed))
		return kb_fail(err, KB_EINPUT, "seed: expected a decimal number below 2^64");
	KB_PASS(kb_workload_check(&plan->workload, err));
	KB_PASS(kb_recipe_check(&plan->recipe, &plan->workload, err));
	if (!kb_recipe_supports(&plan->recipe, device))
		return kb_fail(err, KB_EINPUT, "the recipe has no code for the device that it was timed on");
	return has_protocol ? kb_protocol_check(&plan->protocol, &plan->recipe, device, err) : KB_OK;
}
