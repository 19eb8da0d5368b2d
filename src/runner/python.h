/* The user's Python interpreter, and making it work inside the sandbox. */
#ifndef KB_RUNNER_PYTHON_H
#define KB_RUNNER_PYTHON_H

#include "base/json.h"
#include "job/job.h"

/* What harness/locate.py says of the interpreter of `options`. KB_ETOOL if it does not run or has no PyTorch. */
kb_status kb_python_locate(json_t **out, const kb_options *options, const json_t *stored, kb_error *err);

/* Show the job's interpreter, its packages and any model cache to the code, and add to the job's environment. */
kb_status kb_python_admit(kb_job *job, kb_error *err);

/* Say that a module is missing, with the version that `stored`, a bundle.json or NULL, used. Returns KB_ETOOL. */
kb_status kb_python_missing(const char *module, const json_t *stored, kb_error *err);

#endif
