/* Whether an author's step failed because a Python project was withheld, or is not ready to be built. */
#ifndef KB_RUNNER_WITHHELD_H
#define KB_RUNNER_WITHHELD_H

#include "process/process.h"
#include "toolchain/venv.h"

/* If so, add what to do to the message in `err`, and return KB_EINPUT: nothing about the kernel has been learnt. */
kb_status kb_withheld_explain(const kb_venv *venv, const char *step, const kb_exit *ending, kb_error *err);

#endif
