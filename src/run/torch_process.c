#include "run/torch_process.h"

#include "base/canonical.h"
#include "base/text.h"
#include "run/audit.h"
#include "run/outputs.h"
#include "run/python.h"

#define MACHINE "machine"

static const kb_field fault_fields[] = {
        {.key = "status",
         .type = KB_FIELD_TEXT,
         .required = true,
         .choices = MACHINE ", compile_error, invalid_reference, runtime_error, resource_exceeded, policy_violation, "
                            "suspected_reward_hack"},
        {.key = "message", .type = KB_FIELD_TEXT},
        {.key = "module", .type = KB_FIELD_TEXT},
        {0},
};

static const kb_field report_fields[] = {
        {.key = "device", .type = KB_FIELD_TEXT},
        {.key = "software", .type = KB_FIELD_OBJECT},
        {.key = "packages", .type = KB_FIELD_OBJECTS},
        {.key = "inputs", .type = KB_FIELD_OBJECTS},
        {.key = "inputDigests", .type = KB_FIELD_OBJECT},
        {.key = "weights", .type = KB_FIELD_TEXT},
        {.key = "trials", .type = KB_FIELD_ANY},
        {.key = "fresh", .type = KB_FIELD_OBJECTS},
        {.key = "overwrites", .type = KB_FIELD_BOOLEAN},
        {.key = "hasState", .type = KB_FIELD_BOOLEAN},
        {.key = "warnings", .type = KB_FIELD_TEXTS},
        {.key = "fault", .type = KB_FIELD_OBJECT, .fields = fault_fields},
        {.key = "finished", .type = KB_FIELD_BOOLEAN},
        {0},
};

/* harness/kbundle_torch/request.py reads the last argument. */
static kb_status write_command(kb_list *argv, const kb_job *job, const kb_torch_task *task, kb_error *err)
{
	const json_t *meta = job->result.meta;
	json_t *request = json_pack(
	        "{ss sb ss sO sO sO sO s[ii] sb ss sb}", "root", job->sandbox.root, "loadOnly", job->builds_only,
	        "device", kb_json_text(job->device.entry, "kind"), "seed", json_object_get(meta, "seed"), "dtype",
	        kb_json_at(meta, "workload.dtype"), "protocol", json_object_get(meta, "protocol"), "torch",
	        kb_json_at(meta, "recipe.torch"), "trials", task->first_trial, task->end_trial, "reference",
	        task->is_reference, "freshSeed", kb_audit_seed(job), "audits", task->launch == KB_AUDITED_LAUNCH);
	kb_buf text = {0};

	if (request == NULL)
		return kb_fail_memory(err);
	kb_json_write(&text, request, KB_JSON_CANONICAL);
	kb_list_add(argv, kb_json_text(job->python, "executable"));
	kb_list_add(argv, "-c");
	/* The harness takes the current folder's place on the import path, so that no source can stand in for it. */
	kb_list_add(argv,
	            "import sys; sys.path[0] = sys.argv[1]; import kbundle_torch.main as harness; harness.main()");
	kb_list_printf(argv, "%s/harness", job->sandbox.root);
	kb_list_add(argv, kb_buf_text(&text));
	argv->failed |= text.failed;
	kb_buf_dispose(&text);
	json_decref(request);
	return KB_OK;
}

static kb_status explain_fault(kb_job *job, const json_t *fault, kb_error *err)
{
	static const char *const statuses[] = {"compile_error",    "invalid_reference",     "resource_exceeded",
	                                       "policy_violation", "suspected_reward_hack", "runtime_error"};
	size_t i = 0;

	if (!kb_json_is(fault, "module", ""))
		return kb_python_missing(kb_json_text(fault, "module"), job->stored, err);
	kb_error_format(err, KB_ETOOL, "%s", kb_json_text(fault, "message"));
	if (kb_json_is(fault, "status", MACHINE))
		return KB_ETOOL;
	while (i + 1 < KB_COUNT(statuses) && !kb_json_is(fault, "status", statuses[i]))
		i++;
	return kb_job_fail(job, statuses[i], err);
}

static kb_status take_software(kb_job *job, const json_t *report, kb_error *err)
{
	static const char *const keys[] = {"python", "pytorch", "cudaRuntime", "cudnn", "threads"};

	for (size_t i = 0; i < KB_COUNT(keys); i++) {
		const char *value = kb_json_text(json_object_get(report, "software"), keys[i]);

		if (value[0] != '\0' && json_object_get(job->device.software, keys[i]) == NULL)
			KB_PASS(kb_json_set(job->device.software, keys[i], kb_json_clipped(value, 100), err));
	}
	return KB_OK;
}

/* `rc` is how the process ended, either KB_OK or KB_ERUN. */
static kb_status judge(kb_job *job, const kb_torch_task *task, const json_t *report, kb_status rc, kb_error *err)
{
	bool is_first = json_object_get(job->device.software, "pytorch") == NULL;

	KB_PASS(take_software(job, report, err));
	if (rc != KB_OK && kb_text_equal(job->status, "timeout"))
		return rc;
	if (json_object_get(report, "fault") != NULL) {
		rc = explain_fault(job, json_object_get(report, "fault"), err);
		return kb_within(rc, err, "%s", task->name);
	}
	/* Until the first report none of the case's code has run, so the fault is this machine's. */
	if (rc != KB_OK && is_first && report == NULL)
		return kb_fail(err, KB_ETOOL, "the harness cannot start with this Python: %s", err->message);
	KB_PASS(rc);
	if (!json_is_true(json_object_get(report, "finished"))) {
		kb_error_format(err, KB_ERUN, "%s: the process ended before its work was done", task->name);
		return kb_job_fail(job, task->is_reference ? "invalid_reference" : "runtime_error", err);
	}
	return job->device.is_gpu && !job->builds_only ? kb_job_confirm_device(job, kb_json_text(report, "device"), err)
	                                               : KB_OK;
}

kb_status kb_torch_run(json_t **report, kb_job *job, const kb_torch_task *task, kb_error *err)
{
	kb_list argv = {0};
	kb_step step = {task->name, &argv, task->is_reference ? "invalid_reference" : "runtime_error",
	                .launch = task->launch};
	kb_status rc;

	*report = NULL;
	KB_TRY(kb_outputs_clear(job, err));
	KB_TRY(write_command(&argv, job, task, err));
	rc = kb_job_do(job, &step, err);
	if (rc != KB_OK && rc != KB_ERUN)
		goto done;
	*report = kb_outputs_read_json(job, "report.json", report_fields);
	rc = judge(job, task, *report, rc, err);
done:
	kb_list_dispose(&argv);
	return rc;
}
