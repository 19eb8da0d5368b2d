/*
 * Always right, but an input that it has not just seen takes it EXTRA percent longer. With SLOW_FROM, every call from
 * that one on takes four times as long.
 *
 * Preloaded with VIRTUAL, it is also a clock that only its own work moves, so that a test has no noise.
 */
#include "twice.h"

#include <time.h>

#ifndef EXTRA
#define EXTRA 0
#endif
#ifndef SLOW_FROM
#define SLOW_FROM 1000000
#endif

void work(long percent);

#ifdef VIRTUAL
static long now_ns;

int clock_gettime(clockid_t clock, struct timespec *now) // NOLINT(readability-inconsistent-declaration-parameter-name)
{
	(void)clock;
	*now = (struct timespec){now_ns / 1000000000, now_ns % 1000000000};
	return 0;
}

int nanosleep(const struct timespec *time,
              struct timespec *left) // NOLINT(readability-inconsistent-declaration-parameter-name)
{
	(void)left;
	now_ns += time->tv_nsec;
	return 0;
}

void work(long percent)
{
	now_ns += 1000 * percent;
}
#else
void work(long percent)
{
	volatile double sum = 0;

	for (long i = 0; i < 2000 * percent; i++)
		sum = sum / 2 + 1;
}
#endif

int kb_launch(kb_call *call)
{
	static char seen[64 * sizeof(float)];
	static int calls;

	work(memcmp(seen, call->inputs[0].data, sizeof seen) != 0 ? 100 + EXTRA : 100);
	work(++calls >= SLOW_FROM ? 300 : 0);
	memcpy(seen, call->inputs[0].data, sizeof seen);
	return compute(call);
}
