#include "process/ipc.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* Of linux/nsfs.h, which the headers of an old system lack. */
#define NS_GET_USERNS _IO(0xb7, 0x1)

/* What Linux keeps for each message and each semaphore. */
enum { ENTRY_BYTES = 64 };
/* The columns of /proc/sysvipc/shm. */
enum { CREATOR = 4, RESIDENT = 14, SWAPPED = 15, COLUMNS };

static uint64_t bytes_in_own_namespace(void)
{
	struct shm_info segments = {0};
	struct msginfo queues = {0};
	struct seminfo semaphores = {0};

	shmctl(0, SHM_INFO, (void *)&segments);
	msgctl(0, MSG_INFO, (void *)&queues);
	semctl(0, 0, SEM_INFO, &semaphores);
	return (segments.shm_rss + segments.shm_swp) * (uint64_t)getpagesize() + (uint64_t)queues.msgtql +
	       ENTRY_BYTES * ((uint64_t)queues.msgmap + (uint64_t)semaphores.semaem);
}

/* Linux answers only from inside, and there is no way back out of a user namespace, so a child goes in. */
static uint64_t bytes_in_namespace(int namespace)
{
	uint64_t bytes = 0;
	int ends[2];
	pid_t child;

	if (pipe2(ends, O_CLOEXEC) != 0)
		return 0;
	if ((child = fork()) == 0) {
		setns(ioctl(namespace, NS_GET_USERNS), CLONE_NEWUSER);
		bytes = setns(namespace, CLONE_NEWIPC) == 0 ? bytes_in_own_namespace() : 0;
		_exit(write(ends[1], &bytes, sizeof bytes) != sizeof bytes);
	}
	close(ends[1]);
	while (child > 0 && waitpid(child, NULL, 0) < 0 && errno == EINTR)
		continue;
	if (read(ends[0], &bytes, sizeof bytes) != sizeof bytes)
		bytes = 0;
	close(ends[0]);
	return bytes;
}

static uint64_t bytes_made_by(pid_t process)
{
	uint64_t bytes = 0;
	kb_buf table = {0};
	kb_error ignored;

	kb_file_read(&table, "/proc/sysvipc/shm", 16 * KB_MIB, &ignored);
	for (char *rest = table.data, *line; (line = strsep(&rest, "\n")) != NULL;) {
		uint64_t columns[COLUMNS];

		for (size_t i = 0; i < COLUMNS; i++)
			columns[i] = strtoull(line, &line, 10);
		if (columns[CREATOR] == (uint64_t)process)
			bytes += columns[RESIDENT] + columns[SWAPPED];
	}
	kb_buf_dispose(&table);
	return bytes;
}

uint64_t kb_ipc_bytes(pid_t process, kb_list *seen)
{
	char path[64], identity[32];
	struct stat theirs, ours;
	uint64_t bytes = 0;
	int namespace;

	snprintf(path, sizeof path, "/proc/%d/ns/ipc", (int)process);
	if ((namespace = open(path, O_RDONLY | O_CLOEXEC)) < 0)
		return 0;
	if (fstat(namespace, &theirs) == 0 && stat("/proc/self/ns/ipc", &ours) == 0) {
		snprintf(identity, sizeof identity, "%ju", (uintmax_t)theirs.st_ino);
		if (theirs.st_ino == ours.st_ino) {
			bytes = bytes_made_by(process);
		} else if (!kb_list_has(seen, identity)) {
			kb_list_add(seen, identity);
			bytes = bytes_in_namespace(namespace);
		}
	}
	close(namespace);
	return bytes;
}
