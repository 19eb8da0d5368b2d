/* What a harness leaves in the sandbox's outputs folder: samples, and tensors to hold against a reference's. */
#ifndef KB_RUNNER_OUTPUTS_H
#define KB_RUNNER_OUTPUTS_H

#include "base/fields.h"
#include "base/json.h"
#include "job/job.h"
#include "runner/native/harness/kbundle_kernel.h"

/* Empty the folder for the next process. */
kb_status kb_outputs_clear(const kb_job *job, kb_error *err);

/* A JSON file of that folder, or NULL if it is not as `fields` say: the case's code can write there too. */
json_t *kb_outputs_read_json(const kb_job *job, const char *name, const kb_field *fields);

/* Keep what the reference left as the expected outputs, out of the kernel's sight. */
kb_status kb_outputs_set_aside(const kb_job *job, kb_error *err);

/* Compare the two files of this name, and add to the job's errors. The `first` check also tries zeros. */
kb_status kb_outputs_check(kb_job *job, const kb_tensor *tensor, const char *file, bool first, kb_error *err);

/* Once every check has passed. */
void kb_outputs_conclude(kb_job *job);

/* Add a launch with the protocol's number of samples. */
kb_status kb_outputs_take_samples(kb_job *job, kb_error *err);

#endif
