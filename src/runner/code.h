/* The machine code of a job: finding it, keeping a copy, and making sure that it is what ran. */
#ifndef KB_RUNNER_CODE_H
#define KB_RUNNER_CODE_H

#include "job/job.h"

/* Keep the file at `relative` below the sandbox's root, and list it in the job's "code". */
kb_status kb_code_add(kb_job *job, const char *relative, kb_error *err);

/* The same for each file that the spec's build created or changed, or those of them that the recipe names. */
kb_status kb_code_add_created(kb_job *job, kb_error *err);

/* Add the shared libraries that the code and a command's program load to the job's software. */
kb_status kb_code_record_libraries(kb_job *job, kb_error *err);

/* After the launches: KB_ERUN if they replaced a program or library that was kept. */
kb_status kb_code_check_unchanged(kb_job *job, kb_error *err);

#endif
