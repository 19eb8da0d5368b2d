/* The compilers that code in a sandbox finds. */
#ifndef KB_TOOLCHAIN_TOOLCHAIN_H
#define KB_TOOLCHAIN_TOOLCHAIN_H

#include "base/buf.h"
#include "base/json.h"
#include "sandbox/sandbox.h"

/*
 * bundle.json's "toolchain", with every tool that is here. This also isolates nvcc in the sandbox from now on, if
 * that works. Unless `programs` is NULL, those of them that are not on the code's PATH are added to `missing`.
 */
kb_status kb_toolchain_probe(json_t **out, kb_list *missing, kb_sandbox *sandbox, const kb_list *programs,
                             kb_error *err);

/* Remove the tools that a recipe cannot have used on this kind of device. */
void kb_toolchain_narrow(json_t *toolchain, const json_t *recipe, bool is_gpu);

/* A key of "toolchain" in words for people. */
const char *kb_toolchain_label(const char *key);

/* Parse lines of a word, a space and a value into `object`, passing over those with no value. */
kb_status kb_pairs_read(json_t *object, kb_buf *lines, kb_error *err);

#endif
