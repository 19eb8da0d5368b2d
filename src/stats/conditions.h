/* What the state of a GPU during the launches, such as throttling or another process, means for a timing. */
#ifndef KB_STATS_CONDITIONS_H
#define KB_STATS_CONDITIONS_H

#include "model/device.h"

/*
 * Name what keeps these launches from a verdict: a thermal or hardware slowdown, or a shared GPU. Otherwise add
 * nothing. This is part of rule 1, and never changes.
 */
void kb_conditions_explain(kb_buf *out, const kb_conditions *conditions);

/* Whether both of those were looked for in every launch. */
bool kb_conditions_are_known(const kb_conditions *conditions);

/* The throttle reasons of one launch that matter, in words. */
void kb_conditions_name_reasons(kb_buf *out, const kb_launch_conditions *launch);

/* The ranges over all launches, on one line. */
void kb_conditions_describe(kb_buf *out, const kb_conditions *conditions);

#endif
