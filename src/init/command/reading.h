/* Guessing how a benchmark's output is read, from a sample of it or else from its source. */
#ifndef KB_INIT_COMMAND_READING_H
#define KB_INIT_COMMAND_READING_H

#include "init/command/trial.h"
#include "init/sources.h"

/*
 * Set the format and its keys in the spec's "command", in place of any that it has, and add the patterns of the
 * program's own check. The sample is read with them, and the listener is told what that gave.
 */
kb_status kb_reading_guess(json_t *spec, kb_sources *sources, kb_sample sample, kb_error *err);

#endif
