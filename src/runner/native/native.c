/* The native runner: kbundle's own harness around a CUDA or C kernel. */
#include "base/platform.h"
#include "proof/listing.h"
#include "runner/audit.h"
#include "runner/native/compile.h"
#include "runner/outputs.h"
#include "runner/runner.h"
#include "runner/tensor.h"

#include <inttypes.h>
#include <stdio.h>

/* As in harness/launch.h. */
#define STORED ".bin"
#define FRESH ".fresh"

typedef struct {
	const kb_result *result;
	const char *work;
	char sha256[2 * KB_TENSORS_MAX][KB_SHA256_HEX + 1];
} input_files;

/* Each input has two files: for the bundle's seed, and for the fresh one. */
static kb_status make_input(size_t index, void *context, kb_error *err)
{
	input_files *self = context;
	const kb_plan *plan = &self->result->plan;
	const kb_operand *input = &plan->workload.declared.inputs.items[index / 2];
	bool is_fresh = index % 2 == 1;
	char path[PATH_MAX + 80];
	kb_status rc;
	int fd;

	if (is_fresh && kb_texts_have(&plan->recipe.native.fixed, input->name))
		return KB_OK;
	snprintf(path, sizeof path, "%s/inputs/%s%s", self->work, input->name, is_fresh ? FRESH : STORED);
	KB_PASS(kb_file_create(&fd, path, false, err));
	rc = kb_input_generate(self->sha256[index], kb_sink_fd(&fd), &plan->workload, input,
	                       is_fresh ? self->result->audit_seed : plan->seed, err);
	rc = kb_file_close(fd, rc, err);
	return kb_within(rc, err, "%s", path);
}

static kb_status make_inputs(kb_result *result, const kb_sandbox *sandbox, kb_error *err)
{
	const kb_workload *workload = &result->plan.workload;
	const kb_operands *inputs = &workload->declared.inputs;
	double bytes =
	        2 * kb_operands_bytes(inputs, workload) + 4 * kb_operands_bytes(&workload->declared.outputs, workload);
	input_files files = {.result = result, .work = sandbox->work};

	KB_PASS(kb_limits_check_room(&sandbox->limits, bytes, "the tensors", err));
	KB_PASS(kb_parallel(2 * inputs->count, make_input, &files, err));
	for (size_t i = 0; i < inputs->count; i++)
		kb_pairs_set(&result->input_digests, &result->arena, inputs->items[i].name,
		             kb_arena_printf(&result->arena, "sha256:%s", files.sha256[2 * i]));
	return KB_OK;
}

static void add_tensor(kb_list *argv, const kb_workload *workload, const kb_operand *described, const char *word)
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
static void add_tensors(kb_list *argv, const kb_plan *plan, bool reference)
{
	const kb_native_recipe *native = &plan->recipe.native;
	const kb_tensors *tensors = &plan->workload.declared;

	KB_EACH (input, tensors->inputs) {
		bool is_overwritten = !reference && kb_input_is_overwritten(native, input->name);

		add_tensor(argv, &plan->workload, input, "input");
		kb_list_add(argv, kb_texts_have(&native->fixed, input->name) ? "fixed"
		                  : is_overwritten                           ? "overwritten"
		                                                             : "plain");
	}
	KB_EACH (output, tensors->outputs) {
		add_tensor(argv, &plan->workload, output, "output");
		kb_list_printf(argv, "%d", reference ? -1 : kb_output_host(native, &tensors->inputs, output->name));
	}
}

/* harness/main.c describes these arguments. The reference is one untimed call. */
static void harness_command(kb_list *argv, const kb_execution *run, bool reference, int launch)
{
	const kb_plan *plan = &run->result.plan;
	const char *root = run->space.sandbox.root;
	bool cuda = reference ? plan->recipe.native.reference_device == KB_REFERENCE_CUDA : run->device.is_gpu;

	kb_list_printf(argv, "%s/build/harness-%s", root, cuda ? "cuda" : "cpu");
	kb_list_printf(argv, "%s/build/%s.so", root, reference ? "reference" : "kernel");
	kb_list_add(argv, reference ? "kb_reference" : "kb_launch");
	kb_list_printf(argv, "%s/inputs", root);
	kb_list_printf(argv, "%s/outputs", root);
	kb_list_printf(argv, "%" PRId64, reference ? 1 : plan->protocol.warmup.value);
	kb_list_printf(argv, "%" PRId64, reference ? 0 : plan->protocol.samples);
	kb_list_printf(argv, "%d", !reference && plan->protocol.flush_l2.value);
	kb_list_printf(argv, "%" PRId64, plan->protocol.method);
	kb_list_printf(argv, "%d", launch == KB_AUDITED_LAUNCH);
	KB_EACH (axis, plan->workload.axes) {
		kb_list_add(argv, "axis");
		kb_list_add(argv, axis->name);
		kb_list_printf(argv, "%" PRId64, axis->value);
	}
	add_tensors(argv, plan, reference);
}

