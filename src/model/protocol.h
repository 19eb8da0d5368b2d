/* How a kernel is timed and judged. Faults are KB_EINPUT. */
#ifndef KB_MODEL_PROTOCOL_H
#define KB_MODEL_PROTOCOL_H

#include "base/fields.h"
#include "base/json.h"

#define KB_NEWEST_METHOD 2
#define KB_DEFAULT_MARGIN 0.05
#define KB_MARGIN_MAX 1
#define KB_DEFAULT_LAUNCHES 5

/* What a spec may set, and what bundle.json stores. */
extern const kb_field kb_protocol_spec_fields[], kb_protocol_fields[];

/* Refuse a setting that the runner would ignore, which must not end up in a signed protocol. */
kb_status kb_protocol_check_settings(const json_t *protocol, const char *runner, kb_error *err);

/* Fill in what the runner and the kind of device decide. A protocol may be completed again for another. */
kb_status kb_protocol_complete(json_t *protocol, const char *runner, const char *device_kind, const json_t *workload,
                               kb_error *err);

/* Remove the keys that depend on the kind of device. */
void kb_protocol_forget_device(json_t *protocol);

/* Check that a stored protocol is complete, and that this version knows its method (KB_EVERSION). */
kb_status kb_protocol_check(const json_t *protocol, const char *runner, const char *device_kind, kb_error *err);

#endif
