#include "runner/torch/report.h"

#include "base/error.h"
#include "base/fields.h"
#include "base/text.h"
#include "runner/outputs.h"
#include "runner/python.h"
#include "runner/torch/standby.h"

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
        {.key = "peakBytes", .type = KB_FIELD_NUMBER, .high = KB_JSON_INTEGER_MAX},
        {.key = "loadsAlone", .type = KB_FIELD_BOOLEAN},
        {.key = "warnings", .type = KB_FIELD_TEXTS},
        {.key = "fault", .type = KB_FIELD_OBJECT, .fields = fault_fields},
        {.key = "finished", .type = KB_FIELD_BOOLEAN},
        {0},
};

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
static kb_status judge(kb_job *job, kb_torch_task task, const json_t *report, kb_status rc, kb_error *err)
{
	bool is_first = json_object_get(job->device.software, "pytorch") == NULL;
	char name[KB_TASK_NAME_SIZE];

	kb_torch_task_name(name, task);
	KB_PASS(take_software(job, report, err));
	if (rc != KB_OK && kb_text_equal(job->status, "timeout"))
		return rc;
	if (json_object_get(report, "fault") != NULL) {
		rc = explain_fault(job, json_object_get(report, "fault"), err);
		return kb_within(rc, err, "%s", name);
	}
	/* Until the first report none of the case's code has run, so the fault is this machine's. */
	if (rc != KB_OK && is_first && report == NULL)
		return kb_fail(err, KB_ETOOL, "the harness cannot start with this Python: %s", err->message);
	KB_PASS(rc);
	if (!json_is_true(json_object_get(report, "finished"))) {
		kb_error_format(err, KB_ERUN, "%s: the process ended before its work was done", name);
		return kb_job_fail(job, task.kind == KB_TASK_REFERENCE ? "invalid_reference" : "runtime_error", err);
	}
	return job->device.is_gpu && !job->builds_only ? kb_job_confirm_device(job, kb_json_text(report, "device"), err)
	                                               : KB_OK;
}

kb_status kb_torch_run(json_t **report, kb_job *job, kb_torch_task task, kb_error *err)
{
	kb_status rc;

	*report = NULL;
	/* A launch has been made ready before the GPU's conditions are watched. */
	if (task.kind != KB_TASK_LAUNCH)
		KB_PASS(kb_standby_ready(job, task, err));
	if ((rc = kb_standby_run(job, task, err)) != KB_OK && rc != KB_ERUN)
		return rc;
	*report = kb_outputs_read_json(job, "report.json", report_fields);
	kb_standby_learn(job, kb_json_number(*report, "peakBytes"),
	                 json_is_true(json_object_get(*report, "loadsAlone")));
	return judge(job, task, *report, rc, err);
}
