/*
 * Showing the code the tools that lie outside /usr. Their folders often hold more: ~/.local has keyrings and histories,
 * and a project has its keys and unpublished work. So only the parts that a tool needs are shown, at their own paths.
 */
#ifndef KB_SANDBOX_TOOLS_H
#define KB_SANDBOX_TOOLS_H

#include "sandbox/mounts.h"

#include <glob.h>

/* Cover the home and scratch folders, show the libraries of LD_LIBRARY_PATH, and put those on the code's. */
void kb_sandbox_show_libraries(kb_sandbox *sandbox);

/* Show a compiler with what it needs, and add its folders to the code's search paths. False if it may not be shown. */
bool kb_sandbox_show_compiler(kb_sandbox *sandbox, const char *program);

/* Show a folder of libraries too, and add it to the code's search path. */
void kb_sandbox_search_libraries(kb_sandbox *sandbox, const char *folder);

/* The paths that a pattern with braces matches below a folder. The caller frees them with globfree. */
void kb_glob_below(glob_t *out, const char *folder, const char *pattern);

/* Show the programs, headers and libraries of a Python's prefix, which is an absolute path. */
void kb_sandbox_show_python(kb_sandbox *sandbox, const char *prefix);

#endif
