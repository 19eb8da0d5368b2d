/* Finding the JSON among the other things that a program prints. */
#ifndef KB_FORMATS_JSON_H
#define KB_FORMATS_JSON_H

#include "base/buf.h"

#include <jansson.h>

/* A list of each object or list that starts a line of `text`, so that JSON Lines are read too. KB_EINPUT if it is
 * empty. */
kb_status kb_json_find_all(json_t **out, const kb_buf *text, kb_error *err);

#endif
