/* Taking in a caller's kb_options, which may have been compiled when the structure was shorter. */
#ifndef KB_BASE_OPTIONS_H
#define KB_BASE_OPTIONS_H

#include "kbundle.h"

/* A whole copy, with 0 in the members that the caller's lacks. Every public function starts with this. */
kb_options kb_options_complete(const kb_options *given);

#endif
