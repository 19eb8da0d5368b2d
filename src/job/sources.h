/* Gathering what a run needs from the user's checkouts. */
#ifndef KB_JOB_SOURCES_H
#define KB_JOB_SOURCES_H

#include "base/json.h"
#include "checkout/repository.h"
#include "job/job.h"

/*
 * Put the spec's sources, the spec itself unless `spec_name` is NULL, and the candidate and further files of the
 * options into the job's bag, and pin them in its plan. `repository` is the spec's.
 */
kb_status kb_sources_gather(kb_job *job, const json_t *spec, const char *spec_name, const kb_repository *repository,
                            kb_error *err);

#endif
