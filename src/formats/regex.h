/* Searching a program's output with a spec's PCRE2 patterns, which may be a stranger's. */
#ifndef KB_FORMATS_REGEX_H
#define KB_FORMATS_REGEX_H

#include "base/arena.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <time.h>

/* Starts as {0}. */
typedef struct {
	pcre2_code *code;
	pcre2_match_data *match;
	pcre2_match_context *context;
	clock_t deadline;
	size_t start, end; /* of the last match */
} kb_regex;

/* ^ and $ match at each line. `flags` are further ones of PCRE2's. KB_EINPUT says where the pattern is wrong. */
kb_status kb_regex_compile(kb_regex *out, const char *pattern, uint32_t flags, kb_error *err);

/*
 * Find the first match at or after `offset` in text that kb_regex_prepare has made. KB_ELIMIT if the searches with this
 * pattern have taken too long.
 */
kb_status kb_regex_find(bool *found, kb_regex *regex, const char *text, size_t len, size_t offset, kb_error *err);

/* The names of its groups, each once, in the pattern's order. */
kb_texts kb_regex_names(const kb_regex *regex, kb_arena *arena);

/* What a group took in the last match, and where that ends. NULL if it took no part. `end` may be NULL. */
const char *kb_regex_group(size_t *end, const kb_regex *regex, const char *name, kb_arena *arena);

void kb_regex_dispose(kb_regex *regex);

/* Copy output as a terminal shows it: without colours, with plain spaces and LF line ends, and with "?" for a byte that
 * is not text. */
kb_status kb_regex_prepare(kb_buf *out, const kb_buf *printed, kb_error *err);

#endif
