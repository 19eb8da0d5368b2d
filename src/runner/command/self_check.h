/* A program that checks its own output and says how that went, as the recipe's "passed" and "failed" describe it. */
#ifndef KB_RUNNER_COMMAND_SELF_CHECK_H
#define KB_RUNNER_COMMAND_SELF_CHECK_H

#include "runner/execution.h"

/* KB_EINPUT if either pattern is wrong, or would match whatever the program printed. */
kb_status kb_self_check_validate(const kb_command_recipe *command, kb_error *err);

/*
 * Judge a launch by what it printed and by the `file` that it wrote. `rc` is how it ended, and is passed on unless the
 * program reports a wrong output: many then exit with an error too.
 */
kb_status kb_self_check_judge(kb_execution *run, const kb_exit *ending, const kb_buf *file, kb_status rc,
                              kb_error *err);

#endif
