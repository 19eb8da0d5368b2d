/* Guessing the program that a Makefile makes, without running it. */
#ifndef KB_INIT_COMMAND_MAKEFILE_H
#define KB_INIT_COMMAND_MAKEFILE_H

#include "base/arena.h"

/* Each gives NULL if it cannot tell. `source` is the name of the file with the program's main(), without a folder. */

const char *kb_makefile_default(const char *makefile, kb_arena *arena);
const char *kb_makefile_target(const char *makefile, const char *source, kb_arena *arena);
/* The file that the rule for that source gives the compiler with -o. `target` may be NULL. */
const char *kb_makefile_output(const char *makefile, const char *source, const char *target, kb_arena *arena);

#endif
