/* What the LaTeX export shares with the appendix. export.c also has the table of all exports. */
#ifndef KB_PUBLISH_EXPORT_H
#define KB_PUBLISH_EXPORT_H

#include "base/buf.h"

/* A run's time, or its status if it did not pass; then `between`; then its 90% interval, if it has one. */
void kb_latex_put_result(kb_buf *out, const kb_bundle *run, const char *between);

#endif
