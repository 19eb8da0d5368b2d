#include "endorse/wire.h"

#include "archive/key.h"

#include <stdlib.h>
#include <string.h>

kb_wire kb_wire_bytes(kb_wire *from, size_t len)
{
	kb_wire taken = {from->data, len, false};

	if (from->failed || len > from->len)
		return *from = (kb_wire){from->data, 0, true};
	from->data += len;
	from->len -= len;
	return taken;
}

uint32_t kb_wire_number(kb_wire *from)
{
	kb_wire bytes = kb_wire_bytes(from, sizeof(uint32_t));
	uint32_t number = 0;

	for (size_t i = 0; i < bytes.len; i++)
		number = number << 8 | bytes.data[i];
	return number;
}

kb_wire kb_wire_string(kb_wire *from)
{
	return kb_wire_bytes(from, kb_wire_number(from));
}

bool kb_wire_equal(kb_wire a, kb_wire b)
{
	return !a.failed && !b.failed && a.len == b.len && memcmp(a.data, b.data, a.len) == 0;
}

bool kb_wire_is(kb_wire wire, const char *text)
{
	return kb_wire_equal(wire, (kb_wire){(const uint8_t *)text, strlen(text), false});
}

void kb_wire_put_string(kb_buf *out, kb_wire string)
{
	for (int shift = 24; shift >= 0; shift -= 8)
		kb_buf_add(out, &(uint8_t){(uint8_t)(string.len >> shift)}, 1);
	kb_buf_add(out, string.data, string.len);
}

bool kb_wire_decode(kb_buf *out, const char *base64, size_t len)
{
	uint8_t *bytes = malloc(len + 1);
	size_t count;
	bool is_valid = bytes != NULL && kb_base64_decode(bytes, &count, len, base64, len, " \t\n");

	if (is_valid)
		kb_buf_add(out, bytes, count);
	out->failed |= bytes == NULL;
	free(bytes);
	return is_valid;
}
