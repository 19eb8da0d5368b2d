/* Sources that a bundle names by path and digest but leaves out. Only a clone of their repository can prove them. */
#ifndef KB_PROOF_CLONES_H
#define KB_PROOF_CLONES_H

#include "model/pin.h"

/*
 * Find each referenced file of checked pins in `clones`, a NULL-terminated list, and prove it against its commit.
 * Unless `folder` is NULL the files are written below it, at their paths within data/. A commit that no clone has is
 * KB_EINPUT, and a false reference KB_ECLAIM. This needs libgit2, so it is in checkout/reference.c.
 */
kb_status kb_references_supply(const kb_pins *pins, const kb_texts *executable, const char *const *clones,
                               const char *folder, kb_error *err);

#endif
