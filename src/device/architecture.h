/* Whether the architectures that a recipe names can run on a GPU. */
#ifndef KB_DEVICE_ARCHITECTURE_H
#define KB_DEVICE_ARCHITECTURE_H

#include "model/recipe.h"

/* KB_ETOOL if nvcc's flags or the build commands name some, and none suits the device. */
kb_status kb_architecture_check(const kb_recipe *recipe, const kb_device *device, kb_error *err);

#endif
