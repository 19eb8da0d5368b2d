/* Gathering what a run needs from the user's checkouts. */
#ifndef KB_JOB_SOURCES_H
#define KB_JOB_SOURCES_H

#include "checkout/collector.h"
#include "checkout/repository.h"
#include "spec/spec.h"

/* Starts with all but the last two. */
typedef struct {
	kb_plan *plan; /* gets the pins */
	kb_arena *arena;
	const char *bag; /* gets the files */
	kb_capture_options options;
	const char *candidate;      /* --candidate, or NULL */
	const char *const *include; /* further files, or NULL */
	kb_list identities;         /* what would tell whose the repositories are */
	kb_list warnings;           /* to give once nothing stands in the way of the run */
} kb_gathering;

/* Take the spec's sources, and the spec itself unless `spec_name` is NULL. `repository` is the spec's. */
kb_status kb_sources_gather(kb_gathering *self, const kb_spec *spec, const char *spec_name,
                            const kb_repository *repository, kb_error *err);

#endif
