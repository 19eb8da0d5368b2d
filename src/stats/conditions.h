/* The state of a GPU during each launch: bundle.json's "conditions", a list that may be NULL. */
#ifndef KB_STATS_CONDITIONS_H
#define KB_STATS_CONDITIONS_H

#include "base/buf.h"
#include "base/fields.h"
#include "base/json.h"

extern const kb_field kb_condition_fields[];

/* Name what keeps these launches from a verdict: a thermal or hardware slowdown, or a shared GPU. Else add nothing.
 * This is part of rule 1, and never changes. */
void kb_conditions_explain(kb_buf *out, const json_t *conditions);

/* The throttle reasons of one launch that matter, in words. */
void kb_conditions_name_reasons(kb_buf *out, const json_t *launch);

/* Whether both of those were looked for in every launch. */
bool kb_conditions_are_known(const json_t *conditions);

/* The ranges over all launches, on one line. */
void kb_conditions_describe(kb_buf *out, const json_t *conditions);

#endif
