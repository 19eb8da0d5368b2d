/* Showing an author which lines of the output a pattern came closest to matching, and where each stopped. */
#ifndef KB_FORMATS_CLOSEST_H
#define KB_FORMATS_CLOSEST_H

#include "base/buf.h"
#include "base/error.h"

/* Tell the listener of up to three lines of text that kb_regex_prepare has made. */
kb_status kb_closest_show(kb_listener listener, const char *pattern, const kb_buf *text, kb_error *err);

#endif
