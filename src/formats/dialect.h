/* The JSON that Python and Google Benchmark write, which is not always JSON. */
#ifndef KB_FORMATS_DIALECT_H
#define KB_FORMATS_DIALECT_H

#include "base/json.h"

/*
 * Copy text, making JSON of it and keeping its lines: NaN and the infinities become null, and an escaped NUL or lone
 * surrogate U+FFFD. Where Google Benchmark repeats a key, the first counts.
 */
kb_status kb_json_mend(kb_buf *out, const kb_buf *text, kb_error *err);

/* As kb_json_parse_saved, of the mended text. */
kb_status kb_json_parse_python(json_t **out, const kb_buf *text, kb_error *err);

#endif
