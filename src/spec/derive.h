/*
 * Holding a stored plan against the spec that it is said to come from. Whatever decides what is executed or checked
 * must be what the spec gives, but for the few values that a command line can set. Those are the run's overrides.
 */
#ifndef KB_SPEC_DERIVE_H
#define KB_SPEC_DERIVE_H

#include "model/result.h"

typedef struct {
	const char *path;          /* in bundle.json, such as "protocol.launches" */
	const char *value, *usual; /* the run's, and the spec's */
} kb_override;

typedef KB_ARRAY(kb_override) kb_overrides;

/* `written` is a spec, with or without a matrix. KB_EINPUT if the result cannot have come from it. */
kb_status kb_spec_derive(kb_overrides *out, const json_t *written, const kb_result *result, kb_arena *arena,
                         kb_error *err);

#endif
