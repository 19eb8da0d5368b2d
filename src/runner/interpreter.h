/* Giving a run's code the user's Python, whatever its runner, if it uses any. */
#ifndef KB_RUNNER_INTERPRETER_H
#define KB_RUNNER_INTERPRETER_H

#include "runner/execution.h"

/* Before the build: record what the sources need, and bring Python into the sandbox if that is among it. */
kb_status kb_interpreter_prepare(kb_execution *run, kb_error *err);

/* After the build: withhold installed copies of the packages that it made, and record the needs with those. */
kb_status kb_interpreter_settle(kb_execution *run, kb_error *err);

/* Fill in the run's `python.found`, unless that has been done. KB_ETOOL if it has no PyTorch. */
kb_status kb_interpreter_find_pytorch(kb_execution *run, kb_error *err);

/* The same, and bring it into the sandbox unless it is there. Then `python.venv.executable` starts it. */
kb_status kb_interpreter_need_pytorch(kb_execution *run, kb_error *err);

#endif
