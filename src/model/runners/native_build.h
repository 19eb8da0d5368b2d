/* The native runner's compiler commands. Bundles record them and a rebuild depends on them, so they never change. */
#ifndef KB_MODEL_RUNNERS_NATIVE_BUILD_H
#define KB_MODEL_RUNNERS_NATIVE_BUILD_H

#include "model/recipe.h"

void kb_native_list_build(kb_build_steps *out, const kb_recipe *recipe, kb_build_target target, kb_arena *arena);

#endif
