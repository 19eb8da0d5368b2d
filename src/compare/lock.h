/* In how far a machine has the packages of an author's lock. */
#ifndef KB_COMPARE_LOCK_H
#define KB_COMPARE_LOCK_H

#include "model/lock.h"

typedef struct {
	const char *name, *needed, *found; /* the last two are versions in words; `found` may be "none" */
} kb_lock_difference;
typedef KB_ARRAY(kb_lock_difference) kb_lock_differences;

/* One for each package of `wanted` that `found` lacks, or has with other bytes. */
kb_lock_differences kb_lock_compare(const kb_lock *wanted, const kb_lock *found, kb_arena *arena);

/* The part of `found` that `wanted` names. The whole list of what a reviewer has installed can tell who they are. */
kb_lock kb_lock_narrow(const kb_lock *found, const kb_lock *wanted, kb_arena *arena);

#endif
