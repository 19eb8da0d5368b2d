/*
 * The PTX and cubins that Triton compiles while a program runs, for its own kernels or for Inductor's. What is compiled
 * depends on the arguments of each call and on the GPU, so this is a record, and no rebuild can check it.
 */
#ifndef KB_RUNNER_TRITON_H
#define KB_RUNNER_TRITON_H

#include "runner/execution.h"

/*
 * List what is new in the caches of the sandbox, and keep a copy. Call this after each launch, since the next one gets
 * an empty home folder.
 */
kb_status kb_triton_collect(kb_execution *run, kb_error *err);

#endif
