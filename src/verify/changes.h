/* How the sources of two bundles, and the way that they are built, differ. */
#ifndef KB_VERIFY_CHANGES_H
#define KB_VERIFY_CHANGES_H

#include "kbundle.h"

/* Add to `out->differences`. None of these blocks a verdict. */
kb_status kb_changes_list(kb_comparison *out, const kb_bundle *old_bundle, const kb_bundle *new_bundle, kb_error *err);

#endif
