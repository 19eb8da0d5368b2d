/* The machine code that bundle.json lists by path and digest. */
#ifndef KB_COMPARE_CODE_H
#define KB_COMPARE_CODE_H

#include "archive/fileset.h"
#include "base/buf.h"
#include "base/json.h"

/* KB_ECLAIM if the bundle holds machine code other than that. It may hold less. */
kb_status kb_code_check(const json_t *meta, const kb_fileset *files, kb_error *err);

/* Say which files differ between two builds. Nothing is added if they are identical. */
void kb_code_compare(kb_buf *out, const json_t *old_meta, const json_t *new_meta);

#endif
