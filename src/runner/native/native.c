/* The native runner: kbundle's own harness around a CUDA or C kernel. */
#include "base/buf.h"
#include "base/digest.h"
#include "base/error.h"
#include "base/file.h"
#include "base/json.h"
#include "base/platform.h"
#include "base/stream.h"
#include "base/text.h"
#include "job/job.h"
#include "model/roles.h"
#include "model/workload.h"
#include "process/limits.h"
#include "runner/audit.h"
#include "runner/native/compile.h"
#include "runner/outputs.h"
#include "runner/tensor.h"

#include <inttypes.h>
#include <stdio.h>

/* As in harness/launch.h. */
#define STORED ".bin"
#define FRESH ".fresh"

static const json_t *workload_of(const kb_job *job)
{
	return json_object_get(job->result.meta, "workload");
}

static const json_t *native_of(const kb_job *job)
{
	return kb_json_at(job->result.meta, "recipe.native");
}

typedef struct {
	const kb_job *job;
	char sha256[2 * KB_TENSORS_MAX][KB_SHA256_HEX + 1];
} input_files;

/* Each input has two files: for the bundle's seed, and for the fresh one. */
static kb_status make_input(size_t index, void *context, kb_error *err)
{
	input_files *self = context;
	const kb_job *job = self->job;
	const json_t *input = json_array_get(json_object_get(workload_of(job), "inputs"), index / 2);
	bool is_fresh = index % 2 == 1;
	char path[PATH_MAX + 80];
	kb_status rc;
	int fd;

	if (is_fresh && kb_input_is_fixed(native_of(job), kb_json_text(input, "name")))
		return KB_OK;
	snprintf(path, sizeof path, "%s/inputs/%s%s", job->sandbox.work, kb_json_text(input, "name"),
	         is_fresh ? FRESH : STORED);
	KB_PASS(kb_file_create(&fd, path, false, err));
	rc = kb_input_generate(self->sha256[index], kb_sink_fd(&fd), workload_of(job), input,
	                       is_fresh ? kb_audit_seed(job) : kb_json_text(job->result.meta, "seed"), err);
	rc = kb_file_close(fd, rc, err);
	return kb_within(rc, err, "%s", path);
}

static double group_bytes(const json_t *workload, const char *group)
{
	double bytes = 0;
	json_t *described;
	size_t i;

	json_array_foreach (json_object_get(workload, group), i, described) {
		kb_tensor tensor = kb_tensor_describe(workload, described);

		bytes += (double)tensor.count * (double)kb_dtype_size(tensor.dtype);
	}
	return bytes;
}

static kb_status make_inputs(kb_job *job, kb_error *err)
{
	const json_t *inputs = json_object_get(workload_of(job), "inputs");
	input_files files = {.job = job};

	KB_PASS(kb_limits_check_room(&job->sandbox.limits,
	                             2 * group_bytes(workload_of(job), "inputs") +
	                                     4 * group_bytes(workload_of(job), "outputs"),
	                             "the tensors", err));
	KB_PASS(kb_parallel(2 * json_array_size(inputs), make_input, &files, err));
	KB_PASS(kb_json_set(job->result.meta, "inputDigests", json_object(), err));
	for (size_t i = 0; i < json_array_size(inputs); i++)
		KB_PASS(kb_json_set(json_object_get(job->result.meta, "inputDigests"),
		                    kb_json_text(json_array_get(inputs, i), "name"),
		                    json_sprintf("sha256:%s", files.sha256[2 * i]), err));
	return KB_OK;
}

static void add_tensor(kb_list *argv, const json_t *workload, const json_t *described, const char *word)
{
	kb_tensor tensor = kb_tensor_describe(workload, described);

	kb_list_add(argv, word);
	kb_list_add(argv, tensor.name);
	kb_list_printf(argv, "%d", (int)tensor.dtype);
	kb_list_printf(argv, "%d", tensor.rank);
	for (int j = 0; j < tensor.rank; j++)
		kb_list_printf(argv, "%" PRId64, tensor.shape[j]);
}

/* The reference always gets outputs of their own. */
static void add_tensors(kb_list *argv, const kb_job *job, bool reference)
{
	const json_t *workload = workload_of(job), *native = native_of(job);
	json_t *tensor;
	size_t i;

	json_array_foreach (json_object_get(workload, "inputs"), i, tensor) {
		const char *name = kb_json_text(tensor, "name");

		add_tensor(argv, workload, tensor, "input");
		kb_list_add(argv, kb_input_is_fixed(native, name)                       ? "fixed"
		                  : !reference && kb_input_is_overwritten(native, name) ? "overwritten"
		                                                                        : "plain");
	}
	json_array_foreach (json_object_get(workload, "outputs"), i, tensor) {
		add_tensor(argv, workload, tensor, "output");
		kb_list_printf(argv, "%d",
		               reference ? -1 : kb_output_host(native, workload, kb_json_text(tensor, "name")));
	}
}

