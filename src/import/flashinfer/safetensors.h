/* The header of a safetensors file: its length in 8 bytes, and JSON that says where each tensor's bytes lie after it.
 */
#ifndef KB_IMPORT_FLASHINFER_SAFETENSORS_H
#define KB_IMPORT_FLASHINFER_SAFETENSORS_H

#include "base/json.h"

/* Whether FlashInfer-Bench's name of a type, which is PyTorch's too, is one whose elements are whole bytes. */
bool kb_safetensors_has_type(const char *dtype);

/*
 * Where in the file the tensor `key` starts, which must have this type and list of sizes. Faults are KB_EINPUT, and do
 * not name the path.
 */
kb_status kb_safetensors_locate(uint64_t *offset, const char *path, const char *key, const char *dtype,
                                const json_t *shape, kb_error *err);

#endif
