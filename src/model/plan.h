/* All that is decided before a run starts. A spec gives a plan, a bundle stores it, and a rerun follows it again. */
#ifndef KB_MODEL_PLAN_H
#define KB_MODEL_PLAN_H

#include "model/pin.h"
#include "model/protocol.h"

typedef struct {
	const char *name, *title, *license;
	kb_texts authors;
	const char *implementation; /* its name in a matrix, or NULL */
	const char *seed;           /* in decimal, since it may have more digits than a JSON number keeps */
	kb_workload workload;
	kb_recipe recipe;
	kb_protocol protocol;
	kb_pins pins;
	kb_texts executable; /* the sources that are, by their paths below data/ */
} kb_plan;

/* Its name, title, authors and licence; its pins and executable files; and the rest. */
extern const kb_field kb_plan_title_fields[], kb_plan_source_fields[], kb_plan_work_fields[];

/*
 * Narrow it to one of the cases that its program reports. A name goes after the workload's, an implementation after
 * the plan's own, and axes are added to the workload. KB_EINPUT if they cannot be. The label is not copied.
 */
kb_status kb_plan_take_case(kb_plan *plan, kb_case_label label, kb_arena *arena, kb_error *err);

/* The plan as it was before that, but for its name and title: what the program is started with. */
kb_plan kb_plan_whole(const kb_plan *plan, kb_arena *arena);

/* False unless `text` is a decimal number below 2^64. */
bool kb_seed_parse(uint64_t *out, const char *text);

/* Check that a stored plan could be run again on this kind of device. Faults are KB_EINPUT or KB_EVERSION. */
kb_status kb_plan_check(kb_plan *plan, kb_device_kind device, bool has_protocol, kb_error *err);

#endif
