/* The axis of a plot: where a value lies on it, and which values get a label. */
#ifndef KB_PUBLISH_SCALE_H
#define KB_PUBLISH_SCALE_H

#include "publish/histogram.h"

#define KB_TICKS_MAX 12

typedef struct {
	kb_range range;
	bool is_log;
	double ticks[KB_TICKS_MAX];
	size_t tick_count;
} kb_scale;

/*
 * For figures above 0, with round ticks. It is linear and starts at 0, so that heights compare, unless the greatest is
 * over `log_from` times the least.
 */
kb_scale kb_scale_of_figures(kb_range figures, double log_from);

/*
 * For at least two different sizes in rising order. The ticks are as many of those as lie `gap` apart, as a share of
 * the axis. It is logarithmic if that spreads them more evenly.
 */
kb_scale kb_scale_of_sizes(const double *sizes, size_t count, double gap);

/* From 0 to 1. A value beyond the range lies at its end. */
double kb_scale_place(const kb_scale *scale, double value);

#endif
