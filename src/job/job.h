/*
 * A job builds, checks and times one case, whatever its runner. `run` gives it a plan from a spec and a checkout, and
 * `rerun` and `rebuild` one from a bundle.
 */
#ifndef KB_JOB_JOB_H
#define KB_JOB_JOB_H

#include "device/calibrate.h"
#include "device/monitor.h"
#include "job/cache.h"
#include "job/options.h"

/* Starts with `options`. */
typedef struct {
	kb_job_options options;
	kb_execution run;
	kb_cache *cache; /* NULL builds afresh */
	kb_monitor monitor;
	kb_reading *shared_reading; /* the last calibration among the cases of one command; may be NULL */
	kb_reading before;          /* the calibration before the launches */
	double launched;            /* when the last launch ended, by kb_clock_s */
	double build_s, run_s;
	bool is_attested; /* a reviewer will publish what it leaves */
} kb_job;

/* Make the sandbox for the device that has been chosen. The caller then sets the plan and stages the workspace. */
kb_status kb_job_open(kb_job *job, kb_error *err);

/* Build, check and time. A case that fails is KB_OK, with the run's `status` and the result's `failure`. */
kb_status kb_job_execute(kb_job *job, kb_error *err);

/*
 * The same in steps, so that the launches of several jobs can alternate: begin, each launch in turn, and end. After a
 * failure of the case the rest do nothing.
 */
kb_status kb_job_begin(kb_job *job, kb_error *err);
kb_status kb_job_launch(kb_job *job, int launch, kb_error *err);
kb_status kb_job_end(kb_job *job, kb_error *err);

/* Then complete the result with its record; for a program's cases, once for each. */
kb_status kb_job_describe(kb_job *job, kb_error *err);
/* Before each of those, go back to a copy of the result as the job `ended`. */
void kb_job_rewind(kb_job *job, const kb_result *ended);

void kb_job_dispose(kb_job *job);

#endif
