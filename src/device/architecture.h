/* Whether the architectures that a recipe names can run on a GPU. */
#ifndef KB_DEVICE_ARCHITECTURE_H
#define KB_DEVICE_ARCHITECTURE_H

#include "base/json.h"

/* KB_ETOOL if nvcc's flags or the build commands name some, and none suits `device`, an entry of "devices". */
kb_status kb_architecture_check(const json_t *recipe, const json_t *device, kb_error *err);

#endif
