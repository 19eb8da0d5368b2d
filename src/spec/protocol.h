/* How a kernel is timed and judged. Faults are KB_EINPUT. */
#ifndef KB_SPEC_PROTOCOL_H
#define KB_SPEC_PROTOCOL_H

#include "base/fields.h"

#define KB_METHOD 1
#define KB_DEFAULT_MARGIN 0.05

/* What a spec may set, and what bundle.json stores. */
extern const kb_field kb_protocol_spec_fields[], kb_protocol_fields[];

/* Fill in what the runner and the kind of device decide. A protocol may be completed again for another. */
kb_status kb_protocol_complete(json_t *protocol, const char *runner, const char *device_kind, const json_t *workload,
                               kb_error *err);

/* Check that a stored protocol is complete, and that this version knows its method (KB_EVERSION). */
kb_status kb_protocol_check(const json_t *protocol, const char *runner, const char *device_kind, kb_error *err);

#endif
