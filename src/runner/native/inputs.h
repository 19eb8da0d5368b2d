/* The files from which the native harness takes a kernel's inputs. */
#ifndef KB_RUNNER_NATIVE_INPUTS_H
#define KB_RUNNER_NATIVE_INPUTS_H

#include "model/result.h"
#include "sandbox/mounts.h"

/* Write each input for the plan's seed, and enter its digest; and write its pool for the result's fresh seed. */
kb_status kb_native_make_inputs(kb_result *result, const kb_sandbox *sandbox, kb_error *err);

#endif
