/* What the samples show besides their statistics. None of it changes a verdict. doc/checks.md defines each. */
#ifndef KB_STATS_PATTERNS_H
#define KB_STATS_PATTERNS_H

#include "model/protocol.h"
#include "model/samples.h"

/* Add a line each for drift within launches, launches in two groups, and a kernel too short for the timer. */
kb_status kb_patterns_find(kb_list *out, const kb_samples *samples, const kb_protocol *protocol, kb_error *err);

#endif
