#include "runner/outputs.h"

#include "base/buf.h"
#include "base/error.h"
#include "base/file.h"
#include "base/stream.h"
#include "base/text.h"
#include "model/samples.h"
#include "runner/tensor.h"
#include "sandbox/scrub.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

kb_status kb_outputs_clear(const kb_job *job, kb_error *err)
{
	char outputs[PATH_MAX];

	KB_PASS(kb_path_join(outputs, job->sandbox.work, "outputs", err));
	kb_folder_remove(outputs);
	return kb_folder_make(outputs, err);
}

json_t *kb_outputs_read_json(const kb_job *job, const char *name, const kb_field *fields)
{
	json_t *written = NULL, *known = NULL;
	char relative[PATH_MAX];
	kb_buf text = {0};
	kb_error ignored;

	snprintf(relative, sizeof relative, "outputs/%s", name);
	if (kb_file_read_beneath(&text, job->sandbox.work, relative, 16 * KB_MIB, &ignored) == KB_OK) {
		kb_scrub_paths(&text, &job->sandbox);
		if (kb_json_parse(&written, kb_buf_text(&text), text.len, &ignored) == KB_OK)
			kb_fields_read(&known, written, fields, KB_UNKNOWN_IGNORE, &ignored);
	}
	json_decref(written);
	kb_buf_dispose(&text);
	return known;
}

kb_status kb_outputs_set_aside(const kb_job *job, kb_error *err)
{
	char outputs[PATH_MAX], expected[PATH_MAX];

	KB_PASS(kb_path_join(outputs, job->sandbox.work, "outputs", err));
	KB_PASS(kb_path_join(expected, job->sandbox.scratch, "expected", err));
	kb_folder_remove(expected);
	return rename(outputs, expected) == 0 ? KB_OK : kb_fail_errno(err, expected);
}

static kb_status open_tensor(int *fd, const kb_job *job, const char *folder, const char *file, const kb_tensor *tensor,
                             kb_error *err)
{
	char relative[PATH_MAX];
	uint64_t size;

	snprintf(relative, sizeof relative, "%s/%s", folder, file);
	if (kb_file_open_beneath(fd, &size, job->sandbox.scratch, relative, err) != KB_OK ||
	    size != (uint64_t)tensor->count * kb_dtype_size(tensor->dtype))
		return kb_fail(err, KB_ERUN, "the process ended without leaving its output");
	return KB_OK;
}

static kb_status judge_output(kb_job *job, const kb_tensor *tensor, const kb_agreement *found, bool first,
                              kb_error *err)
{
	if (found->reference_has_nan) {
		kb_error_format(err, KB_ERUN, "the reference gives NaN, or leaves elements unwritten");
		return kb_job_fail(job, "invalid_reference", err);
	}
	job->max_absolute_error = fmax(job->max_absolute_error, found->max_absolute);
	job->max_relative_error = fmax(job->max_relative_error, found->max_relative);
	if (found->wrong > 0) {
		job->correctness = "failed";
		kb_error_format(err, KB_ERUN,
		                "wrong output in %" PRId64 " of %" PRId64 " elements; element %" PRId64
		                " is %.9g, and the reference has %.9g",
		                found->wrong, tensor->count, found->first_wrong, found->first_got,
		                found->first_expected);
		return kb_job_fail(job, "incorrect_numerical", err);
	}
	if (!found->zeros_fail && first) {
		job->correctness = "vacuous";
		kb_notify(
		        job->options, KB_NOTICE_WARNING,
		        "the check of %s is vacuous: zeros would pass it too; lower \"atol\" in the protocol, or with --atol",
		        tensor->name);
	}
	return KB_OK;
}

kb_status kb_outputs_check(kb_job *job, const kb_tensor *tensor, const char *file, bool first, kb_error *err)
{
	int got = -1, expected = -1;
	kb_agreement found = {0};
	kb_status rc;

	if (open_tensor(&expected, job, "expected", file, tensor, err) != KB_OK) {
		kb_error_prepend(err, "reference");
		KB_TRY(kb_job_fail(job, "invalid_reference", err));
	}
	if (open_tensor(&got, job, "work/outputs", file, tensor, err) != KB_OK)
		KB_TRY(kb_job_fail(job, "runtime_error", err));
	KB_TRY(kb_output_compare(&found, *tensor, kb_source_fd(&got), kb_source_fd(&expected),
	                         kb_json_number(job->result.meta, "protocol.atol"),
	                         kb_json_number(job->result.meta, "protocol.rtol"), err));
	rc = judge_output(job, tensor, &found, first, err);
done:
	rc = kb_file_close(got, kb_file_close(expected, rc, err), err);
	return kb_within(rc, err, "%s", tensor->name);
}

void kb_outputs_conclude(kb_job *job)
{
	if (!kb_text_equal(job->correctness, "vacuous"))
		job->correctness = "passed";
}

kb_status kb_outputs_take_samples(kb_job *job, kb_error *err)
{
	size_t size = (size_t)kb_json_number(job->result.meta, "protocol.samples") * sizeof(uint64_t);
	kb_buf raw = {0};
	bool valid =
	        kb_file_read_beneath(&raw, job->sandbox.work, "outputs/samples", size, err) == KB_OK && raw.len == size;
	kb_status rc;

	for (size_t at = 0; valid && at < size; at += sizeof(uint64_t)) {
		uint64_t ns;

		memcpy(&ns, raw.data + at, sizeof ns);
		valid = (double)ns <= KB_JSON_INTEGER_MAX;
		KB_TRY(kb_samples_add(&job->result.samples, ns, err));
	}
	KB_TRY(kb_cancel_check(err));
	if (!valid) {
		kb_error_format(err, KB_ERUN, "the process ended without leaving its samples");
		KB_TRY(kb_job_fail(job, "runtime_error", err));
	}
	rc = kb_samples_end_launch(&job->result.samples, err);
done:
	kb_buf_dispose(&raw);
	return rc;
}
