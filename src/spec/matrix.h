/*
 * A spec's matrix times several implementations at several sizes. It is a template over the spec as it is written, so
 * it is expanded before the spec is read. Faults are KB_EINPUT.
 */
#ifndef KB_SPEC_MATRIX_H
#define KB_SPEC_MATRIX_H

#include "archive/name.h"
#include "base/index.h"
#include "base/json.h"
#include "model/plan.h"

/*
 * A list with one written spec for each case, which has yet to be checked. Cases of one implementation are
 * adjacent, so that they can share a build.
 */
kb_status kb_matrix_expand(json_t **out, const json_t *written, kb_error *err);

/* The same for only the cases that have this plan's implementation and values. Their names may lack a number. */
kb_status kb_matrix_find(json_t **out, const json_t *written, const kb_plan *plan, kb_error *err);

/* A name for a bundle, from `text`, that is not among those `taken`, to which it is added. */
kb_status kb_name_unique(char out[KB_BUNDLE_NAME_MAX], kb_index *taken, const char *text, kb_error *err);

#endif
