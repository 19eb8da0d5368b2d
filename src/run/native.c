/* The native runner: kbundle's own harness around a CUDA or C kernel. */
#include "run/compile.h"

#include "base/text.h"
#include "run/outputs.h"

#include <inttypes.h>
#include <stdio.h>

static const json_t *workload_of(const kb_job *job)
{
	return json_object_get(job->result.meta, "workload");
}

static kb_status make_input(json_t *digests, const kb_job *job, const json_t *input, kb_error *err)
{
	const char *name = kb_json_text(input, "name");
	char path[PATH_MAX + 80], sha256[KB_SHA256_HEX + 1];
	kb_status rc;
	int fd;

	snprintf(path, sizeof path, "%s/inputs/%s.bin", job->sandbox.work, name);
	KB_PASS(kb_file_create(&fd, path, false, err));
	rc = kb_input_generate(sha256, kb_sink_fd(&fd), workload_of(job), input, kb_json_text(job->result.meta, "seed"),
	                       err);
	rc = kb_file_close(fd, rc, err);
	KB_PASS(kb_within(rc, err, "%s", path));
	return kb_json_set(digests, name, json_sprintf("sha256:%s", sha256), err);
}

static void add_tensors(kb_list *argv, const json_t *workload, const char *group, const char *word)
{
	json_t *described;
	size_t i;

	json_array_foreach (json_object_get(workload, group), i, described) {
		kb_tensor tensor = kb_tensor_describe(workload, described);

		kb_list_add(argv, word);
		kb_list_add(argv, tensor.name);
		kb_list_printf(argv, "%d", (int)tensor.dtype);
		kb_list_printf(argv, "%d", tensor.rank);
		for (int j = 0; j < tensor.rank; j++)
			kb_list_printf(argv, "%" PRId64, tensor.shape[j]);
	}
}

/* harness/main.c describes these arguments. The reference is one untimed call. */
static void harness_command(kb_list *argv, const kb_job *job, bool reference)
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
	json_object_foreach (kb_json_at(meta, "workload.axes"), name, value) {
		kb_list_add(argv, "axis");
		kb_list_add(argv, name);
		kb_list_printf(argv, "%.0f", json_number_value(value));
	}
	add_tensors(argv, workload_of(job), "inputs", "input");
	add_tensors(argv, workload_of(job), "outputs", "output");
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
	harness_command(&argv, job, reference);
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
	json_t *input;
	size_t i;

	kb_notify(job->options, KB_NOTICE_PROGRESS, "making the inputs and running the reference");
	KB_PASS(kb_json_set(job->result.meta, "inputDigests", json_object(), err));
	json_array_foreach (json_object_get(workload_of(job), "inputs"), i, input)
		KB_PASS(make_input(json_object_get(job->result.meta, "inputDigests"), job, input, err));
	KB_PASS(run_harness(job, "reference", 0, true, err));
	return kb_outputs_set_aside(job, err);
}

static kb_status launch_once(kb_job *job, const char *name, int launch, kb_error *err)
{
	const json_t *outputs = json_object_get(workload_of(job), "outputs");
	kb_status rc;

	KB_PASS(run_harness(job, name, launch, false, err));
	rc = kb_outputs_take_samples(job, err);
	for (size_t i = 0; rc == KB_OK && i < json_array_size(outputs); i++) {
		kb_tensor tensor = kb_tensor_describe(workload_of(job), json_array_get(outputs, i));
		char file[80];

		snprintf(file, sizeof file, "%s.bin", tensor.name);
		rc = kb_outputs_check(job, &tensor, file, launch == 0, err);
	}
	return kb_within(rc, err, "%s", name);
}

static kb_status finish(kb_job *job, kb_error *err)
{
	(void)err;
	kb_outputs_conclude(job);
	return KB_OK;
}

const kb_runner kb_native_runner = {kb_compile_native, prepare, launch_once, finish};
