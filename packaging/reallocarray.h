/* reallocarray, which glibc 2.17 and Emscripten lack. The makefiles here include this before every file. */
#ifndef KB_REALLOCARRAY_H
#define KB_REALLOCARRAY_H

#include <errno.h>
#include <stdlib.h>

#define reallocarray kb_reallocarray

static inline void *kb_reallocarray(void *old, size_t count, size_t size)
{
	size_t bytes;

	if (!__builtin_mul_overflow(count, size, &bytes))
		return realloc(old, bytes);
	errno = ENOMEM;
	return NULL;
}

#endif
