#include "base/format.h"

#include <locale.h>
#include <stdio.h>

/* For the whole "C" locale the C library hands out a static object, which need not be freed. */
static locale_t use_plain_locale(void)
{
	return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

int kb_vformat(char *out, size_t size, const char *format, va_list args)
{
	locale_t own = use_plain_locale();
	int len = vsnprintf(out, size, format, args);

	uselocale(own);
	return len;
}

int kb_vformat_new(char **out, const char *format, va_list args)
{
	locale_t own = use_plain_locale();
	int len = vasprintf(out, format, args);

	uselocale(own);
	return len;
}

int kb_format(char *out, size_t size, const char *format, ...)
{
	va_list args;
	int len;

	va_start(args, format);
	len = kb_vformat(out, size, format, args);
	va_end(args);
	return len;
}
