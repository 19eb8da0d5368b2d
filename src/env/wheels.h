/* Installing an environment's Python packages with uv, which takes only wheels and gets its Python in a sandbox. */
#ifndef KB_ENV_WHEELS_H
#define KB_ENV_WHEELS_H

#include "env/installer.h"

/* Where a version cannot be had, the nearest is taken. The caller checks what arrived. */
kb_status kb_wheels_install(kb_installer *self, kb_error *err);

#endif
