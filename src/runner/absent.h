/*
 * Whether a step failed for want of a program, library, Python module or folder. The code can print what it likes, so
 * its log only says what to look for. That must also be absent here, and something must show that the author had it.
 */
#ifndef KB_RUNNER_ABSENT_H
#define KB_RUNNER_ABSENT_H

#include "runner/failure.h"

/* Append what is missing and what to do about it, or nothing if that cannot be shown. */
kb_status kb_absent_explain(kb_buf *out, const kb_failure *failure, kb_error *err);

#endif
