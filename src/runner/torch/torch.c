/* The torch runner: a KernelBench problem or a candidate for it, in kbundle's Python harness. */
#include "archive/fileset.h"
#include "archive/layout.h"
#include "base/buf.h"
#include "base/canonical.h"
#include "base/error.h"
#include "base/file.h"
#include "base/json.h"
#include "base/text.h"
#include "job/job.h"
#include "runner/audit.h"
#include "runner/code.h"
#include "runner/outputs.h"
#include "runner/python.h"
#include "runner/tensor.h"
#include "runner/torch/report.h"
#include "runner/torch/standby.h"
#include "runner/torch/task.h"
#include "sandbox/scrub.h"

#include <math.h>
#include <stdio.h>

#define KERNELS_MAX (64 * KB_MIB)

static bool is_checked(const kb_job *job)
{
	return json_is_true(kb_json_at(job->result.meta, "recipe.torch.check"));
}

/* The first process says what the problem is. With a check, that is the reference, where no candidate has run. */
static kb_status describe(kb_job *job, const json_t *report, kb_error *err)
{
	json_t *meta = job->result.meta, *digests = json_deep_copy(json_object_get(report, "inputDigests"));

	KB_PASS(kb_json_set(meta, "inputDigests", digests != NULL ? digests : json_object(), err));
	if (json_object_get(report, "weights") != NULL)
		KB_PASS(kb_json_set(json_object_get(meta, "inputDigests"), "weights",
		                    json_incref(json_object_get(report, "weights")), err));
	return kb_json_set(meta, "tensors",
	                   json_pack("{sO* sO*}", "inputs", json_object_get(report, "inputs"), "outputs",
	                             json_array_get(json_object_get(report, "trials"), 0)),
	                   err);
}

/* From the first process that ran what is timed. */
static kb_status take_packages(kb_job *job, const json_t *report, kb_error *err)
{
	const json_t *warnings = json_object_get(report, "warnings");

	for (size_t i = 0; i < json_array_size(warnings); i++)
		kb_notify(job->options, KB_NOTICE_WARNING, "%s", kb_json_item(warnings, i));
	if (json_object_get(report, "packages") == NULL)
		return KB_OK;
	return kb_json_set(job->result.meta, "packages", json_incref(json_object_get(report, "packages")), err);
}

static kb_status check_inputs(kb_job *job, const json_t *report, kb_error *err)
{
	const char *name;
	json_t *digest;

	json_object_foreach (json_object_get(job->result.meta, "inputDigests"), name, digest)
		if (!kb_text_equal(name, "weights") &&
		    !kb_json_equal(digest, json_object_get(json_object_get(report, "inputDigests"), name))) {
			kb_error_format(
			        err, KB_ERUN,
			        "get_inputs() gave another %s for the same seed; draw it from torch's generator", name);
			return kb_job_fail(job, "invalid_reference", err);
		}
	return KB_OK;
}

static kb_status mismatch(kb_job *job, const char *status, const json_t *got, const json_t *expected, const char *key,
                          kb_error *err)
{
	kb_buf found = {0}, wanted = {0};

	kb_json_write(&found, json_object_get(got, key) != NULL ? json_object_get(got, key) : json_null(),
	              KB_JSON_CANONICAL);
	kb_json_write(&wanted, json_object_get(expected, key), KB_JSON_CANONICAL);
	kb_error_format(err, KB_ERUN, "%s: wrong %s: it is %s, and the reference has %s",
	                kb_json_text(expected, "name"), key, kb_buf_text(&found), kb_buf_text(&wanted));
	kb_buf_dispose(&found);
	kb_buf_dispose(&wanted);
	job->correctness = "failed";
	return kb_job_fail(job, status, err);
}

static kb_status check_output(kb_job *job, const json_t *got, const json_t *expected, const char *trial, size_t number,
                              kb_error *err)
{
	kb_tensor tensor = {.name = kb_json_text(expected, "name"),
	                    .dtype = kb_dtype_parse(kb_json_text(expected, "stored"))};
	/* A complex number is stored as two real ones. */
	double count = kb_text_starts(kb_json_text(expected, "dtype"), "complex") ? 2 : 1;
	char file[64];
	json_t *size;
	size_t i;

	if (!kb_json_equal(json_object_get(got, "shape"), json_object_get(expected, "shape")))
		return mismatch(job, "incorrect_shape", got, expected, "shape", err);
	if (!kb_json_equal(json_object_get(got, "dtype"), json_object_get(expected, "dtype")))
		return mismatch(job, "incorrect_dtype", got, expected, "dtype", err);
	json_array_foreach (json_object_get(expected, "shape"), i, size)
		count *= json_number_value(size);
	tensor.count = (int64_t)fmin(fmax(count, 0), KB_JSON_INTEGER_MAX);
	snprintf(file, sizeof file, "%s-%zu.bin", trial, number);
	return kb_outputs_check(job, &tensor, file, kb_text_equal(trial, "0") && tensor.count > 0, err);
}

