#include "process/ticker.h"

#include "process/process.h"

#include <math.h>

/* Notices grow rarer as a step goes on, so that an hour's build does not bury the rest of a log. */
enum { PAUSE_MIN_S = 5, PAUSE_MAX_S = 60, PAUSES_IN_ELAPSED = 4 };

kb_ticker kb_ticker_start(void)
{
	return (kb_ticker){kb_clock_s(), PAUSE_MIN_S};
}

void kb_ticker_tick(kb_ticker *ticker, kb_listener listener, const char *step, const char *phase)
{
	double elapsed_s = floor(kb_clock_s() - ticker->started);

	if (elapsed_s < ticker->next_s)
		return;
	ticker->next_s = elapsed_s + fmin(fmax(elapsed_s / PAUSES_IN_ELAPSED, PAUSE_MIN_S), PAUSE_MAX_S);
	kb_notify(listener, KB_NOTICE_PROGRESS, "%s: %s, %.0f s so far", step, phase != NULL ? phase : "running",
	          elapsed_s);
}
