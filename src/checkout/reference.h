/* Sources that a bundle names by path and digest but leaves out, and taking them from a clone. */
#ifndef KB_CHECKOUT_REFERENCE_H
#define KB_CHECKOUT_REFERENCE_H

#include "base/json.h"

/* Add a file to a pin's "references". */
kb_status kb_reference_add(json_t *pin, const char *path, const char *sha256, kb_error *err);

/*
 * Find each referenced file of checked pins in `clones`, a NULL-terminated list, and prove it against its
 * commit. Unless `folder` is NULL the files are written below it, at their paths within data/. A commit that no
 * clone has is KB_EINPUT, and a false reference KB_ECLAIM.
 */
kb_status kb_references_supply(const json_t *pins, const json_t *executable, const char *const *clones,
                               const char *folder, kb_error *err);

#endif
