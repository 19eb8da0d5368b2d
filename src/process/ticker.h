/* Telling the user, now and then, that a long step is still at work. */
#ifndef KB_PROCESS_TICKER_H
#define KB_PROCESS_TICKER_H

#include "base/error.h"

typedef struct {
	double started, next_s;
} kb_ticker;

kb_ticker kb_ticker_start(void);

/* Give a notice such as "first call: importing PyTorch, 5 s so far", if one is due. `phase` may be NULL. */
void kb_ticker_tick(kb_ticker *ticker, kb_listener listener, const char *step, const char *phase);

#endif
