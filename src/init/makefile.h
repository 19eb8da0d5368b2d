/* Guessing the program that a build file makes, without running it. */
#ifndef KB_INIT_MAKEFILE_H
#define KB_INIT_MAKEFILE_H

#include "base/buf.h"

/* Both add nothing if they cannot tell. */
void kb_makefile_program(kb_buf *out, const char *makefile);
void kb_cmake_program(kb_buf *out, const char *lists);

#endif
