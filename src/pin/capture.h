/* Copying a spec's sources out of a git checkout, with their proof. */
#ifndef KB_PIN_CAPTURE_H
#define KB_PIN_CAPTURE_H

#include "base/json.h"
#include "pin/repository.h"

/*
 * Write the files that `patterns` select, and the git objects that prove them, at their bundle paths below
 * `bag`. Patterns are relative to `repository->folder`. Appends a pin called `name` to the plan's "pins", and
 * the executable files to its "executable". Honours `allow_dirty`, `anonymous` and `by_reference`.
 */
kb_status kb_capture(json_t *plan, const char *name, const char *bag, const kb_repository *repository,
                     const kb_list *patterns, const kb_options *options, kb_error *err);

#endif
