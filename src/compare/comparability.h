/* What differs between two runs, and whether that keeps their timings from being compared. Part of rule 1. */
#ifndef KB_COMPARE_COMPARABILITY_H
#define KB_COMPARE_COMPARABILITY_H

#include "base/json.h"
#include "model/result.h"

/* Whether two entries of "devices" count as the same hardware. */
bool kb_devices_match(const json_t *old_device, const json_t *new_device);

/* These add to `out->differences`, and set KB_VERDICT_NOT_COMPARABLE if one of them blocks. */
kb_status kb_differences_of_devices(kb_comparison *out, const json_t *old_device, const json_t *new_device,
                                    kb_error *err);
kb_status kb_differences_of_runs(kb_comparison *out, const kb_result *old_result, const kb_result *new_result,
                                 kb_error *err);

/* Add each leaf in which two values differ. Either may be NULL. */
kb_status kb_differences_add(kb_comparison *out, const char *field, const json_t *before, const json_t *after,
                             kb_error *err);

#endif
