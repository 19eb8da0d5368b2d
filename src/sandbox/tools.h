/*
 * Showing the code the tools that lie outside /usr. Their folders often hold more: ~/.local has keyrings and histories,
 * and a project has its keys and unpublished work. So only the parts that a tool needs are shown, at their own paths.
 */
#ifndef KB_SANDBOX_TOOLS_H
#define KB_SANDBOX_TOOLS_H

#include "sandbox/mounts.h"

/* Show the compilers and the libraries of LD_LIBRARY_PATH, and put them on the code's search paths. */
void kb_sandbox_show_tools(kb_sandbox *sandbox);

/* Show the programs, headers and libraries of a Python's prefix, which is an absolute path. */
void kb_sandbox_show_python(kb_sandbox *sandbox, const char *prefix);

#endif
