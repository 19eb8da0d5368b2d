/* A run's machine code, which bundle.json lists by path and digest so that a rebuild can be held against it. */
#ifndef KB_COMPARE_CODE_H
#define KB_COMPARE_CODE_H

#include "archive/fileset.h"
#include "model/result.h"

/* KB_ECLAIM if the bundle holds machine code other than what it lists. It may hold less. */
kb_status kb_code_check(const kb_result *result, const kb_fileset *files, kb_error *err);

/* Whether a build tool keeps this file for itself. It holds dates and random names, and nothing that is timed. */
bool kb_code_is_bookkeeping(const char *path);
size_t kb_code_count(const kb_listed_files *code); /* without those, which an earlier kbundle stored */

/* Say which files differ between two builds. Nothing is added if they are identical. */
void kb_code_compare(kb_buf *out, const kb_listed_files *before, const kb_listed_files *after);

size_t kb_cubins_count(const kb_listed_files *triton);

/* Say in how far Triton compiled the same cubins in two runs. Nothing is added unless both list some. */
void kb_cubins_compare(kb_buf *out, const kb_listed_files *before, const kb_listed_files *after);

#endif
