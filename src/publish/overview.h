#ifndef KB_PUBLISH_OVERVIEW_H
#define KB_PUBLISH_OVERVIEW_H

#include "kbundle.h"

/* kb_bundle_describe for a collection. */
kb_status kb_overview_describe(const kb_bundle *collection, kb_row_fn row, void *context, kb_error *err);

#endif
