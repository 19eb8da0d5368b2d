#include "runner/torch/report.h"

#include "runner/outputs.h"

/* The one fault that is not the case's. */
#define MACHINE "machine"

static const kb_field output_fields[] = {
        KB_INLINE(kb_torch_output, tensor, kb_observed_fields),
        KB_FIELD(kb_torch_output, stored, "stored"),
        {0},
};

/* A list of lists, each of which is read as `fresh` is. */
static kb_status read_trials(void *member, const json_t *value, kb_arena *arena, kb_error *err)
{
	static const kb_field fields[] = {KB_OBJECTS(kb_torch_report, fresh, output_fields, "outputs"), {0}};

	for (size_t i = 0; i < json_array_size(value); i++) {
		json_t *trial = kb_arena_keep(arena, json_pack("{sO}", "outputs", json_array_get(value, i)));
		kb_torch_report found = {0};

		KB_PASS(kb_fields_read(&found, trial, fields, (kb_reader){arena, KB_UNKNOWN_IGNORE}, err));
		KB_PUSH(arena, (kb_torch_trials *)member, found.fresh);
	}
	return KB_OK;
}

static const kb_conversion trials_conversion = {.read = read_trials};
static const char *const faults[] = {NULL,
                                     MACHINE,
                                     "compile_error",
                                     "invalid_reference",
                                     "runtime_error",
                                     "resource_exceeded",
                                     "policy_violation",
                                     "suspected_reward_hack",
                                     NULL};

static const kb_field fault_fields[] = {
        KB_FIELD(kb_torch_report, fault, "status", .required = true, .choices = faults),
        KB_FIELD(kb_torch_report, fault_message, "message"),
        KB_FIELD(kb_torch_report, missing_module, "module"),
        {0},
};

static const kb_field call_fields[] = {
        KB_FIELD(kb_torch_call, content, "content", .required = true, .high = KB_JSON_INTEGER_MAX),
        KB_OBJECTS(kb_torch_call, outputs, output_fields, "outputs"),
        {0},
};

static const kb_field report_fields[] = {
        KB_FIELD(kb_torch_report, device, "device"),
        KB_OBJECT(kb_torch_report, software, kb_software_fields, "software"),
        KB_OBJECTS(kb_torch_report, packages, kb_package_fields, "packages"),
        KB_OBJECTS(kb_torch_report, inputs, kb_observed_fields, "inputs", .fallback = "[]"),
        KB_FIELD(kb_torch_report, input_digests, "inputDigests", .fallback = "{}"),
        KB_FIELD(kb_torch_report, weights_digest, "weights"),
        KB_CUSTOM(kb_torch_report, trials, trials_conversion, "trials"),
        KB_OBJECTS(kb_torch_report, fresh, output_fields, "fresh"),
        KB_OBJECTS(kb_torch_report, calls, call_fields, "calls"),
        KB_FIELD(kb_torch_report, overwrites, "overwrites"),
        KB_FIELD(kb_torch_report, has_state, "hasState"),
        KB_FIELD(kb_torch_report, keeps_fp8, "keepsFp8"),
        KB_FIELD(kb_torch_report, is_inexact, "isInexact"),
        KB_FIELD(kb_torch_report, peak_bytes, "peakBytes", .high = KB_JSON_INTEGER_MAX),
        KB_FIELD(kb_torch_report, loads_alone, "loadsAlone"),
        KB_FIELD(kb_torch_report, warnings, "warnings"),
        KB_SECTION(fault_fields, "fault"),
        KB_FIELD(kb_torch_report, is_finished, "finished"),
        {0},
};

static kb_status explain_fault(kb_execution *run, const kb_torch_report *report, kb_error *err)
{
	if (!kb_text_is_empty(report->missing_module))
		return kb_python_missing(report->missing_module, run->stored, err);
	kb_error_format(err, KB_ETOOL, "%s", kb_text_or(report->fault_message, ""));
	for (kb_run_status status = KB_RUN_COMPILE_ERROR; kb_run_status_names[status] != NULL; status++)
		if (kb_text_equal(report->fault, kb_run_status_names[status]))
			return kb_execution_blame(run, status, err);
	return KB_ETOOL;
}

/* The first report counts, since none of a candidate's code has run by then. */
static void take_software(kb_software *known, const kb_software *said, kb_arena *arena)
{
	const char **places[] = {&known->python, &known->pytorch, &known->cuda_runtime, &known->cudnn, &known->threads};
	const char *values[] = {said->python, said->pytorch, said->cuda_runtime, said->cudnn, said->threads};

	for (size_t i = 0; i < KB_COUNT(places); i++)
		if (*places[i] == NULL)
			*places[i] = kb_arena_clip(arena, values[i], 100);
}

/* `rc` is how the process ended, either KB_OK or KB_ERUN. */
static kb_status judge(kb_execution *run, kb_torch_task task, const kb_torch_report *report, kb_status rc,
                       kb_error *err)
{
	char name[KB_TASK_NAME_SIZE];

	kb_torch_task_name(name, task);
	if (rc != KB_OK && run->status == KB_RUN_TIMEOUT)
		return rc;
	if (report->fault != NULL) {
		rc = explain_fault(run, report, err);
		return kb_within(rc, err, "%s", name);
	}
	KB_PASS(rc);
	if (!report->is_finished)
		return kb_execution_fail(
		        run, task.kind == KB_TASK_REFERENCE ? KB_RUN_INVALID_REFERENCE : KB_RUN_RUNTIME_ERROR, err,
		        "%s: the process ended before its work was done", name);
	return run->device.is_gpu && !run->builds_only ? kb_target_confirm(&run->device, report->device, err) : KB_OK;
}

kb_status kb_torch_run(kb_torch_report *out, kb_execution *run, kb_standby *standby, kb_torch_task task, kb_error *err)
{
	kb_status rc;

	*out = (kb_torch_report){0};
	/* A launch has been made ready before the GPU's conditions are watched. */
	if (task.kind != KB_TASK_LAUNCH)
		KB_PASS(kb_standby_ready(standby, task, err));
	if ((rc = kb_standby_run(standby, task, err)) != KB_OK && rc != KB_ERUN)
		return rc;
	if (!kb_outputs_read_json(out, &run->space.sandbox, "report.json", report_fields, &run->result.arena)) {
		*out = (kb_torch_report){0};
		/* Until the first report none of the case's code has run, so the fault is this machine's. */
		if (rc != KB_OK && run->status != KB_RUN_TIMEOUT && run->result.software.pytorch == NULL)
			return kb_fail(err, KB_ETOOL, "the harness cannot start with this Python: %s", err->message);
	}
	kb_standby_learn(standby, out->peak_bytes, out->loads_alone);
	run->result.keeps_fp8 |= out->keeps_fp8;
	take_software(&run->result.software, &out->software, &run->result.arena);
	return judge(run, task, out, rc, err);
}
