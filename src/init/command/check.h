/* Proposing the patterns with which a program reports that its own check passed or failed. */
#ifndef KB_INIT_COMMAND_CHECK_H
#define KB_INIT_COMMAND_CHECK_H

#include "init/sources.h"

/*
 * Add "passed" and "failed" to the spec's `command`, unless it has either. `sample` may be NULL. It is standard output,
 * unless `command` has an "output".
 */
void kb_check_propose(json_t *command, kb_sources *sources, const char *sample);

#endif
