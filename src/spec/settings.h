/* The values, such as --launches 3, that a command line sets in place of a spec's. Faults are KB_EINPUT. */
#ifndef KB_SPEC_SETTINGS_H
#define KB_SPEC_SETTINGS_H

#include "base/json.h"
#include "model/plan.h"

/* Starts as {0}. */
typedef struct {
	kb_arena arena;
	kb_plan given; /* what was not given is absent, except that a named protocol has its defaults */
	bool names_protocol;
	json_t *patch; /* all of it as part of a spec, with no defaults */
} kb_settings;

/* The protocol of this name or file, if not NULL, with `pairs` of keys and values on top. Dispose of `out` either way.
 */
kb_status kb_settings_read(kb_settings *out, const char *protocol, const char *const *pairs, kb_error *err);
kb_status kb_settings_set(kb_settings *settings, const char *key, const char *text, kb_error *err);
void kb_settings_dispose(kb_settings *settings);

/* Put them into a spec that has yet to be read, or their protocol into a stored one. */
kb_status kb_settings_apply(json_t *written, const kb_settings *settings, kb_error *err);
kb_status kb_settings_override(kb_protocol *protocol, const kb_settings *settings, kb_arena *arena, kb_error *err);

/* Whether `only`, a NULL-terminated list of globs, is empty or matches this name. */
bool kb_name_is_picked(const char *const *only, const char *name);

#endif
