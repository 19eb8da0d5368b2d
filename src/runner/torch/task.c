#include "runner/torch/task.h"

#include "base/canonical.h"
#include "runner/audit.h"
#include "sandbox/sandbox.h"

#include <stdio.h>

char *kb_torch_task_name(char out[KB_TASK_NAME_SIZE], kb_torch_task task)
{
	static const char *const names[] = {[KB_TASK_LOAD] = "load",
	                                    [KB_TASK_FIRST_CALL] = "first call",
	                                    [KB_TASK_REFERENCE] = "reference",
	                                    [KB_TASK_CHECK] = "check"};

	if (task.kind == KB_TASK_LAUNCH)
		snprintf(out, KB_TASK_NAME_SIZE, "launch %d", task.launch + 1);
	else if (task.first_trial > 0)
		snprintf(out, KB_TASK_NAME_SIZE, "%s from trial %d", names[task.kind], task.first_trial + 1);
	else
		snprintf(out, KB_TASK_NAME_SIZE, "%s", names[task.kind]);
	return out;
}

bool kb_torch_task_equal(kb_torch_task a, kb_torch_task b)
{
	return a.kind == b.kind && a.first_trial == b.first_trial && a.end_trial == b.end_trial && a.launch == b.launch;
}

bool kb_torch_task_advance(kb_torch_task *task, int64_t launches)
{
	if (task->kind == KB_TASK_LOAD)
		return false;
	if (task->kind == KB_TASK_REFERENCE)
		task->kind = KB_TASK_CHECK;
	else
		*task = (kb_torch_task){KB_TASK_LAUNCH, .launch = task->kind == KB_TASK_LAUNCH ? task->launch + 1 : 0};
	return task->launch < launches;
}

/* Bundles that do not say so were made when fp8 tensors were cast like any other, and their reruns must do the same. */
static bool keeps_fp8(const kb_execution *run)
{
	return run->stored == NULL || run->stored->keeps_fp8 || kb_workload_has_later_dtype(&run->result.plan.workload);
}

/* harness/kbundle_torch/request.py reads the last argument. */
static kb_status write_command(kb_list *argv, const kb_execution *run, kb_torch_task task, int slot, kb_error *err)
{
	const kb_plan *plan = &run->result.plan;
	char outputs[PATH_MAX];
	kb_buf text = {0};
	json_t *request;

	KB_PASS(kb_sandbox_slot_outputs(outputs, &run->space.sandbox, slot, err));
	request = json_pack("{ss ss sb ss ss ss so so s[ii] sb ss sb ss* sb}", "root", run->space.sandbox.root,
	                    "outputs", outputs, "loadOnly", task.kind == KB_TASK_LOAD, "device", run->device.entry.kind,
	                    "seed", plan->seed, "dtype", kb_precision_names[plan->workload.dtype], "protocol",
	                    kb_fields_write(&plan->protocol, kb_protocol_fields), "torch",
	                    kb_fields_write(&plan->recipe, kb_torch_fields), "trials", task.first_trial, task.end_trial,
	                    "reference", task.kind == KB_TASK_REFERENCE, "freshSeed",
	                    kb_text_or(run->result.audit_seed, ""), "audits", task.launch == KB_AUDITED_LAUNCH, "pass",
	                    kb_pass_names[plan->workload.pass], "keepsFp8", keeps_fp8(run));
	if (request == NULL)
		return kb_fail_memory(err);
	kb_json_write(&text, request, KB_JSON_CANONICAL);
	kb_list_add(argv, run->python.venv.executable);
	kb_list_add(argv, "-c");
	/* The harness takes the current folder's place on the import path, so that no source can stand in for it. */
	kb_list_add(argv,
	            "import sys; sys.path[0] = sys.argv[1]; import kbundle_torch.main as harness; harness.main()");
	kb_list_printf(argv, "%s/harness", run->space.sandbox.root);
	kb_list_add(argv, kb_buf_text(&text));
	argv->failed |= text.failed;
	kb_buf_dispose(&text);
	json_decref(request);
	return KB_OK;
}

static kb_step step_of(char name[KB_TASK_NAME_SIZE], kb_torch_task task, int slot)
{
	return (kb_step){.name = kb_torch_task_name(name, task),
	                 .failure = task.kind == KB_TASK_REFERENCE ? KB_RUN_INVALID_REFERENCE : KB_RUN_RUNTIME_ERROR,
	                 .launch = task.launch,
	                 .slot = slot};
}

kb_status kb_torch_task_start(kb_process *out, kb_execution *run, kb_torch_task task, int slot, kb_error *err)
{
	char name[KB_TASK_NAME_SIZE];
	kb_step step = step_of(name, task, slot);
	kb_list argv = {0};
	kb_status rc = write_command(&argv, run, task, slot, err);

	step.argv = &argv;
	if (rc == KB_OK)
		rc = kb_step_start(out, run, &step, err);
	kb_list_dispose(&argv);
	return rc;
}

kb_status kb_torch_task_finish(kb_execution *run, kb_torch_task task, int slot, kb_process *process, kb_status rc,
                               kb_error *err)
{
	char name[KB_TASK_NAME_SIZE];
	kb_step step = step_of(name, task, slot);

	return kb_step_finish(NULL, run, &step, process, rc, err);
}
