#include "compare/cautions.h"

#include "base/error.h"
#include "compare/peaks.h"
#include "stats/calibration.h"
#include "stats/conditions.h"
#include "stats/patterns.h"

bool kb_cautions_disturbance(kb_buf *out, const kb_result *result, const char *called)
{
	kb_buf causes = {0};
	bool disturbed;

	kb_conditions_explain(&causes, &result->conditions);
	disturbed = causes.len > 0 || causes.failed;
	if (disturbed)
		kb_buf_printf(out, "%s%s had %s", out->len > 0 ? "; " : "", called, kb_buf_text(&causes));
	kb_buf_dispose(&causes);
	return disturbed;
}

static void add_impossibilities(kb_list *out, const kb_result *result)
{
	kb_buf why = {0};

	if (kb_peaks_bus_is_outrun(&why, result))
		kb_list_printf(out,
		               "its tensors could not have crossed the memory bus in this time: that takes %s; "
		               "check whether the kernel reads all of its input",
		               kb_buf_text(&why));
	kb_buf_truncate(&why, 0);
	if (kb_peaks_rule_out(&why, kb_calibration_read(&result->calibration), kb_result_device(result)))
		kb_list_printf(out, "its calibration is impossible: it states %s", kb_buf_text(&why));
	out->failed |= why.failed;
	kb_buf_dispose(&why);
}

kb_status kb_cautions_list(kb_list *out, const kb_result *result, kb_error *err)
{
	kb_buf disturbance = {0};

	if (kb_record_has_excessive_speedup(&result->record))
		kb_list_add(out, KB_EXCESSIVE_SPEEDUP);
	if (result->samples.launches == 0)
		return kb_list_check(out, err);
	if (kb_cautions_disturbance(&disturbance, result, "the run"))
		kb_list_printf(out, "%s, so any verdict on it is inconclusive", kb_buf_text(&disturbance));
	else if (result->origin == KB_MEASURED && !kb_result_on_cpu(result) &&
	         !kb_conditions_are_known(&result->conditions))
		kb_list_add(out, "NVML did not tell whether the GPU was throttled or shared");
	kb_buf_dispose(&disturbance);
	add_impossibilities(out, result);
	KB_PASS(kb_patterns_find(out, &result->samples, &result->plan.protocol, err));
	return kb_list_check(out, err);
}
