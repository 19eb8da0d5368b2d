/* Which of a collection's members a rerun takes, in tasks that each stay on one device. */
#ifndef KB_REVIEW_SCHEDULE_H
#define KB_REVIEW_SCHEDULE_H

#include "kbundle.h"

/* The members that claims set against each other in one case, or one member that is in no claim. */
typedef struct {
	size_t number; /* the same whatever the options pick */
	size_t *members, count, capacity;
	double seconds; /* what they took their author */
} kb_task;

/* Starts as {0}. */
typedef struct {
	kb_task *tasks; /* those of the claims first, claim by claim */
	size_t count, capacity;
	bool *claims; /* whether each was asked for */
	size_t passed_over;
	bool is_whole; /* no option has narrowed it */
} kb_schedule;

/* The members of the claim with this `label`, or of all, that `only` picks. KB_EINPUT if that leaves nothing to run. */
kb_status kb_schedule_make(kb_schedule *out, const kb_bundle *collection, const char *label, const char *const *only,
                           kb_error *err);
void kb_schedule_dispose(kb_schedule *schedule);

#endif
