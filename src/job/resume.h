/* Finding the bundles that an interrupted run has made already. */
#ifndef KB_JOB_RESUME_H
#define KB_JOB_RESUME_H

#include "job/outlet.h"
#include "pack/payload.h"
#include "runner/execution.h"

/*
 * Give a staged run its resume key, and look at the destination for all the bundles of that key and device. If they are
 * there they go to the outlet, and `*found` is set.
 */
kb_status kb_resume(bool *found, kb_outlet *outlet, kb_execution *run, kb_destination destination, kb_error *err);

#endif
