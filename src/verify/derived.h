/* The files of a bundle that follow from its description. A fault is KB_ECLAIM. */
#ifndef KB_VERIFY_DERIVED_H
#define KB_VERIFY_DERIVED_H

#include "model/result.h"

/* That the file at `path` holds exactly this text. `grounds` is what it follows from. */
kb_status kb_derived_check_text(const kb_fileset *files, const char *path, const kb_buf *text, const char *grounds,
                                kb_error *err);

/* A run's README.txt and commands.txt, and that the machine code and artifacts that it lists are there. */
kb_status kb_derived_check_run(kb_result *result, const kb_fileset *files, kb_error *err);

/* Whether a run's bundle lists its machine code by digest alone. */
bool kb_result_omits_code(const kb_result *result);

#endif
