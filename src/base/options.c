#include "base/options.h"

#include <string.h>

/* The first release never read `size`, so a program that was written for it may have left that at 0. */
#define FIRST_SIZE (offsetof(kb_options, compression) + sizeof(const char *))

kb_options kb_options_complete(const kb_options *given)
{
	size_t size = given->size != 0 ? given->size : FIRST_SIZE;
	kb_options whole = {0};

	memcpy(&whole, given, size < sizeof whole ? size : sizeof whole);
	whole.size = sizeof whole;
	return whole;
}
