#include "base/meter.h"

#include "kbundle.h"

#include <stdatomic.h>

#define STEP (UINT64_C(64) << 20)

static kb_meter_fn listener;
static void *listener_context;
static _Atomic uint64_t counted;
static atomic_bool has_told;

void kb_meter_set(kb_meter_fn meter, void *context)
{
	listener = meter;
	listener_context = context;
}

void kb_meter_add(size_t bytes)
{
	uint64_t before = listener != NULL ? atomic_fetch_add(&counted, bytes) : 0;

	if (listener != NULL && (before + bytes) / STEP > before / STEP) {
		has_told = true;
		listener(before + bytes, listener_context);
	}
}

void kb_meter_finish(void)
{
	if (listener != NULL && atomic_exchange(&has_told, false))
		listener(0, listener_context);
}
