/* Running one process of the Python harness, and reading its report. The case's code can write to that too. */
#ifndef KB_RUNNER_TORCH_REPORT_H
#define KB_RUNNER_TORCH_REPORT_H

#include "runner/torch/standby.h"

typedef struct {
	kb_operand tensor;
	const char *stored; /* the type in which its file holds it */
} kb_torch_output;
typedef KB_ARRAY(kb_torch_output) kb_torch_outputs;
typedef KB_ARRAY(kb_torch_outputs) kb_torch_trials;

/* What a call gave for the inputs that the harness knows by this number. */
typedef struct {
	int64_t content;
	kb_torch_outputs outputs;
} kb_torch_call;

typedef struct {
	const char *device;
	kb_software software;
	kb_packages packages;
	kb_operands inputs;
	kb_pairs input_digests;
	const char *weights_digest;
	kb_torch_trials trials;
	kb_torch_outputs fresh;        /* of the trial with the audit's seed */
	KB_ARRAY(kb_torch_call) calls; /* of the reference, or the timed ones that a launch has kept */
	bool overwrites;               /* Model changes its inputs */
	bool has_state;                /* it gives another output when it is called again */
	bool keeps_fp8;                /* it met an fp8 tensor, and left its type alone */
	bool is_inexact;               /* Triton's interpreter had a bf16 or fp8 value */
	double peak_bytes;
	bool loads_alone;
	kb_texts warnings;
	const char *fault, *fault_message, *missing_module;
	bool is_finished;
} kb_torch_report;

/* The report lies in the result's arena. */
kb_status kb_torch_run(kb_torch_report *out, kb_execution *run, kb_standby *standby, kb_torch_task task, kb_error *err);

#endif
