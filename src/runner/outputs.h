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

/* Folders of the scratch folder: the one that a process writes, and the one for what the reference left there. */
#define KB_LEFT "work/outputs"
#define KB_EXPECTED "expected"

/* Move what the last process left to `folder` of the scratch folder, which is out of the kernel's sight. */
kb_status kb_outputs_set_aside(const kb_sandbox *sandbox, const char *folder, kb_error *err);

/* Two files of one tensor, by their paths in the scratch folder. */
typedef struct {
	kb_tensor tensor;
	const char *got, *expected;
	bool is_gradient; /* then atol grows with the reference's root mean square, where that is above 1 */
} kb_output_pair;

/* Compare them, and add to the result's errors. The `first` check also tries zeros. */
kb_status kb_outputs_check(kb_execution *run, kb_output_pair pair, bool first, kb_error *err);

/* Whether either would pass for the other. False too if one cannot be read. */
bool kb_outputs_agree(const kb_execution *run, kb_output_pair pair);

/* Once every check has passed. The check is vacuous unless the reference's output `follows_input`. */
void kb_outputs_conclude(kb_execution *run, bool follows_input);

/* Add a launch with the protocol's number of samples. */
kb_status kb_outputs_take_samples(kb_execution *run, kb_error *err);

#endif
