/* Building the native runner's harness, reference and kernel. */
#ifndef KB_RUNNER_NATIVE_COMPILE_H
#define KB_RUNNER_NATIVE_COMPILE_H

#include "runner/execution.h"

/* Leaves harness-cpu or harness-cuda or both, reference.so and kernel.so in the sandbox's build folder. */
kb_status kb_compile_native(kb_execution *run, kb_error *err);

#endif
