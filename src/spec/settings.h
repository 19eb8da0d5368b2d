/* What options and the command line set in place of a spec's values. Faults are KB_EINPUT. */
#ifndef KB_SPEC_SETTINGS_H
#define KB_SPEC_SETTINGS_H

#include "base/json.h"

/*
 * The protocol that `options` name, if any, with their settings on top: a part of a spec, with the objects
 * "protocol" and "torch" and perhaps a seed and a timeout. No default is filled in.
 */
kb_status kb_settings_read(json_t **out, const kb_options *options, kb_error *err);

/* Whether `options->only` is empty, or has a glob that matches this name. */
bool kb_name_is_picked(const kb_options *options, const char *name);

/* Put such settings into a spec that has yet to be checked. */
kb_status kb_settings_apply(json_t *spec, const json_t *settings, kb_error *err);

#endif