/* harness/main.c describes these arguments. The reference is one untimed call. */
static void harness_command(kb_list *argv, const kb_job *job, bool reference, int launch)
{
	const json_t *meta = job->result.meta;
	const char *root = job->sandbox.root, *name;
	bool cuda = reference ? kb_json_is(meta, "recipe.native.reference.device", "cuda") : job->device.is_gpu;
	json_t *value;

	kb_list_printf(argv, "%s/build/harness-%s", root, cuda ? "cuda" : "cpu");
	kb_list_printf(argv, "%s/build/%s.so", root, reference ? "reference" : "kernel");
	kb_list_add(argv, reference ? "kb_reference" : "kb_launch");
	kb_list_printf(argv, "%s/inputs", root);
	kb_list_printf(argv, "%s/outputs", root);
	kb_list_printf(argv, "%.0f", reference ? 1 : kb_json_number(meta, "protocol.warmup"));
	kb_list_printf(argv, "%.0f", reference ? 0 : kb_json_number(meta, "protocol.samples"));
	kb_list_printf(argv, "%d", !reference && json_is_true(kb_json_at(meta, "protocol.flushL2")));
	kb_list_printf(argv, "%.0f", kb_json_number(meta, "protocol.method"));
	kb_list_printf(argv, "%d", launch == KB_AUDITED_LAUNCH);
	json_object_foreach (kb_json_at(meta, "workload.axes"), name, value) {
		kb_list_add(argv, "axis");
		kb_list_add(argv, name);
		kb_list_printf(argv, "%.0f", json_number_value(value));
	}
	add_tensors(argv, job, reference);
}

static kb_status confirm_device(kb_job *job, char *ready, kb_error *err)
{
	const char *name = strsep(&ready, "\n"), *runtime = strsep(&ready, "\n");

	KB_PASS(kb_job_confirm_device(job, runtime != NULL && runtime[0] != '\0' ? name : "", err));
	return kb_json_set(job->device.software, "cudaRuntime", kb_json_clipped(runtime, 100), err);
}

static kb_status run_harness(kb_job *job, const char *name, int launch, bool reference, kb_error *err)
{
	kb_list argv = {0};
	kb_step step = {name, &argv, reference ? "invalid_reference" : "runtime_error", .launch = launch};
	kb_buf ready = {0};
	kb_error ignored;
	kb_status rc;

	KB_PASS(kb_outputs_clear(job, err));
	harness_command(&argv, job, reference, launch);
	rc = kb_job_do(job, &step, err);
	kb_file_read_beneath(&ready, job->sandbox.work, "outputs/ready", 4096, &ignored);
	kb_buf_puts(&ready, "");
	/* Until the harness is ready none of the case's code has run, so the fault is this machine's. */
	if (rc == KB_ERUN && ready.len == 0 && !kb_text_equal(job->status, "timeout"))
		rc = kb_fail(err, KB_ETOOL, "the harness cannot start on this device: %s", err->message);
	else if (rc == KB_OK && job->device.is_gpu && !reference && ready.data != NULL)
		rc = confirm_device(job, ready.data, err);
	kb_buf_dispose(&ready);
	kb_list_dispose(&argv);
	return rc;
}

static kb_status prepare(kb_job *job, kb_error *err)
{
	kb_notify(job->options, KB_NOTICE_PROGRESS, "making the inputs and running the reference");
	KB_PASS(kb_audit_start(job, err));
	KB_PASS(make_inputs(job, err));
	KB_PASS(run_harness(job, "reference", KB_AUDITED_LAUNCH, true, err));
	return kb_outputs_set_aside(job, err);
}

static kb_status check_outputs(kb_job *job, const char *ending, bool first, kb_error *err)
{
	json_t *described;
	char file[80];
	size_t i;

	json_array_foreach (json_object_get(workload_of(job), "outputs"), i, described) {
		kb_tensor tensor = kb_tensor_describe(workload_of(job), described);

		snprintf(file, sizeof file, "%s%s", tensor.name, ending);
		KB_PASS(kb_outputs_check(job, &tensor, file, first, err));
	}
	return KB_OK;
}

/* The audit comes first, because what it finds is often the cause of a wrong output. */
static kb_status judge_launch(kb_job *job, int launch, kb_error *err)
{
	bool audited = launch == KB_AUDITED_LAUNCH;

	KB_PASS(kb_outputs_take_samples(job, err));
	if (audited)
		KB_PASS(kb_audit_judge(job, false, err));
	KB_PASS(check_outputs(job, STORED, launch == 0, err));
	return audited ? kb_audit_conclude(job, check_outputs(job, FRESH, false, err), err) : KB_OK;
}

static kb_status launch_once(kb_job *job, const char *name, int launch, kb_error *err)
{
	kb_status rc;

	KB_PASS(run_harness(job, name, launch, false, err));
	rc = judge_launch(job, launch, err);
	return kb_within(rc, err, "%s", name);
}

static kb_status finish(kb_job *job, kb_error *err)
{
	(void)err;
	kb_outputs_conclude(job);
	return KB_OK;
}

const kb_runner kb_native_runner = {kb_compile_native, prepare, launch_once, finish, NULL, NULL};
