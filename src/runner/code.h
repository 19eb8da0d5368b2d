/* The machine code of a run: finding it, keeping a copy, and making sure that it is what ran. */
#ifndef KB_RUNNER_CODE_H
#define KB_RUNNER_CODE_H

#include "runner/execution.h"

/* Keep the file at `relative` below the sandbox's root, and list it in the result. */
kb_status kb_code_add(kb_execution *run, const char *relative, kb_error *err);

/* The same for each file that the spec's build created or changed, or those of them that the recipe names. */
kb_status kb_code_add_created(kb_execution *run, kb_error *err);

/* Add the shared libraries that the code and a command's program load to the result's software. */
kb_status kb_code_record_libraries(kb_execution *run, kb_error *err);

/* After the launches: KB_ERUN if they replaced a program or library that was kept. */
kb_status kb_code_check_unchanged(kb_execution *run, kb_error *err);

/* Read the architectures from the machine code. KB_ETOOL if it is to be run, and none suits the GPU. */
kb_status kb_code_record_architectures(kb_execution *run, kb_error *err);

#endif
