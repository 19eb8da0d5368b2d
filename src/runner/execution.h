/*
 * What a runner works on: one case on one device, and the result so far. It runs the case's programs as steps. If the
 * case itself is at fault, a function returns KB_ERUN and `status` says how. Any other failure is this machine's.
 */
#ifndef KB_RUNNER_EXECUTION_H
#define KB_RUNNER_EXECUTION_H

#include "base/error.h"
#include "device/target.h"
#include "formats/cases.h"
#include "process/process.h"
#include "runner/workspace.h"
#include "toolchain/needs.h"
#include "toolchain/venv.h"

typedef struct {
	kb_listener listener;
	kb_target device;
	kb_workspace space;
	kb_result result; /* starts with a plan that has its pins */
	kb_run_status status;
	const kb_result *stored; /* the run that a rerun or a rebuild repeats; otherwise NULL */
	bool builds_only;
	int64_t slowed_launches; /* those whose calls got much slower right after the samples */
	kb_program_cases cases;  /* of a program that reports several */
	struct {
		double timeout_s; /* if above 0, it replaces the recipe's */
		const char *seed; /* if not NULL, it replaces the plan's */
		double last_s;    /* what the last one took */
	} steps;
	struct {
		const char *given, *hub_cache; /* --python and --hub-cache */
		const char *checkout;          /* the top of the author's; NULL for a reviewer */
		kb_python found;
		kb_venv venv;      /* what the code gets of that */
		size_t neighbours; /* the other runs whose processes share the memory with this one's */
	} python;
	void *own; /* the runner's */
} kb_execution;

/* Blame the case for what `err` already says. Returns KB_ERUN. */
kb_status kb_execution_blame(kb_execution *run, kb_run_status status, kb_error *err);
/* The same with a new message. */
#define kb_execution_fail(run, status, err, ...) \
	(kb_error_format(err, KB_ERUN, __VA_ARGS__), kb_execution_blame(run, status, err))

/* Note in the result what the staged sources take from this machine. */
kb_status kb_execution_record_needs(kb_execution *run, kb_scan *scan, kb_error *err);

/* A harness names the GPU that it got, which must be the one that was chosen. */
kb_status kb_target_confirm(const kb_target *device, const char *name, kb_error *err);

/* One program, which starts in the spec's folder. */
typedef struct {
	const char *name; /* in messages, and of its log */
	const kb_list *argv;
	kb_run_status failure; /* if it fails; KB_RUN_UNSET blames this machine instead, with KB_ETOOL */
	bool is_build, split_stdout;
	bool is_quiet; /* its log is not kept */
	int launch;
	int slot; /* from 1 for a program that may run beside others, and so converses with kbundle */
} kb_step;

/* Run it and keep its log. `out` may be NULL, and otherwise the caller disposes of it either way. */
kb_status kb_step_run(kb_exit *out, kb_execution *run, const kb_step *step, kb_error *err);
/* The same for one of the recipe's commands, in place of the step's `argv`. */
kb_status kb_step_run_command(kb_exit *out, kb_execution *run, kb_step step, const kb_texts *command, kb_error *err);
/* The same in two halves, for a caller that watches the process itself. The second needs no `argv`. */
kb_status kb_step_start(kb_process *out, kb_execution *run, const kb_step *step, kb_error *err);
kb_status kb_step_finish(kb_exit *out, kb_execution *run, const kb_step *step, kb_process *process, kb_status rc,
                         kb_error *err);
/* `err` says how a step failed. Blame the case, unless this machine explains that: then it is KB_ETOOL, with the cause.
 */
kb_status kb_step_blame(kb_execution *run, const kb_step *step, const kb_exit *ending, kb_error *err);

#endif
