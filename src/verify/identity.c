#include "verify/identity.h"

#include "base/canonical.h"

#include <inttypes.h>

enum { LABEL_BYTES_MAX = 511 };

static const char *workload_of(const kb_result *result)
{
	return kb_text_or(result->plan.workload.name, result->record.workload_digest);
}

kb_identity kb_result_identify(const kb_result *result, kb_arena *arena)
{
	const kb_plan *plan = &result->plan;
	kb_identity out = {.workload = workload_of(result)};
	kb_buf text = {0};

	kb_recipe_describe(&text, &plan->recipe, &plan->workload, KB_WORDS_LABEL);
	if (text.len > LABEL_BYTES_MAX)
		kb_buf_truncate(&text, LABEL_BYTES_MAX);
	out.implementation = kb_text_or(plan->implementation, kb_text_or(kb_arena_take(arena, &text), plan->name));

	KB_EACH (axis, plan->workload.axes)
		kb_pairs_set(&out.axes, arena, axis->name, kb_arena_printf(arena, "%" PRId64, axis->value));
	KB_EACH (parameter, plan->workload.parameters)
		kb_pairs_set(&out.axes, arena, parameter->name, parameter->value);
	if (plan->workload.dtype != KB_PRECISION_NONE)
		kb_pairs_set(&out.axes, arena, "dtype", kb_precision_names[plan->workload.dtype]);
	KB_EACH (axis, out.axes)
		kb_buf_printf(&text, "%s%s=%s", text.len > 0 ? " " : "", axis->name, axis->value);
	out.axes_text = kb_text_or(kb_arena_take(arena, &text), "");
	return out;
}

kb_status kb_result_case_key(char out[KB_ID_SIZE], const kb_result *result, kb_error *err)
{
	const kb_workload *workload = &result->plan.workload;

	return kb_json_digest(
	        out,
	        json_pack("[s o s]", workload_of(result),
	                  workload->name != NULL ? kb_fields_write(workload, kb_workload_fields) : json_null(),
	                  kb_result_device(result)->name),
	        err);
}
