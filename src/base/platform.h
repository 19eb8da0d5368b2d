/*
 * The few things that the verifier does faster on Linux, with threads. process/linux.c has them for the whole library,
 * and verify/alone.c in plain POSIX for the verifier that is built alone.
 */
#ifndef KB_BASE_PLATFORM_H
#define KB_BASE_PLATFORM_H

#include "kbundle.h"

#include <sys/types.h>

typedef kb_status (*kb_piece_fn)(size_t index, void *context, kb_error *err);

/* The cores that this process may use. */
size_t kb_core_count(void);

/* Call `work` for each index below `count`, on all cores. It stops at a failure, and returns the lowest index's. */
kb_status kb_parallel(size_t count, kb_piece_fn work, void *context, kb_error *err);

/* A hint to start writing this part of a file to the disk, so that a later sync finds little left. */
void kb_write_behind(int fd, off_t start, off_t len);

/* rename(2), but EEXIST if the new name is taken. */
int kb_rename_new(const char *from, const char *to);

#endif
