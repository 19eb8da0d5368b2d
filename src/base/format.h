/* printf with a decimal point, whatever locale the calling program has set. Bundles, pages and SVG all need that. */
#ifndef KB_BASE_FORMAT_H
#define KB_BASE_FORMAT_H

#include <stdarg.h>
#include <stddef.h>

#define KB_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* As snprintf, vsnprintf and vasprintf. */
int kb_format(char *out, size_t size, const char *format, ...) KB_PRINTF(3);
int kb_vformat(char *out, size_t size, const char *format, va_list args) __attribute__((format(printf, 3, 0)));
int kb_vformat_new(char **out, const char *format, va_list args) __attribute__((format(printf, 2, 0)));

#endif
