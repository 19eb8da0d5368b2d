/* From one case of a spec, or a problem, to its bundles. */
#ifndef KB_JOB_RUN_H
#define KB_JOB_RUN_H

#include "device/calibrate.h"
#include "job/cache.h"
#include "job/outlet.h"
#include "spec/settings.h"

typedef struct {
	const char *path;      /* a spec or a KernelBench problem */
	const json_t *written; /* the spec, or a case of its matrix; NULL for a problem */
	const kb_settings *settings;
	const char *name;    /* of a problem's bundle; NULL makes one up */
	kb_cache *cache;     /* not NULL for one of many cases, which is not timed again if it has a bundle */
	kb_reading *reading; /* likewise: the last calibration among them */
} kb_case;

/* Check the spec as kb_run_case would. Errors do not name the path, here and below. */
kb_status kb_case_check(const kb_case *what, const kb_options *options, kb_error *err);

/* Bundles go to the outlet, failed ones too. An error means that the rest of them could not be made. */
kb_status kb_run_case(kb_outlet *outlet, const kb_case *what, const kb_options *options, kb_error *err);

#endif
