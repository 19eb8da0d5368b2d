/* Reading the binary encoding of SSH keys and signatures (RFC 4251, section 5). */
#ifndef KB_ENDORSE_WIRE_H
#define KB_ENDORSE_WIRE_H

#include "base/buf.h"

/* Bytes that are still to be read. Reading past their end is remembered, so a caller checks once. */
typedef struct {
	const uint8_t *data;
	size_t len;
	bool failed;
} kb_wire;

static inline kb_wire kb_wire_of(const kb_buf *buf)
{
	return (kb_wire){(const uint8_t *)kb_buf_text(buf), buf->len, buf->failed};
}

/* These take one item off the front. After a failure they give nothing, or 0. */
kb_wire kb_wire_bytes(kb_wire *from, size_t len);
uint32_t kb_wire_number(kb_wire *from);
kb_wire kb_wire_string(kb_wire *from);

bool kb_wire_is(kb_wire wire, const char *text);
bool kb_wire_equal(kb_wire a, kb_wire b);

/* Whether all of it was read, and no more. */
static inline bool kb_wire_is_done(kb_wire wire)
{
	return !wire.failed && wire.len == 0;
}

void kb_wire_put_string(kb_buf *out, kb_wire string);

/* Append the bytes that `len` characters of base64 stand for. White space is passed over. */
bool kb_wire_decode(kb_buf *out, const char *base64, size_t len);

#endif
