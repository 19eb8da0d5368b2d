/* Reading a sample of output as a proposed spec would, so that the author sees its cases before any run. */
#ifndef KB_INIT_COMMAND_TRIAL_H
#define KB_INIT_COMMAND_TRIAL_H

#include "init/project.h"

#include <jansson.h>

typedef struct {
	const char *path; /* as the user gave it */
	const char *text; /* as kb_regex_prepare makes it; NULL if there is no sample */
} kb_sample;

/*
 * `command` is the spec's. The project's listener is told of the cases, or else warned why there are none. `*size` is
 * the name of an axis that is a size, or NULL.
 */
kb_status kb_trial_read(const char **size, kb_project *project, const json_t *command, kb_sample sample, kb_error *err);

#endif
