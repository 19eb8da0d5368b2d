/* Writing JSON. jansson's own writer is not used, because its numbers are not the shortest. */
#ifndef KB_BASE_CANONICAL_H
#define KB_BASE_CANONICAL_H

#include "base/arena.h"

typedef enum {
	KB_JSON_CANONICAL, /* RFC 8785 */
	KB_JSON_SORTED,    /* the same with indentation and a last newline */
	KB_JSON_AS_BUILT   /* indented, with keys in the order that they were added */
} kb_json_style;

void kb_json_write(kb_buf *out, const json_t *value, kb_json_style style);
void kb_json_write_number(kb_buf *out, double value);

/* A string as it is, and any other value in its RFC 8785 form. The second gives NULL for NULL. */
void kb_json_put_text(kb_buf *out, const json_t *value);
const char *kb_json_as_text(kb_arena *arena, const json_t *value);

/* "sha256:" and the digest of the RFC 8785 form. `value` is stolen, and NULL means out of memory. */
kb_status kb_json_digest(char out[KB_ID_SIZE], json_t *value, kb_error *err);

#endif
