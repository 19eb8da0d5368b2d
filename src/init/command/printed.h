/* What a program's source says that it prints. */
#ifndef KB_INIT_COMMAND_PRINTED_H
#define KB_INIT_COMMAND_PRINTED_H

#include "base/arena.h"

/* Made-up output from its printf, cout and print statements: all of them twice, with other values the second time. */
const char *kb_printed_sample(const char *source, kb_arena *arena);

#endif
