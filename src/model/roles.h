/* What a native kernel declares of its inputs: those that it overwrites, and those that it prepares in kb_setup. */
#ifndef KB_MODEL_ROLES_H
#define KB_MODEL_ROLES_H

#include "base/fields.h"
#include "base/json.h"

#define KB_ROLE_FIELDS \
	{.key = "inPlace", .type = KB_FIELD_OBJECT}, \
	{ \
		.key = "fixed", .type = KB_FIELD_TEXTS \
	}

/* `native` is the recipe's, and may be NULL. Faults are KB_EINPUT. */
kb_status kb_roles_check(const json_t *native, const json_t *workload, kb_error *err);

bool kb_input_is_overwritten(const json_t *native, const char *name);
bool kb_input_is_fixed(const json_t *native, const char *name);

/* The number of the input in whose memory this output lies, or -1. */
int kb_output_host(const json_t *native, const json_t *workload, const char *name);

#endif
