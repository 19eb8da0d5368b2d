/* Copying a spec's sources out of a git checkout, with their proof. */
#ifndef KB_PIN_CAPTURE_H
#define KB_PIN_CAPTURE_H

#include "base/json.h"
#include "pin/repository.h"

/*
 * Write the files that `patterns` select, and the git objects that prove them, at their bundle paths below
 * `bag`. Patterns are relative to `repository->folder`. Appends the pin to `pins` and the executable files
 * to `executable`. Honours `allow_dirty` and `anonymous`.
 */
kb_status kb_capture(json_t *pins, json_t *executable, const char *bag, const kb_repository *repository,
                     const kb_list *patterns, const kb_options *options, kb_error *err);

#endif
