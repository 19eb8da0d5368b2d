/* The compilers that code in a sandbox finds, as pairs of a tool and its version. */
#ifndef KB_TOOLCHAIN_TOOLCHAIN_H
#define KB_TOOLCHAIN_TOOLCHAIN_H

#include "model/result.h"
#include "sandbox/mounts.h"

/*
 * The key that says how the sandbox laid out the tools. With "2" a conda environment was at a fixed path, CC and CXX
 * counted, and __nvcc_device_query gave the bundle's architecture without asking a GPU.
 */
#define KB_LAYOUT "layout"

/* Whether a run's build is to be repeated in the layout from before that key. `stored` may be NULL. */
bool kb_toolchain_has_first_layout(const kb_result *stored);

/*
 * Add every tool that is here. This also isolates nvcc in the sandbox from now on, if that works. Those `programs` that
 * are not on the code's PATH are added to `missing`.
 */
kb_status kb_toolchain_probe(kb_pairs *out, kb_list *missing, kb_sandbox *sandbox, const kb_list *programs,
                             kb_arena *arena, kb_error *err);

/* Remove the tools that a recipe cannot have used on this kind of device. */
void kb_toolchain_narrow(kb_pairs *toolchain, const kb_recipe *recipe, bool is_gpu);

/* A tool's name in words for people. */
const char *kb_toolchain_label(const char *key);

/* The programs that a recipe starts by name, each once. */
void kb_recipe_programs(kb_list *out, const kb_recipe *recipe, bool builds_only);

/* Parse lines of a word, a space and a value, passing over those with no value. */
void kb_pairs_read(kb_pairs *out, kb_buf *lines, kb_arena *arena);

#endif
