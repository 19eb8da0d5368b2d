/* results.csv. Verifying a collection writes it again, so for given runs it never changes. */
#ifndef KB_VERIFY_TABLE_H
#define KB_VERIFY_TABLE_H

#include "base/buf.h"

void kb_table_write_header(kb_buf *out);
void kb_table_write_row(kb_buf *out, const kb_bundle *run);

/*
 * The same for an export, where time_ns is the time that every view shows. Further columns have the overrides, the
 * rates with their expressions, and whether the run is too noisy. A new column goes at the end.
 */
void kb_table_export_header(kb_buf *out);
void kb_table_export_row(kb_buf *out, const kb_bundle *run);

#endif
