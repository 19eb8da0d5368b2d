/* Reading JSON, and reaching into it. Repeated keys are always an error. */
#ifndef KB_BASE_JSON_H
#define KB_BASE_JSON_H

#include "base/buf.h"

#include <jansson.h>

#define KB_JSON_INTEGER_MAX 9007199254740991.0

/* Parse JSON that a program wrote. Every number becomes a double, as RFC 8785 has it. */
kb_status kb_json_parse(json_t **out, const char *text, size_t len, kb_error *err);

/*
 * Parse the value at `*offset` in NUL-terminated text of `len` bytes that a person saved, and move `*offset`
 * past it or to the fault. Errors give the line. With `exact`, integers keep every digit, and those beyond
 * 64 signed bits arrive as strings.
 */
kb_status kb_json_parse_next(json_t **out, size_t *offset, const char *text, size_t len, bool exact, kb_error *err);

/* Parse such text, exactly, where it holds one value and nothing else. Errors call the value `noun`. */
kb_status kb_json_parse_saved(json_t **out, const kb_buf *text, const char *noun, kb_error *err);

/* Follow a path such as "spec.timing.samples". These accept NULL and return borrowed values. */
json_t *kb_json_at(const json_t *root, const char *path);
const char *kb_json_text(const json_t *root, const char *path);                       /* "" if absent */
const char *kb_json_text_or(const json_t *root, const char *path, const char *other); /* `other`'s if that is "" */
double kb_json_number(const json_t *root, const char *path);                          /* NaN if absent */
bool kb_json_is(const json_t *root, const char *path, const char *text);
const char *kb_json_item(const json_t *array, size_t index); /* "" unless a string */

bool kb_json_is_whole(const json_t *value, double low, double high);
/* Like json_equal, but 1 equals 1.0, and NULL equals NULL. */
bool kb_json_equal(const json_t *a, const json_t *b);

/* A string of at most `characters`, escaped like kb_escape. NULL for empty text, which "o*" then omits. */
json_t *kb_json_clipped(const char *text, size_t characters);
/* A number, or NULL if it is not finite. */
json_t *kb_json_finite(double value);

/* Store `value`, which is stolen. NULL means that it could not be allocated. */
kb_status kb_json_set(json_t *object, const char *key, json_t *value, kb_error *err);
kb_status kb_json_append(json_t *array, json_t *value, kb_error *err);

/* `value`, or NULL if building it has `failed`, in which case it is released. */
json_t *kb_json_unless(bool failed, json_t *value);

#endif
