/* How a kernel is timed, and how its output and a rerun are judged. kbundle-spec(5) explains each setting. */
#ifndef KB_MODEL_PROTOCOL_H
#define KB_MODEL_PROTOCOL_H

#include "model/recipe.h"

#define KB_NEWEST_METHOD 3
#define KB_RENEWING_METHOD 3 /* which gives each timed call other inputs */
#define KB_DEFAULT_MARGIN 0.05
#define KB_WIDE_MARGIN 0.1 /* above this it is warned of */
#define KB_MARGIN_MAX 1
#define KB_DEFAULT_LAUNCHES 5

#define KB_TIMER_PROGRAM "harness_reported"
#define KB_TIMER_CLOCK "monotonic_clock"
#define KB_TIMER_EVENTS "cuda_events"

typedef enum { KB_PRIMARY_UNSET, KB_PRIMARY_MEDIAN, KB_PRIMARY_MEAN } kb_primary;

/* A setting that the runner or the device has no use for is absent. */
typedef struct {
	int64_t method; /* 0 for an imported run whose protocol is unknown, which has only a margin */
	const char *timer;
	int64_t resolution_ns;
	int64_t launches, samples; /* processes, and timed calls in each */
	kb_maybe_whole warmup, discard;
	double margin;
	kb_primary statistic;
	kb_maybe_bool flush_l2, empty_cache, synchronous;
	kb_maybe_number atol, rtol;
	int64_t trials;
	kb_maybe_bool cast;
	const char *tf32;
} kb_protocol;

extern const char *const kb_primary_names[];
/* What a spec may set, and what bundle.json stores. */
extern const kb_field kb_protocol_spec_fields[], kb_protocol_fields[];

/* KB_EINPUT for a setting that the recipe's runner would ignore, which must not end up in a signed protocol. */
kb_status kb_protocol_check_settings(const kb_protocol *protocol, const kb_recipe *recipe, kb_error *err);

/* Fill in what the runner and the kind of device decide. A protocol may be completed again for another device. */
kb_status kb_protocol_complete(kb_protocol *protocol, const kb_recipe *recipe, const kb_workload *workload,
                               kb_device_kind device, kb_error *err);

/* Clear the settings that depend on the kind of device. */
void kb_protocol_forget_device(kb_protocol *protocol);

/* Check that a stored protocol is complete (KB_EINPUT), and that this version knows its method (KB_EVERSION). */
kb_status kb_protocol_check(const kb_protocol *protocol, const kb_recipe *recipe, kb_device_kind device, kb_error *err);

#endif
