/* Searching sources and samples with init's own patterns. The text must be UTF-8, as kb_regex_prepare makes it. */
#ifndef KB_INIT_SEARCH_H
#define KB_INIT_SEARCH_H

#include "base/arena.h"

/* Of each match, what the group (?<it>...) took, or all of it if there is no such group. */
kb_texts kb_search_all(const char *text, const char *pattern, kb_arena *arena);

const char *kb_search_first(const char *text, const char *pattern, kb_arena *arena); /* NULL if there is none */
bool kb_search_has(const char *text, const char *pattern);

/* A pattern that matches exactly this text. */
const char *kb_search_quote(const char *text, kb_arena *arena);

#endif
