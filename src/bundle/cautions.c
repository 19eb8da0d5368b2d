#include "bundle/cautions.h"

#include "record/conditions.h"
#include "record/patterns.h"

bool kb_cautions_disturbance(kb_buf *out, const kb_result *result, const char *side)
{
	kb_buf causes = {0};
	bool disturbed;

	kb_conditions_explain(&causes, json_object_get(result->meta, "conditions"));
	disturbed = causes.len > 0 || causes.failed;
	if (disturbed)
		kb_buf_printf(out, "%s%s had %s", out->len > 0 ? "; " : "", side, kb_buf_text(&causes));
	kb_buf_dispose(&causes);
	return disturbed;
}

kb_status kb_cautions_list(kb_list *out, const kb_result *result, kb_error *err)
{
	kb_buf disturbance = {0};

	if (result->samples.launches == 0)
		return KB_OK;
	if (kb_cautions_disturbance(&disturbance, result, "the run"))
		kb_list_printf(out, "%s, so any verdict on it is inconclusive", kb_buf_text(&disturbance));
	else if (kb_result_is_measured(result) && !kb_result_on_cpu(result) &&
	         !kb_conditions_are_known(json_object_get(result->meta, "conditions")))
		kb_list_add(out, "NVML did not tell whether the GPU was throttled or shared");
	kb_buf_dispose(&disturbance);
	KB_PASS(kb_patterns_find(out, &result->samples, json_object_get(result->meta, "protocol"), err));
	return kb_list_check(out, err);
}
