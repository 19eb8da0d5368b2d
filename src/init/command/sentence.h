/* Proposing a pattern for output that gives its figures in sentences, such as "ours: size 512 took 1.5 ms". */
#ifndef KB_INIT_COMMAND_SENTENCE_H
#define KB_INIT_COMMAND_SENTENCE_H

#include "base/arena.h"

/* Whether a line has a number with a unit of time or of a rate. */
bool kb_sentence_has_figure(const char *sample);

/* Whether the figure that would be proposed seems to be the time of many calls. */
bool kb_sentence_is_total(const char *sample, kb_arena *arena);

/* The lines with a figure of the unit's kind that the pattern does not match. */
kb_texts kb_sentence_unread(const char *sample, const char *pattern, const char *unit, kb_arena *arena);

/* The keys "format", "pattern" and "unit", or NULL if no line has a figure. */
json_t *kb_sentence_propose(const char *sample, kb_arena *arena);

#endif
