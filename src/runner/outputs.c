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

kb_status kb_outputs_set_aside(const kb_sandbox *sandbox, const char *folder, kb_error *err)
{
	char outputs[PATH_MAX], aside[PATH_MAX];

	KB_PASS(kb_path_join(outputs, sandbox->work, "outputs", err));
	KB_PASS(kb_path_join(aside, sandbox->scratch, folder, err));
	kb_folder_remove(aside);
	return rename(outputs, aside) == 0 ? KB_OK : kb_fail_errno(err, aside);
}

static kb_status open_tensor(int *fd, const kb_sandbox *sandbox, const char *path, const kb_tensor *tensor,
                             kb_error *err)
{
	uint64_t size;

	if (kb_file_open_beneath(fd, &size, sandbox->scratch, path, err) != KB_OK ||
	    size != (uint64_t)tensor->count * kb_dtype_size(tensor->dtype))
		return kb_fail(err, KB_ERUN, "the process ended without leaving its output");
	return KB_OK;
}

/* With KB_ERUN, `*status` says whose file is missing. */
static kb_status compare_within(kb_agreement *out, kb_run_status *status, const kb_execution *run, kb_output_pair pair,
                                double atol, kb_error *err)
{
	int got = -1, expected = -1;
	kb_status rc;

	*status = KB_RUN_INVALID_REFERENCE;
	rc = open_tensor(&expected, &run->space.sandbox, pair.expected, &pair.tensor, err);
	KB_TRY(kb_within(rc, err, "reference"));
	*status = KB_RUN_RUNTIME_ERROR;
	KB_TRY(open_tensor(&got, &run->space.sandbox, pair.got, &pair.tensor, err));
	rc = kb_output_compare(out, pair.tensor, kb_source_fd(&got), kb_source_fd(&expected), atol,
	                       run->result.plan.protocol.rtol.value, err);
done:
	return kb_file_close(got, kb_file_close(expected, rc, err), err);
}

/* A weight's gradient is a sum over the batch. Its rounding error follows its terms, even where they cancel. */
static kb_status compare(kb_agreement *out, kb_run_status *status, const kb_execution *run, kb_output_pair pair,
                         kb_error *err)
{
	double atol = run->result.plan.protocol.atol.value, typical;

	KB_PASS(compare_within(out, status, run, pair, atol, err));
	typical = sqrt(out->reference_squares / fmax((double)pair.tensor.count, 1));
	if (!pair.is_gradient || !isfinite(typical) || typical <= 1)
		return KB_OK;
	*out = (kb_agreement){0};
	return compare_within(out, status, run, pair, atol * typical, err);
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
		kb_notify(run->listener, KB_NOTICE_WARNING, "the check of %s is vacuous: zeros would pass it too%s",
		          tensor->name,
		          run->stored == NULL                  ? "; lower \"atol\" in the protocol, or with --atol"
		          : run->stored->origin == KB_IMPORTED ? "; import it again with a lower \"atol\" in --protocol"
		                                               : "");
	}
	return KB_OK;
}

kb_status kb_outputs_check(kb_execution *run, kb_output_pair pair, bool first, kb_error *err)
{
	kb_agreement found = {0};
	kb_run_status status;
	kb_status rc = compare(&found, &status, run, pair, err);

	if (rc == KB_ERUN)
		kb_execution_blame(run, status, err);
	else if (rc == KB_OK)
		rc = judge_output(run, &pair.tensor, &found, first, err);
	return kb_within(rc, err, "%s", pair.tensor.name);
}

bool kb_outputs_agree(const kb_execution *run, kb_output_pair pair)
{
	kb_agreement found = {0};
	kb_run_status status;
	kb_error ignored;

	return compare(&found, &status, run, pair, &ignored) == KB_OK && found.wrong == 0;
}

void kb_outputs_conclude(kb_execution *run, bool follows_input)
{
	if (!follows_input && run->result.correctness != KB_OUTPUT_VACUOUS)
		kb_notify(
		        run->listener, KB_NOTICE_WARNING,
		        "the check is vacuous: within the tolerance the reference gives one output for every input that "
		        "was tried, so a constant would pass; change the inputs, or lower \"atol\" and \"rtol\"");
	if (run->result.correctness != KB_OUTPUT_VACUOUS)
		run->result.correctness = follows_input ? KB_OUTPUT_PASSED : KB_OUTPUT_VACUOUS;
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