/* `trial` starts the names of its files. */
static kb_status check_trial(kb_job *job, const json_t *got, const json_t *expected, const char *trial, kb_error *err)
{
	if (json_array_size(got) != json_array_size(expected) || json_array_size(got) == 0) {
		job->correctness = "failed";
		kb_error_format(err, KB_ERUN, "returns %zu tensor%s, and the reference %zu", json_array_size(got),
		                kb_plural(json_array_size(got)), json_array_size(expected));
		return kb_job_fail(job, "incorrect_shape", err);
	}
	for (size_t i = 0; i < json_array_size(expected); i++)
		KB_PASS(check_output(job, json_array_get(got, i), json_array_get(expected, i), trial, i + 1, err));
	return KB_OK;
}

/* The reference stops early when its outputs grow large, and `*next` moves past the trials that it made. */
static kb_status check_some(int *next, kb_job *job, int trials, kb_error *err)
{
	json_t *reference = NULL, *report = NULL;
	int first = *next;
	kb_status rc;

	KB_TRY(kb_torch_run(&reference, job, (kb_torch_task){KB_TASK_REFERENCE, first, trials, 0}, err));
	KB_TRY(kb_outputs_set_aside(job, err));
	if (first == 0) {
		KB_TRY(describe(job, reference, err));
		KB_TRY(take_packages(job, reference, err));
	}
	/* The last of these processes also makes the fresh trial. */
	json_decref(job->reference);
	job->reference = json_incref(reference);
	*next = first +
	        (int)fmax(fmin((double)json_array_size(json_object_get(reference, "trials")), trials - first), 1);
	KB_TRY(kb_torch_run(&report, job, (kb_torch_task){KB_TASK_CHECK, first, *next, 0}, err));
	if (first == 0) {
		KB_TRY(take_packages(job, report, err));
		KB_TRY(check_inputs(job, report, err));
	}
	for (int trial = first; trial < *next; trial++) {
		char label[16];

		snprintf(label, sizeof label, "%d", trial);
		rc = check_trial(job, json_array_get(json_object_get(report, "trials"), (size_t)(trial - first)),
		                 json_array_get(json_object_get(reference, "trials"), (size_t)(trial - first)), label,
		                 err);
		KB_TRY(kb_within(rc, err, "trial %d", trial + 1));
	}
done:
	json_decref(reference);
	json_decref(report);
	return rc;
}

/* One untimed call, which fills the compile cache so that the first launch is like the others. */
static kb_status call_once(kb_job *job, kb_error *err)
{
	json_t *report;
	kb_status rc;

	KB_TRY(kb_torch_run(&report, job, (kb_torch_task){KB_TASK_FIRST_CALL, .end_trial = 1}, err));
	KB_TRY(describe(job, report, err));
	rc = take_packages(job, report, err);
done:
	json_decref(report);
	return rc;
}

/* Add the paths of the files that end so, in the folders of `folder`, which is below the sandbox's root. */
static void find_built(kb_list *found, const kb_job *job, const char *folder, const char *ending)
{
	char path[3 * PATH_MAX];
	kb_list folders = {0};
	kb_error ignored;

	snprintf(path, sizeof path, "%s/%s", job->sandbox.work, folder);
	kb_folder_list(&folders, path, &ignored);
	for (size_t i = 0; i < folders.count; i++) {
		kb_list names = {0};

		snprintf(path, sizeof path, "%s/%s/%s", job->sandbox.work, folder, folders.items[i]);
		kb_folder_list(&names, path, &ignored);
		for (size_t j = 0; j < names.count; j++)
			if (kb_text_ends(names.items[j], ending))
				kb_list_printf(found, "%s/%s/%s", folder, folders.items[i], names.items[j]);
		kb_list_dispose(&names);
	}
	kb_list_dispose(&folders);
}

/* Without a GPU a CUDA kernel does not start, and what it leaves says nothing of the code. */
static kb_status excuse_cuda_on_cpu(const kb_job *job, kb_status rc, kb_error *err)
{
	kb_list objects = {0};

	if (rc != KB_ERUN || job->device.is_gpu || kb_text_equal(job->status, "compile_error"))
		return rc;
	find_built(&objects, job, "build/extensions", ".cuda.o");
	if (objects.count > 0)
		rc = kb_fail(err, KB_ETOOL, "the CUDA code compiles, but needs a GPU; on the CPU: %s", err->message);
	kb_list_dispose(&objects);
	return rc;
}

/* Of all that PyTorch compiles, only a candidate's extensions can be built again without a GPU. */
static kb_status keep_extensions(kb_job *job, kb_error *err)
{
	kb_list found = {0};
	kb_status rc;

	find_built(&found, job, "build/extensions", ".so");
	rc = kb_list_check(&found, err);
	for (size_t i = 0; rc == KB_OK && i < found.count; i++)
		rc = kb_code_add(job, found.items[i], err);
	kb_list_dispose(&found);
	return rc;
}

