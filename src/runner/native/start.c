#include "runner/native/start.h"

#include "runner/audit.h"
#include "runner/outputs.h"
#include "runner/tensor.h"

#include <inttypes.h>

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

/* With any `contents` it is the reference, which makes one untimed call. */
static void harness_command(kb_list *argv, const kb_execution *run, int launch, const int64_t *contents, size_t count)
{
	bool reference = count > 0;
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
	kb_list_printf(argv, "%d", launch);
	kb_list_add(argv, run->result.audit_seed);
	for (size_t i = 0; i < count; i++)
		kb_list_printf(argv, "%" PRId64, contents[i]);
	kb_list_add(argv, "--");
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

static kb_status run_harness(kb_execution *run, const char *name, int launch, const int64_t *contents, size_t count,
                             kb_error *err)
{
	bool reference = count > 0;
	kb_list argv = {0};
	kb_step step = {name, &argv, reference ? KB_RUN_INVALID_REFERENCE : KB_RUN_RUNTIME_ERROR, .launch = launch};
	kb_buf ready = {0};
	kb_error ignored;
	kb_status rc;

	KB_PASS(kb_outputs_clear(&run->space.sandbox, err));
	harness_command(&argv, run, launch, contents, count);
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

kb_status kb_native_start_launch(kb_execution *run, const char *name, int launch, kb_error *err)
{
	return run_harness(run, name, launch, NULL, 0, err);
}

kb_status kb_native_start_reference(kb_execution *run, const int64_t *contents, size_t count, kb_error *err)
{
	return run_harness(run, "reference", 0, contents, count, err);
}
