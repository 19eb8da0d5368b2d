/* Choosing the compilers that the code gets, however they were installed, and making each work in the sandbox. */
#ifndef KB_SANDBOX_COMPILERS_H
#define KB_SANDBOX_COMPILERS_H

#include "sandbox/mounts.h"

/* This sets the code's PATH, on which `nvcc`, `cc` and `c++` are then the chosen ones. */
void kb_compilers_add(kb_sandbox *sandbox);

#endif
