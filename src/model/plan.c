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

void kb_plan_take_case(kb_plan *plan, const char *name, kb_arena *arena)
{
	plan->workload.name = kb_arena_printf(arena, "%s/%s", plan->workload.name, name);
	kb_recipe_kind(&plan->recipe)->take_case(&plan->recipe, name);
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
