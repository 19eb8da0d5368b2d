/*
 * System V shared memory, message queues and semaphores. They belong to an IPC namespace and not to a process, so
 * they take memory that no process's resident size shows.
 */
#ifndef KB_PROCESS_IPC_H
#define KB_PROCESS_IPC_H

#include "base/buf.h"

#include <sys/types.h>

/*
 * The bytes that are held in the namespace of `process`, unless that is among `seen`, to which it is added. In
 * kbundle's own namespace, only the segments that `process` made count. 0 if Linux does not tell.
 */
uint64_t kb_ipc_bytes(pid_t process, kb_list *seen);

#endif
