/* Finding the lines with which a program reports its own check, in text that kb_regex_prepare has made. */
#ifndef KB_FORMATS_CHECK_LINES_H
#define KB_FORMATS_CHECK_LINES_H

#include "base/error.h"

/* `*line` is the start of the first line that matches, or NULL. `pattern` may be NULL. */
kb_status kb_check_line_find(const char **line, const char *pattern, const char *text, kb_error *err);

/* The same for a line that matches `passed` and denies it, as "5/8 tests passed" and "Results match: False" do. */
kb_status kb_check_line_find_denial(const char **line, const char *passed, const char *text, kb_error *err);

#endif
