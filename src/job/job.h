/* Building, checking and timing one case. run and rerun differ only in how they fill the job beforehand. */
#ifndef KB_JOB_JOB_H
#define KB_JOB_JOB_H

#include "archive/fileset.h"
#include "base/buf.h"
#include "base/json.h"
#include "device/calibrate.h"
#include "device/monitor.h"
#include "device/target.h"
#include "formats/program.h"
#include "model/result.h"
#include "process/process.h"
#include "sandbox/sandbox.h"

#include <limits.h>

typedef struct kb_cache kb_cache;
typedef struct kb_standby kb_standby;

/* Starts with `options`. */
typedef struct {
	const kb_options *options;
	kb_target device;
	kb_sandbox sandbox;
	char bag[PATH_MAX];    /* where the caller puts the sources and their proof, at their bundle paths */
	char folder[PATH_MAX]; /* the spec's folder, below the sandbox's root */
	kb_result result;      /* the caller sets `meta` to a plan with its pins */
	kb_fileset files;      /* the payload so far */
	kb_buf commands;       /* becomes build/commands.txt */
	const json_t *stored;  /* in a rerun, the bundle.json that is repeated */
	const char *origin;    /* and the path of its bundle */
	double timeout_s;      /* if above 0, it replaces the recipe's */
	bool withholds_text;   /* sources are left out, and so are the logs and generated code that quote them */
	json_t *python;        /* for the torch runner: where its interpreter is */
	json_t *reference;     /* and the last report of its reference */
	kb_standby *standby;   /* and its processes that wait for their turn */
	size_t neighbours;     /* the other jobs whose launches alternate with this one's */
	kb_list environment;   /* a runner's own variables */
	kb_cache *cache;       /* NULL builds afresh */
	json_t *mounts;        /* the last names of the folders granted */
	bool builds_only;
	bool cached;            /* the build was the cache's */
	kb_list identities;     /* of its repositories, for --anonymous */
	kb_list warnings;       /* to give once nothing stands in the way of the run */
	kb_program_cases cases; /* of a program that reports several */
	char started[32];
	double build_s, run_s;
	double step_s;    /* what the last program took */
	const char *seed; /* for the next program, in place of the plan's */
	kb_monitor monitor;
	kb_reading *shared_reading; /* the last calibration among the cases of one command; may be NULL */
	kb_reading before;          /* the calibration before the launches */
	double launched;            /* when the last launch ended, by kb_clock_s */
	kb_error failure;           /* its status is KB_OK unless the case failed */
	const char *status;
	const char *correctness;
	double max_absolute_error, max_relative_error; /* NaN until output has been compared */
} kb_job;

/* Make the sandbox for the chosen device. */
kb_status kb_job_open(kb_job *job, kb_error *err);

/* Read the bag into `files` and give the code its copy, with what is pinned by reference from `clones`. */
kb_status kb_job_stage(kb_job *job, const char *const *clones, kb_error *err);

/* Build, check and time. A case that fails is KB_OK, with its `status` and `failure`. */
kb_status kb_job_execute(kb_job *job, kb_error *err);

/*
 * The same in parts, so that the launches of several jobs can alternate: begin, each launch in turn, and end. After a
 * failure of the case the rest do nothing.
 */
kb_status kb_job_begin(kb_job *job, kb_error *err);
kb_status kb_job_launch(kb_job *job, int launch, kb_error *err);
kb_status kb_job_end(kb_job *job, kb_error *err);

/* Then complete `result` and `files`, short of kb_result_store; for a program's cases, once for each plan. */
kb_status kb_job_describe(kb_job *job, kb_error *err);

void kb_job_dispose(kb_job *job);

/* The rest is for the runners, which return KB_ERUN, with `status` set, if the case fails. */

typedef struct {
	const char *name; /* in messages, and of its log */
	const kb_list *argv;
	const char *failure; /* the status if it fails; NULL blames this machine instead, with KB_ETOOL */
	bool is_build, split_stdout;
	bool is_quiet; /* its log is not kept */
	int launch;
	int slot; /* from 1 for a program that may run beside others, and so converses with kbundle */
} kb_step;

/* Run one program in the spec's folder and keep its log. The caller disposes of `out` either way. */
kb_status kb_job_step(kb_exit *out, kb_job *job, const kb_step *step, kb_error *err);
/* The same where the output is of no use. */
kb_status kb_job_do(kb_job *job, const kb_step *step, kb_error *err);

/* kb_job_step in two halves, for a caller that watches the process itself. The second needs no `argv`. */
kb_status kb_step_start(kb_process *out, kb_job *job, const kb_step *step, kb_error *err);
kb_status kb_step_finish(kb_exit *out, kb_job *job, const kb_step *step, kb_process *process, kb_status rc,
                         kb_error *err);

/* Blame the case for what `err` already says. Returns KB_ERUN. */
kb_status kb_job_fail(kb_job *job, const char *status, kb_error *err);

/* A harness names the GPU that it got, which must be the one that passed the gate. */
kb_status kb_job_confirm_device(const kb_job *job, const char *name, kb_error *err);

/* All but `launch` and `finish` may be NULL. */
typedef struct {
	kb_status (*build)(kb_job *job, kb_error *err);
	kb_status (*prepare)(kb_job *job, kb_error *err);
	kb_status (*launch)(kb_job *job, const char *name, int launch, kb_error *err); /* adds its samples */
	kb_status (*finish)(kb_job *job, kb_error *err);
	kb_status (*recheck)(kb_job *job, kb_error *err);           /* once the artifacts are safe */
	kb_status (*ready)(kb_job *job, int launch, kb_error *err); /* before a launch, while nothing is being timed */
} kb_runner;

extern const kb_runner kb_native_runner, kb_torch_runner, kb_command_runner;

#endif
