/*
 * A series is a number of timed calls that each get other inputs. Under timing method 3 those are the samples, and
 * under the other methods a short one follows the samples, to show that repeating the inputs saved no work. A harness
 * reports on it in series.json, and this judges. doc/checks.md gives the reasons for the bounds.
 */
#ifndef KB_RUNNER_SERIES_H
#define KB_RUNNER_SERIES_H

#include "runner/execution.h"

/* A timed call whose output the harness has left for comparing. */
typedef struct {
	int64_t content; /* the harness's number for what its inputs held */
} kb_kept_call;

typedef KB_ARRAY(kb_kept_call) kb_kept_calls;

/* Judge the series of the launch whose samples were added last. `kept` gets its fastest call, and then the others. */
kb_status kb_series_judge(kb_kept_calls *kept, kb_execution *run, kb_error *err);

/* Pass on how the comparison of one of those calls ended, with its context. */
kb_status kb_series_explain(const kb_result *result, bool is_fastest, kb_status rc, kb_error *err);

#endif
