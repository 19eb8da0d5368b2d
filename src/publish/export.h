/* Runs as a LaTeX tabular that needs no package. */
#ifndef KB_PUBLISH_EXPORT_H
#define KB_PUBLISH_EXPORT_H

#include "base/buf.h"

void kb_latex_table_begin(kb_buf *out);
/* A line names the device wherever it is not that of the run `before`, which may be NULL. */
void kb_latex_table_row(kb_buf *out, const kb_bundle *run, const kb_bundle *before);
void kb_latex_table_end(kb_buf *out);

#endif
