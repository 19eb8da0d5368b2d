/* The GPU architectures that built code is for, and whether it can run on a device. */
#ifndef KB_DEVICE_ARCHITECTURE_H
#define KB_DEVICE_ARCHITECTURE_H

#include "model/result.h"

/* Add those of the CUDA code in an ELF file that `out` lacks: sm_90 for a cubin, and compute_90 for PTX. */
void kb_architectures_read(kb_texts *out, const kb_buf *file, kb_arena *arena);

/* KB_ETOOL if there are some, and none suits the device. The message suggests --rebuild-for-gpu if `is_rerun`. */
kb_status kb_architectures_check(const kb_texts *architectures, const kb_device *device, bool is_rerun, kb_error *err);

/*
 * The same before anything is built, where that is certain: the bundle's code does not suit the device, and its recipe
 * spells out one of that code's architectures, so that it would not be built for this device instead.
 */
kb_status kb_architectures_check_stored(const kb_result *stored, const kb_device *device, kb_error *err);

#endif
