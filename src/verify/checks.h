/* The checks of each kind of bundle, each in the file of its name. They fill in the bundle as they go. */
#ifndef KB_VERIFY_CHECKS_H
#define KB_VERIFY_CHECKS_H

#include "verify/checklist.h"

/* These read the files: from the bundle's path, or for a member from its collection. */
extern const kb_checker kb_bag_checks[];
extern const kb_checker kb_run_checks[];

kb_status kb_check_run(kb_audit *audit, kb_bundle *bundle, const kb_trust *trust, kb_error *err);
/* The checks of a collection, if the bundle is one, and otherwise those of a run. */
kb_status kb_check_payload(kb_audit *audit, kb_bundle *bundle, const kb_trust *trust, kb_error *err);

#endif
