/* What can be said of a published summary without its samples. */
#ifndef KB_STATS_PLAUSIBLE_H
#define KB_STATS_PLAUSIBLE_H

#include "kbundle.h"

/* Half a unit of the third significant figure, which is the last that KernelBench publishes. */
double kb_half_third_figure(double value);

/*
 * KB_ECLAIM if no samples have these figures, rounded to three significant ones, with a standard deviation
 * that divides by n. An unknown figure rules nothing out.
 */
kb_status kb_summary_check(const kb_figures *figures, kb_error *err);

#endif
