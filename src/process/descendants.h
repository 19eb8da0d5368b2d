/* A process's descendants, as /proc shows them. They come and go, so every answer is a snapshot. */
#ifndef KB_PROCESS_DESCENDANTS_H
#define KB_PROCESS_DESCENDANTS_H

#include "kbundle.h"

#include <sys/types.h>

bool kb_descendants_include(pid_t ancestor, pid_t process);

void kb_descendants_signal(pid_t ancestor, int signal);

/* What the descendants hold. */
typedef struct {
	uint64_t memory_bytes;  /* anonymous and shared memory that is resident */
	uint64_t unnamed_bytes; /* in open files that were deleted or never had a name */
} kb_holdings;

/* Unless `exact` is set, which is slow, a page that several of them share counts for each. */
kb_holdings kb_descendants_measure(pid_t ancestor, bool exact);

#endif
