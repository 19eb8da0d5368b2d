#include "stats/plausible.h"

#include "base/error.h"

#include <math.h>

double kb_half_third_figure(double value)
{
	return value > 0 ? pow(10, floor(log10(value) + 1e-9) - 2) / 2 : 0;
}

static double least(double value)
{
	return value - kb_half_third_figure(value);
}

static double most(double value)
{
	return value + kb_half_third_figure(value);
}

kb_status kb_summary_check(const kb_figures *figures, kb_error *err)
{
	double mean = figures->mean_ns, low = figures->minimum_ns, high = figures->maximum_ns;
	double count = figures->samples > 0 ? (double)figures->samples : NAN;
	const char *fault = NULL;

	if (least(low) > most(mean) || least(mean) > most(high))
		fault = "the mean is not between the minimum and the maximum";
	else if (most(figures->std_ns) < (least(high) - most(low)) / sqrt(2 * count))
		fault = "the standard deviation is too small for that minimum and maximum";
	else if (least(figures->std_ns) > sqrt((most(high) - least(mean)) * (most(mean) - least(low))))
		fault = "the standard deviation is too large for that minimum and maximum";
	return fault == NULL ? KB_OK : kb_fail(err, KB_ECLAIM, "the summary is impossible: %s", fault);
}
