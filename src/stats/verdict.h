/* Rule 1: whether two timings are equivalent within a margin. doc/verdict.md has the method. */
#ifndef KB_STATS_VERDICT_H
#define KB_STATS_VERDICT_H

#include "kbundle.h"

#define KB_VERDICT_RULE 1
#define KB_VERDICT_LAUNCHES_MIN 3
/* Each end of a 90% interval. */
#define KB_ONE_SIDED 0.95

/* One run's timing in nanoseconds. What is unknown is NaN. */
typedef struct {
	const double *values; /* one for each launch */
	size_t launches;      /* 0 if there is only a summary */
	double resolution;
	double summary; /* the published figure of the statistic that is compared */
	bool summary_is_mean;
	double std, count, half_unit;
} kb_timing;

typedef struct {
	kb_verdict verdict;
	double ratio, low, high;
	const char *reason; /* why there is no interval; otherwise "" */
} kb_judgement;

kb_judgement kb_verdict_judge(const kb_timing *old_timing, const kb_timing *new_timing, double margin);
/* Its last step. */
kb_verdict kb_verdict_of_interval(double low, double high, double margin);

/* The mean of a run's logarithms, with its squared error and degrees of freedom. Those are NaN without three launches.
 */
typedef struct {
	double mean, squared_error, freedom;
} kb_log_mean;

kb_log_mean kb_timing_log_mean(const kb_timing *timing);

/* The least margin at which so many launches could reproduce a summary, if they agreed perfectly. Else NaN. */
double kb_verdict_least_margin(const kb_timing *summary, size_t launches);

/*
 * What it takes for a rerun that is as fast and as noisy as this run to be reproduced about nine times in ten: the
 * margin, with its launches as they are; and the launches, with this margin, or 0 if it takes more than `most`.
 * The run has at least three launches.
 */
double kb_verdict_margin_needed(const kb_timing *timing);
size_t kb_verdict_launches_needed(const kb_timing *timing, double margin, size_t most);
/* That margin again, or NaN if the mean has no error. */
double kb_log_mean_margin_needed(kb_log_mean time);

#endif