static kb_status start_python(kb_job *job, kb_error *err)
{
	if (job->python == NULL)
		KB_PASS(kb_python_locate(&job->python, job->options, job->stored, err));
	return kb_python_admit(job, err);
}

/* In a run the candidate is first loaded after the reference, whose files it could otherwise change. */
static kb_status build(kb_job *job, kb_error *err)
{
	json_t *report = NULL;
	kb_status rc;

	if (!job->builds_only || kb_json_at(job->result.meta, "recipe.torch.candidate") == NULL)
		return KB_OK;
	KB_TRY(start_python(job, err));
	KB_TRY(kb_torch_run(&report, job, (kb_torch_task){.kind = KB_TASK_LOAD}, err));
	rc = keep_extensions(job, err);
done:
	json_decref(report);
	return rc;
}

static kb_status prepare(kb_job *job, kb_error *err)
{
	int trials = (int)kb_json_number(job->result.meta, "protocol.trials");

	KB_PASS(start_python(job, err));
	KB_PASS(kb_audit_start(job, err));
	kb_notify(job->options, KB_NOTICE_PROGRESS, "%s, with PyTorch %s",
	          is_checked(job) ? "building, and checking against Model" : "making a first call",
	          kb_json_text(job->python, "pytorch"));
	if (!is_checked(job))
		return call_once(job, err);
	for (int next = 0; next < trials;)
		KB_PASS(excuse_cuda_on_cpu(job, check_some(&next, job, trials, err), err));
	return keep_extensions(job, err);
}

static kb_status judge_audit(kb_job *job, const json_t *report, kb_error *err)
{
	const json_t *reference = job->reference;

	/* Model is the definition, so what it does to its inputs a candidate may do too. */
	KB_PASS(kb_audit_judge(job, reference == NULL || json_is_true(json_object_get(reference, "overwrites")), err));
	if (reference == NULL)
		return KB_OK;
	if (json_is_true(json_object_get(reference, "hasState"))) {
		kb_notify(job->options, KB_NOTICE_WARNING,
		          "Model gives another output when it is called again, so none is compared after the samples");
		return KB_OK;
	}
	return kb_audit_conclude(
	        job,
	        check_trial(job, json_object_get(report, "fresh"), json_object_get(reference, "fresh"), "fresh", err),
	        err);
}

static kb_status ready(kb_job *job, int launch, kb_error *err)
{
	return kb_standby_ready(job, (kb_torch_task){KB_TASK_LAUNCH, .launch = launch}, err);
}

static kb_status launch_once(kb_job *job, const char *name, int launch, kb_error *err)
{
	json_t *report;
	kb_status rc;

	KB_TRY(kb_torch_run(&report, job, (kb_torch_task){KB_TASK_LAUNCH, .launch = launch}, err));
	rc = check_inputs(job, report, err);
	if (rc == KB_OK)
		rc = kb_outputs_take_samples(job, err);
	if (rc == KB_OK && launch == KB_AUDITED_LAUNCH)
		rc = judge_audit(job, report, err);
	rc = kb_within(rc, err, "%s", name);
done:
	json_decref(report);
	return rc;
}

/* Each of Inductor's Python files holds the source of the kernels that it calls. */
static kb_status keep_kernels(kb_job *job, kb_error *err)
{
	size_t room = KERNELS_MAX, left_out = 0;
	char path[PATH_MAX], name[NAME_MAX];
	kb_list found = {0};
	kb_status rc;

	find_built(&found, job, "build/inductor", ".py");
	rc = kb_list_check(&found, err);
	for (size_t i = 0; rc == KB_OK && i < found.count; i++) {
		kb_buf text = {0};

		snprintf(path, sizeof path, KB_PAYLOAD "build/inductor/%s",
		         kb_text_slug(name, sizeof name, kb_path_name(found.items[i]), "._"));
		if (kb_file_read_beneath(&text, job->sandbox.work, found.items[i], room, err) == KB_OK) {
			room -= text.len;
			kb_scrub_paths(&text, &job->sandbox);
			rc = kb_fileset_put_buf(&job->files, path, &text, err);
		} else {
			left_out++;
		}
		kb_buf_dispose(&text);
	}
	if (left_out > 0)
		kb_notify(job->options, KB_NOTICE_WARNING,
		          "%zu of Inductor's files are left out; a bundle keeps %zu MiB of them", left_out,
		          KERNELS_MAX / KB_MIB);
	kb_list_dispose(&found);
	return rc;
}

static kb_status finish(kb_job *job, kb_error *err)
{
	if (is_checked(job))
		kb_outputs_conclude(job);
	return job->withholds_text ? KB_OK : keep_kernels(job, err);
}

const kb_runner kb_torch_runner = {build, prepare, launch_once, finish, NULL, ready};
