#include "runner/outputs.h"

#include "runner/tensor.h"
#include "sandbox/scrub.h"

#include <inttypes.h>
#include <stdio.h>

kb_status kb_outputs_clear(const kb_sandbox *sandbox, kb_error *err)
{
	char outputs[PATH_MAX];

	KB_PASS(kb_path_join(outputs, sandbox->work, "outputs", err));
	kb_folder_remove(outputs);
	return kb_folder_make(outputs, err);
}

bool kb_outputs_read_json(void *out, const kb_sandbox *sandbox, const char *name, const kb_field *fields,
                          kb_arena *arena)
{
	char relative[PATH_MAX];
	json_t *written = NULL;
	kb_buf text = {0};
	kb_error ignored;
	bool is_valid;

	snprintf(relative, sizeof relative, "outputs/%s", name);
	is_valid = kb_file_read_beneath(&text, sandbox->work, relative, 16 * KB_MIB, &ignored) == KB_OK;
	kb_scrub_paths(&text, sandbox);
	is_valid = is_valid && kb_json_parse(&written, kb_buf_text(&text), text.len, &ignored) == KB_OK &&
	           kb_fields_read(out, written, fields, (kb_reader){arena, KB_UNKNOWN_IGNORE}, &ignored) == KB_OK;
	json_decref(written);
	kb_buf_dispose(&text);
	return is_valid;
}

kb_status kb_outputs_set_aside(const kb_sandbox *sandbox, kb_error *err)
{
	char outputs[PATH_MAX], expected[PATH_MAX];

	KB_PASS(kb_path_join(outputs, sandbox->work, "outputs", err));
	KB_PASS(kb_path_join(expected, sandbox->scratch, "expected", err));
	kb_folder_remove(expected);
	return rename(outputs, expected) == 0 ? KB_OK : kb_fail_errno(err, expected);
}

static kb_status open_tensor(int *fd, const kb_sandbox *sandbox, const char *folder, const char *file,
                             const kb_tensor *tensor, kb_error *err)
{
	char relative[PATH_MAX];
	uint64_t size;

	snprintf(relative, sizeof relative, "%s/%s", folder, file);
	if (kb_file_open_beneath(fd, &size, sandbox->scratch, relative, err) != KB_OK ||
	    size != (uint64_t)tensor->count * kb_dtype_size(tensor->dtype))
		return kb_fail(err, KB_ERUN, "the process ended without leaving its output");
	return KB_OK;
}

static kb_status judge_output(kb_execution *run, const kb_tensor *tensor, const kb_agreement *found, bool first,
                              kb_error *err)
{
	kb_result *result = &run->result;

	if (found->reference_has_nan)
		return kb_execution_fail(run, KB_RUN_INVALID_REFERENCE, err,
		                         "the reference gives NaN, or leaves elements unwritten");
	result->max_absolute_error = kb_maybe_finite(fmax(result->max_absolute_error.value, found->max_absolute));
	result->max_relative_error = kb_maybe_finite(fmax(result->max_relative_error.value, found->max_relative));
	if (found->wrong > 0) {
		result->correctness = KB_OUTPUT_FAILED;
		return kb_execution_fail(run, KB_RUN_INCORRECT_NUMERICAL, err,
		                         "wrong output in %" PRId64 " of %" PRId64 " elements; element %" PRId64
		                         " is %.9g, and the reference has %.9g",
		                         found->wrong, tensor->count, found->first_wrong, found->first_got,
		                         found->first_expected);
	}
	if (!found->zeros_fail && first) {
		result->correctness = KB_OUTPUT_VACUOUS;
		kb_notify(run->listener, KB_NOTICE_WARNING,
		          "the check of %s is vacuous: zeros would pass it too; "
		          "lower \"atol\" in the protocol, or with --atol",
		          tensor->name);
	}
	return KB_OK;
}

kb_status kb_outputs_check(kb_execution *run, const kb_tensor *tensor, const char *file, bool first, kb_error *err)
{
	int got = -1, expected = -1;
	kb_agreement found = {0};
	kb_status rc;

	if (open_tensor(&expected, &run->space.sandbox, "expected", file, tensor, err) != KB_OK) {
		kb_error_prepend(err, "reference");
		KB_TRY(kb_execution_blame(run, KB_RUN_INVALID_REFERENCE, err));
	}
	if (open_tensor(&got, &run->space.sandbox, "work/outputs", file, tensor, err) != KB_OK)
		KB_TRY(kb_execution_blame(run, KB_RUN_RUNTIME_ERROR, err));
	KB_TRY(kb_output_compare(&found, *tensor, kb_source_fd(&got), kb_source_fd(&expected),
	                         run->result.plan.protocol.atol.value, run->result.plan.protocol.rtol.value, err));
	rc = judge_output(run, tensor, &found, first, err);
done:
	rc = kb_file_close(got, kb_file_close(expected, rc, err), err);
	return kb_within(rc, err, "%s", tensor->name);
}

kb_status kb_outputs_conclude(kb_execution *run, kb_error *err)
{
	(void)err;
	if (run->result.correctness != KB_OUTPUT_VACUOUS)
		run->result.correctness = KB_OUTPUT_PASSED;
	return KB_OK;
}

kb_status kb_outputs_take_samples(kb_execution *run, kb_error *err)
{
	size_t size = (size_t)run->result.plan.protocol.samples * sizeof(uint64_t);
	kb_buf raw = {0};
	bool valid = kb_file_read_beneath(&raw, run->space.sandbox.work, "outputs/samples", size, err) == KB_OK &&
	             raw.len == size;
	kb_status rc;

	for (size_t at = 0; valid && at < size; at += sizeof(uint64_t)) {
		uint64_t ns;

		memcpy(&ns, raw.data + at, sizeof ns);
		valid = (double)ns <= KB_JSON_INTEGER_MAX;
		KB_TRY(kb_samples_add(&run->result.samples, ns, err));
	}
	KB_TRY(kb_cancel_check(err));
	if (!valid)
		KB_TRY(kb_execution_fail(run, KB_RUN_RUNTIME_ERROR, err,
		                         "the process ended without leaving its samples"));
	rc = kb_samples_end_launch(&run->result.samples, err);
done:
	kb_buf_dispose(&raw);
	return rc;
}
