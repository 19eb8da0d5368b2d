/* For doctor: whether the sandbox has the programs, libraries and Python modules that a bundle recorded. */
#ifndef KB_JOB_READINESS_H
#define KB_JOB_READINESS_H

#include "sandbox/mounts.h"

/* Call `each` with findings whose text is not yet escaped, and may be NULL. None of the bundle's code is executed. */
kb_status kb_readiness_check(const kb_bundle *bundle, const kb_sandbox *sandbox, kb_finding_fn each, void *context,
                             kb_error *err);

#endif
