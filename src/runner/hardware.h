/*
 * Whether a step failed because this machine has less than the author's: another GPU or CPU, an older driver, less
 * memory, or a full disk. An error counts only where the two machines really differ in what it is about.
 */
#ifndef KB_RUNNER_HARDWARE_H
#define KB_RUNNER_HARDWARE_H

#include "runner/failure.h"

/* Append what this machine lacks and what to do about it, or nothing if that cannot be shown. */
void kb_hardware_explain(kb_buf *out, const kb_failure *failure);

#define KB_DISK_FULL "the disk under TMPDIR is full; make room there, or set TMPDIR to another"

/* Whether the scratch folder's disk has next to no room left. */
bool kb_scratch_is_full(const kb_sandbox *sandbox);

#endif
