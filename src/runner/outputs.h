/* What a harness leaves in the sandbox's outputs folder: samples, and tensors to hold against a reference's. */
#ifndef KB_RUNNER_OUTPUTS_H
#define KB_RUNNER_OUTPUTS_H

#include "runner/execution.h"
#include "runner/native/harness/kbundle_kernel.h"

/* Empty the folder for the next process. */
kb_status kb_outputs_clear(const kb_sandbox *sandbox, kb_error *err);

/* Read a JSON file of that folder. False if it is not as `fields` say, since the case's code can write there too. */
bool kb_outputs_read_json(void *out, const kb_sandbox *sandbox, const char *name, const kb_field *fields,
                          kb_arena *arena);

/* Keep what the reference left as the expected outputs, out of the kernel's sight. */
kb_status kb_outputs_set_aside(const kb_sandbox *sandbox, kb_error *err);

/* Compare the two files of this name, and add to the result's errors. The `first` check also tries zeros. */
kb_status kb_outputs_check(kb_execution *run, const kb_tensor *tensor, const char *file, bool first, kb_error *err);

/* A runner's `finish`, once every check has passed. */
kb_status kb_outputs_conclude(kb_execution *run, kb_error *err);

/* Add a launch with the protocol's number of samples. */
kb_status kb_outputs_take_samples(kb_execution *run, kb_error *err);

#endif
