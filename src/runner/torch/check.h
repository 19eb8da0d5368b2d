/* Holding what the Python harness left of one call against what the reference left. */
#ifndef KB_RUNNER_TORCH_CHECK_H
#define KB_RUNNER_TORCH_CHECK_H

#include "runner/torch/report.h"

/* The outputs of one call, and how the names of their files start. */
typedef struct {
	kb_torch_outputs outputs;
	const char *label;
} kb_torch_files;

/* `got` is in the outputs folder. The `first` check also tries zeros. */
kb_status kb_torch_check(kb_execution *run, kb_torch_files got, kb_torch_files expected, bool first, kb_error *err);

/* Whether one call of the reference would pass for the other. */
bool kb_torch_references_agree(kb_execution *run, kb_torch_files one, kb_torch_files other);

#endif
