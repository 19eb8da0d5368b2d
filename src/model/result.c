#include "model/result.h"

const char *const kb_origin_names[] = {NULL, "measured", "imported", NULL};
const char *const kb_correctness_names[] = {NULL, "passed", "unchecked", "vacuous", "failed", NULL};
const char *const kb_run_status_names[] = {
        [KB_RUN_PASSED] = "passed",
        [KB_RUN_COMPILE_ERROR] = "compile_error",
        [KB_RUN_INVALID_REFERENCE] = "invalid_reference",
        [KB_RUN_RUNTIME_ERROR] = "runtime_error",
        [KB_RUN_TIMEOUT] = "timeout",
        [KB_RUN_RESOURCE_EXCEEDED] = "resource_exceeded",
        [KB_RUN_INCORRECT_SHAPE] = "incorrect_shape",
        [KB_RUN_INCORRECT_DTYPE] = "incorrect_dtype",
        [KB_RUN_INCORRECT_NUMERICAL] = "incorrect_numerical",
        [KB_RUN_INCOMPLETE_EVIDENCE] = "incomplete_evidence",
        [KB_RUN_POLICY_VIOLATION] = "policy_violation",
        [KB_RUN_SUSPECTED_REWARD_HACK] = "suspected_reward_hack",
        NULL,
};

void kb_result_dispose(kb_result *result)
{
	kb_arena_dispose(&result->arena);
	kb_samples_dispose(&result->samples);
	*result = (kb_result){0};
}

kb_correctness kb_result_correctness(const kb_result *result)
{
	if (result->origin == KB_MEASURED)
		return result->correctness;
	if (kb_text_starts(result->record.status, "incorrect_"))
		return KB_OUTPUT_FAILED;
	/* KernelBench checks a candidate before it times it, which may then fail. */
	if (kb_record_is_kernelbench(&result->record) && kb_result_has_status(result, KB_RUN_RUNTIME_ERROR) &&
	    result->record.correctness != NULL)
		return KB_OUTPUT_PASSED;
	/* A status alone does not say that the output was compared with anything. */
	return kb_result_has_status(result, KB_RUN_PASSED) && result->record.correctness != NULL ? KB_OUTPUT_PASSED
	                                                                                         : KB_OUTPUT_UNCHECKED;
}

kb_figures kb_result_figures(const kb_result *result)
{
	kb_figures figures = kb_record_figures(&result->record);

	figures.launches = result->samples.launches;
	return figures;
}

void kb_result_put_architectures(kb_buf *out, const kb_result *result)
{
	for (size_t i = 0; i < result->architectures.count; i++)
		kb_text_put_listed(out, result->architectures.items[i], i, result->architectures.count, " and ");
	if (result->architectures.count == 0)
		kb_buf_puts(out, kb_text_or(kb_result_device(result)->architecture, ""));
}
