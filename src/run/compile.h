/* Building the native runner's harness, reference and kernel. */
#ifndef KB_RUN_COMPILE_H
#define KB_RUN_COMPILE_H

#include "run/job.h"

/* Add the version of nvcc or of a host compiler to the job's software. KB_ETOOL if it does not run. */
kb_status kb_compiler_record(kb_job *job, const char *program, kb_error *err);

/* Leaves harness-cpu or harness-cuda or both, reference.so and kernel.so in the sandbox's build folder. */
kb_status kb_compile_native(kb_job *job, kb_error *err);

#endif
