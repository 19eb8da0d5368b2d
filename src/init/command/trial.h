/* Reading a sample of output as a proposed spec would, so that the author sees its cases before any run. */
#ifndef KB_INIT_COMMAND_TRIAL_H
#define KB_INIT_COMMAND_TRIAL_H

#include "base/error.h"

#include <jansson.h>

/* `command` is the spec's. The listener is told of the cases, or else warned why there are none. */
kb_status kb_trial_read(const json_t *command, const char *path, const char *text, kb_listener listener, kb_error *err);

#endif
