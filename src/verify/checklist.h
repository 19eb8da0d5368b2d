/* The lines that `kbundle verify` prints. Each is a row in a table of checks, which are made in order until one fails.
 */
#ifndef KB_VERIFY_CHECKLIST_H
#define KB_VERIFY_CHECKLIST_H

#include "base/format.h"
#include "kbundle.h"

/* A table ends with a NULL name. */
typedef struct {
	const char *name;
	/* On success it fills in its line. `trust` is not NULL. */
	kb_status (*make)(kb_check *line, kb_bundle *bundle, const kb_trust *trust, kb_error *err);
	bool (*applies)(const kb_bundle *bundle); /* NULL if it always does */
} kb_checker;

/* The lines of the bag's checks come before the first that is about what the bag holds. */
enum { KB_BAG_CHECKS = 3 };

/* Name the audit's lines from `first` on after the checks that apply, and end the audit there. */
void kb_checklist_name(kb_audit *audit, size_t first, const kb_checker *checks, const kb_bundle *bundle);
kb_status kb_checklist_run(kb_audit *audit, size_t first, const kb_checker *checks, kb_bundle *bundle,
                           const kb_trust *trust, kb_error *err);

void kb_check_report(kb_check *line, kb_outcome outcome, const char *format, ...) KB_PRINTF(3);
/* Pass `rc` on, and enter it in the line if it is a failure. */
kb_status kb_check_enter(kb_check *line, kb_status rc, const kb_error *err);

static inline bool kb_trust_has_clones(const kb_trust *trust)
{
	return trust->clones != NULL && *trust->clones != NULL;
}

#endif
