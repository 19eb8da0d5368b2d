/* Preloaded, it runs the shell command FAULT just before the FAULT_AT-th call that writes, syncs or renames. */
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static void count(void)
{
	static atomic_long calls;
	const char *at = getenv("FAULT_AT"), *fault = getenv("FAULT");

	if (at == NULL || fault == NULL || ++calls != strtol(at, NULL, 10))
		return;
	unsetenv("LD_PRELOAD");
	if (system(fault) != 0) // NOLINT(cert-env33-c): the test gives the command
		abort();
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved
ssize_t write(int fd, const void *data, size_t len)
{
	count();
	return syscall(SYS_write, fd, data, len);
}

ssize_t pwrite(int fd, const void *data, size_t len, off_t offset)
{
	count();
	return syscall(SYS_pwrite64, fd, data, len, offset);
}

int fsync(int fd)
{
	count();
	return (int)syscall(SYS_fsync, fd);
}

int renameat2(int from_folder, const char *from, int to_folder, const char *to, unsigned flags)
{
	count();
	return (int)syscall(SYS_renameat2, from_folder, from, to_folder, to, flags);
}

int rename(const char *from, const char *to)
{
	return renameat2(AT_FDCWD, from, AT_FDCWD, to, 0);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
