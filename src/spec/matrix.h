/* A spec's matrix of axes and implementations. Faults are KB_EINPUT. */
#ifndef KB_SPEC_MATRIX_H
#define KB_SPEC_MATRIX_H

#include "base/json.h"

/*
 * A list with one written spec for each case, which has yet to be checked. Cases of one implementation are
 * adjacent, so that they can share a build.
 */
kb_status kb_matrix_expand(json_t **out, const json_t *written, kb_error *err);

/* A name for a bundle, from `text`, that is not in the set `taken`, to which it is added. NULL without memory. */
json_t *kb_name_unique(json_t *taken, const char *text);

#endif
