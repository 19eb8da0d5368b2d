/*
 * The comparability check: two timings get a verdict only if they are of the same workload, by the same protocol, on
 * the same hardware. Other differences are listed, but do not block a verdict. This is part of rule 1, and never
 * changes.
 */
#ifndef KB_COMPARE_COMPARABILITY_H
#define KB_COMPARE_COMPARABILITY_H

#include "model/result.h"

bool kb_devices_match(const kb_device *before, const kb_device *after);

/* These add to `out->differences`, and set KB_VERDICT_NOT_COMPARABLE if one of them blocks. */
kb_status kb_differences_of_devices(kb_comparison *out, const kb_device *before, const kb_device *after, kb_error *err);
kb_status kb_differences_of_runs(kb_comparison *out, const kb_result *before, const kb_result *after, kb_error *err);

#endif
