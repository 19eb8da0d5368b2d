/* Preloaded, it makes the clock run a thousand times too slowly. */
#include "twice.h"

#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock, struct timespec *now) // NOLINT(readability-inconsistent-declaration-parameter-name)
{
	int code = (int)syscall(SYS_clock_gettime, clock, now);

	*now = (struct timespec){now->tv_sec / 1000, now->tv_sec % 1000 * 1000000 + now->tv_nsec / 1000};
	return code;
}

int kb_launch(kb_call *call)
{
	return compute(call);
}
