/* The child's side of kb_process_run. */
#ifndef KB_PROCESS_CHILD_H
#define KB_PROCESS_CHILD_H

#include "process/command.h"

/*
 * Become the keeper of `command`: a process that starts it, adopts whatever it orphans, and ends only when all of
 * them are gone, with the command's exit status or 128 and its signal. SIGTERM, or the end of `parent`, kills them.
 * All signals must be blocked on entry.
 */
_Noreturn void kb_child_keep(const kb_command *command, int out_fd, int log_fd, pid_t parent);

/* Close every descriptor from `first` on. */
void kb_child_close_from(int first);

#endif
