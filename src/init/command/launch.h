/* Guessing how a benchmark is built and started. */
#ifndef KB_INIT_COMMAND_LAUNCH_H
#define KB_INIT_COMMAND_LAUNCH_H

#include "init/sources.h"

/*
 * Set "build" and "run" in the spec's "command", and mark what they need. Without a benchmark, a Makefile's default
 * program is taken, or a timer is proposed for a Python package, with its format.
 */
kb_status kb_launch_guess(json_t *spec, kb_sources *sources, kb_project_file *benchmark, kb_error *err);

#endif