static kb_status confirm_device(kb_execution *run, char *ready, kb_error *err)
{
	const char *name = strsep(&ready, "\n"), *runtime = strsep(&ready, "\n");

	run->result.software.cuda_runtime = kb_arena_clip(&run->result.arena, runtime, 100);
	return kb_target_confirm(&run->device, kb_text_is_empty(runtime) ? "" : name, err);
}

static kb_status run_harness(kb_execution *run, const char *name, int launch, bool reference, kb_error *err)
{
	kb_list argv = {0};
	kb_step step = {name, &argv, reference ? KB_RUN_INVALID_REFERENCE : KB_RUN_RUNTIME_ERROR, .launch = launch};
	kb_buf ready = {0};
	kb_error ignored;
	kb_status rc;

	KB_PASS(kb_outputs_clear(&run->space.sandbox, err));
	harness_command(&argv, run, reference, launch);
	rc = kb_step_run(NULL, run, &step, err);
	kb_file_read_beneath(&ready, run->space.sandbox.work, "outputs/ready", 4096, &ignored);
	kb_buf_puts(&ready, "");
	/* Until the harness is ready none of the case's code has run, so the fault is this machine's. */
	if (rc == KB_ERUN && ready.len == 0 && run->status != KB_RUN_TIMEOUT)
		rc = kb_fail(err, KB_ETOOL, "the harness cannot start on this device: %s", err->message);
	else if (rc == KB_OK && run->device.is_gpu && !reference && ready.data != NULL)
		rc = confirm_device(run, ready.data, err);
	kb_buf_dispose(&ready);
	kb_list_dispose(&argv);
	return rc;
}

static kb_status prepare(kb_execution *run, kb_error *err)
{
	kb_notify(run->listener, KB_NOTICE_PROGRESS, "making the inputs and running the reference");
	KB_PASS(kb_audit_start(&run->result, err));
	KB_PASS(make_inputs(&run->result, &run->space.sandbox, err));
	KB_PASS(run_harness(run, "reference", KB_AUDITED_LAUNCH, true, err));
	return kb_outputs_set_aside(&run->space.sandbox, err);
}

static kb_status check_outputs(kb_execution *run, const char *ending, bool first, kb_error *err)
{
	const kb_workload *workload = &run->result.plan.workload;
	char file[80];

	KB_EACH (output, workload->declared.outputs) {
		kb_tensor tensor = kb_tensor_describe(workload, output);

		snprintf(file, sizeof file, "%s%s", tensor.name, ending);
		KB_PASS(kb_outputs_check(run, &tensor, file, first, err));
	}
	return KB_OK;
}

/* The audit comes first, because what it finds is often the cause of a wrong output. */
static kb_status judge_launch(kb_execution *run, int launch, kb_error *err)
{
	bool audited = launch == KB_AUDITED_LAUNCH;

	KB_PASS(kb_outputs_take_samples(run, err));
	if (audited)
		KB_PASS(kb_audit_judge(run, "in \"inPlace\"", err));
	KB_PASS(check_outputs(run, STORED, launch == 0, err));
	return audited ? kb_audit_conclude(&run->result, check_outputs(run, FRESH, false, err), err) : KB_OK;
}

static kb_status launch_once(kb_execution *run, const char *name, int launch, kb_error *err)
{
	kb_status rc;

	KB_PASS(run_harness(run, name, launch, false, err));
	rc = judge_launch(run, launch, err);
	return kb_within(rc, err, "%s", name);
}

static kb_status check_listed(const kb_execution *run, const char *key, const kb_native_code *code, kb_error *err)
{
	const kb_plan *plan = &run->result.plan;
	char path[PATH_MAX];

	KB_EACH (file, code->files)
		if (!kb_path_resolve(path, run->space.folder + strlen("sources/"), *file) ||
		    kb_sources_find(&run->space.files, &plan->pins, path) == NULL)
			return kb_fail(err, KB_EINPUT, "native: %s: %s is not among the sources; add it to \"sources\"",
			               key, *file);
	return KB_OK;
}

/* Otherwise this slip would be packed as a kernel that does not compile. */
static kb_status check_sources(const kb_execution *run, kb_error *err)
{
	const kb_plan *plan = &run->result.plan;

	/* Then a file may yet be made, or lie behind a link. */
	if (plan->recipe.build.items != NULL || plan->pins.count > 1)
		return KB_OK;
	KB_PASS(check_listed(run, "reference", &plan->recipe.native.reference, err));
	return check_listed(run, run->device.entry.kind,
	                    run->device.is_gpu ? &plan->recipe.native.cuda : &plan->recipe.native.cpu, err);
}

const kb_runner kb_native_runner = {.check_sources = check_sources,
                                    .build = kb_compile_native,
                                    .prepare = prepare,
                                    .launch = launch_once,
                                    .finish = kb_outputs_conclude};
