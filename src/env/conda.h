/*
 * Installing the conda packages of an environment. They are planned first and then installed in one step, with no link
 * scripts: when micromamba adds to an environment, it starts that environment's Python outside any sandbox.
 */
#ifndef KB_ENV_CONDA_H
#define KB_ENV_CONDA_H

#include "env/installer.h"

/* Find micromamba, ask it where the user's channels lie, and plan the lock's packages. KB_ETOOL if there is none. */
kb_status kb_conda_open(kb_installer *self, kb_error *err);

/* Plan the nearest version of a tool too. */
kb_status kb_conda_plan_stand_in(kb_installer *self, const kb_wanted_tool *tool, kb_error *err);

/* Where a file has gone or has other bytes, another build of that version is taken. The caller checks what arrived. */
kb_status kb_conda_install(kb_installer *self, kb_error *err);

/* Make an environment of its own for one of kbundle's tools. */
kb_status kb_conda_install_tool(kb_installer *self, const char *prefix, const char *package, kb_error *err);

#endif
