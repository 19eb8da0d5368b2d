/* A process's descendants, as /proc shows them. They come and go, so every answer is a snapshot. */
#ifndef KB_PROCESS_DESCENDANTS_H
#define KB_PROCESS_DESCENDANTS_H

#include "kbundle.h"

#include <sys/types.h>

bool kb_descendants_include(pid_t ancestor, pid_t process);

void kb_descendants_signal(pid_t ancestor, int signal);

/* What the descendants hold. */
typedef struct {
	uint64_t memory_bytes;  /* anonymous and shared memory that is resident, and open files of memfd_create */
	uint64_t unnamed_bytes; /* in other open files that were deleted or never had a name */
} kb_holdings;

/* Unless `exact` is set, which is slow, a shared page counts for each, and System V objects are left out. */
kb_holdings kb_descendants_measure(pid_t ancestor, bool exact);

#endif
