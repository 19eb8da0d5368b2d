/* Copying a spec's sources out of a git checkout, with their proof. */
#ifndef KB_CHECKOUT_CAPTURE_H
#define KB_CHECKOUT_CAPTURE_H

#include "checkout/collector.h"
#include "checkout/repository.h"
#include "model/plan.h"

/* What to take from one repository. The patterns are relative to its `folder`. */
typedef struct {
	const char *name; /* of its pin */
	const kb_repository *repository;
	kb_capture_options options;
	kb_list patterns;
	kb_list generated; /* these may also pick files that are in no commit, which are taken as unproven */
} kb_selection;

/*
 * Write the selected files, and the git objects that prove them, at their bundle paths below `bag`. A link within
 * the repository becomes a copy of what it leads to. The plan gets the pin and the executable files.
 */
kb_status kb_capture(kb_plan *plan, kb_arena *arena, const char *bag, const kb_selection *selection, kb_error *err);

#endif
