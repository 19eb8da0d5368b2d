/* The first part of a job, which needs no GPU. */
#ifndef KB_JOB_BUILD_H
#define KB_JOB_BUILD_H

#include "base/buf.h"
#include "base/json.h"
#include "job/job.h"

/* Record the toolchain, make the spec's build steps and the runner's, and keep the machine code. */
kb_status kb_job_build(kb_job *job, const kb_runner *runner, kb_error *err);

/* The programs that a recipe starts by name, each once. */
void kb_recipe_programs(kb_list *out, const json_t *recipe, bool builds_only);

#endif
