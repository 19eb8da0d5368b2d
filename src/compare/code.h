/* A run's machine code, which bundle.json lists by path and digest so that a rebuild can be held against it. */
#ifndef KB_COMPARE_CODE_H
#define KB_COMPARE_CODE_H

#include "archive/fileset.h"
#include "model/pin.h"

/* KB_ECLAIM if the bundle holds machine code other than that. It may hold less. */
kb_status kb_code_check(const kb_listed_files *code, const kb_fileset *files, kb_error *err);

/* Say which files differ between two builds. Nothing is added if they are identical. */
void kb_code_compare(kb_buf *out, const kb_listed_files *before, const kb_listed_files *after);

#endif
