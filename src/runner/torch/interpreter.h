/* Making the user's Python interpreter work inside the sandbox. */
#ifndef KB_RUNNER_TORCH_INTERPRETER_H
#define KB_RUNNER_TORCH_INTERPRETER_H

#include "runner/workspace.h"
#include "toolchain/python.h"

/* Show the code the interpreter, its packages and the model cache unless that is NULL, and set their variables. */
kb_status kb_python_admit(kb_workspace *space, const kb_python *python, const char *hub_cache, kb_error *err);

#endif
