/* The JSON that Python and Google Benchmark write, which is not always JSON. */
#ifndef KB_FORMATS_DIALECT_H
#define KB_FORMATS_DIALECT_H

#include "base/json.h"

/* As kb_json_parse_saved, but NaN and the infinities are null, and an escaped NUL or lone surrogate is U+FFFD. */
kb_status kb_json_parse_python(json_t **out, const kb_buf *text, kb_error *err);

#endif
