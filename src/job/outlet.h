/* Where the outcomes of `run` go: each bundle, with its error if it holds a failure. */
#ifndef KB_JOB_OUTLET_H
#define KB_JOB_OUTLET_H

#include "base/error.h"

typedef struct {
	kb_written_fn each;
	void *context;
	const char *label; /* goes before each error */
	size_t count;
} kb_outlet;

/* Hand one outcome on. `written` may be NULL or empty. */
static inline void kb_outlet_send(kb_outlet *outlet, const kb_written *written, kb_status rc, kb_error *err)
{
	if (rc != KB_OK)
		kb_error_prepend(err, "%s", outlet->label);
	outlet->each(written != NULL && written->path[0] != '\0' ? written : NULL, rc != KB_OK ? err : NULL,
	             outlet->context);
	outlet->count++;
}

#endif
