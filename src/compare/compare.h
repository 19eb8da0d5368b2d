/* Comparing two runs: first whether they are comparable, and then the verdict on their timings. */
#ifndef KB_COMPARE_COMPARE_H
#define KB_COMPARE_COMPARE_H

#include "base/error.h"
#include "model/result.h"
#include "stats/verdict.h"

#define KB_NO_STORED_OUTPUT "an imported record has no stored output to check against"

/* A comparison that so far knows the old run and the new device. It is inconclusive and unchecked. */
kb_status kb_comparison_start(kb_comparison **out, const kb_result *old_result, const kb_device *new_device,
                              kb_error *err);

/* A run's timing by its primary statistic. Both are NaN if it has none. */
kb_status kb_result_log_mean(kb_log_mean *out, const kb_result *result, kb_error *err);
kb_status kb_result_estimate(kb_estimate *out, const kb_result *result, kb_error *err);

/* The least margin at which a rerun of an imported summary could be reproduced, or NaN if none can be judged. */
double kb_result_least_margin(size_t *launches, const kb_result *result);

/* The caller frees `*out` even on failure. */
kb_status kb_results_compare(kb_comparison **out, const kb_result *old_result, const kb_result *new_result,
                             kb_error *err);

/* Tell the author of a measured run if an honest rerun may well be inconclusive from noise, and what would help. */
kb_status kb_result_warn_if_noisy(const kb_result *result, kb_listener listener, kb_error *err);

#endif
