/* Geometric means of times and of their ratios, with 90% intervals. doc/collections.md has the method. */
#ifndef KB_STATS_ESTIMATE_H
#define KB_STATS_ESTIMATE_H

#include "stats/verdict.h"

/* A sum of independent logarithms. Starts as {0}. */
typedef struct {
	double sum, squared_error, spread; /* `spread` is the denominator of Welch and Satterthwaite's formula */
} kb_log_sum;

/* `sign` is 1 or -1. */
void kb_log_sum_add(kb_log_sum *total, kb_log_mean term, int sign);

/* exp(sum / count). There is no interval if a term had none. */
kb_estimate kb_log_sum_estimate(kb_log_sum total, size_t count);

/*
 * The geometric mean of `count` figures that need not be independent, as when one launch times them all. Its interval
 * is as wide as if they rose and fell together. There is none if a figure has none.
 */
kb_estimate kb_linked_estimate(const kb_log_sum *figures, size_t count);

/*
 * The greatest or the least of `count` figures, of which there is at least one, and in `*index` which that is. The
 * interval allows for the choice among them. There is none if a figure has none.
 */
kb_estimate kb_extreme_estimate(size_t *index, const kb_log_sum *figures, size_t count, bool greatest);

/* One run's own time. A summary's interval is its standard error and its rounding. */
kb_estimate kb_timing_estimate(const kb_timing *timing);

#endif
