/* Finding the bundles in a folder. */
#ifndef KB_VERIFY_FIND_H
#define KB_VERIFY_FIND_H

#include "base/buf.h"

/* Add the paths of those in `folder`, and if it `descends` of those below. */
kb_status kb_bundle_list(kb_list *found, const char *folder, bool descends, kb_error *err);

#endif
