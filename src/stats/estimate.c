#include "stats/estimate.h"

#include "stats/student.h"

#include <math.h>

void kb_log_sum_add(kb_log_sum *total, kb_log_mean term, int sign)
{
	total->sum += sign * term.mean;
	total->squared_error += term.squared_error;
	total->spread += term.squared_error * term.squared_error / term.freedom;
}

kb_estimate kb_log_sum_estimate(kb_log_sum total, size_t count)
{
	double value = exp(total.sum / (double)count),
	       freedom = total.squared_error * total.squared_error / total.spread, width;

	if (!isfinite(value) || value == 0)
		return (kb_estimate){NAN, NAN, NAN};
	if (!isfinite(freedom))
		return (kb_estimate){value, NAN, NAN};
	width = kb_student_quantile(KB_ONE_SIDED, fmax(freedom, 1)) * sqrt(total.squared_error) / (double)count;
	return (kb_estimate){value, value * exp(-width), value * exp(width)};
}

kb_estimate kb_timing_estimate(const kb_timing *side)
{
	kb_log_sum total = {0};
	double width = side->half_unit;

	if (side->launches > 0) {
		kb_log_sum_add(&total, kb_timing_log_mean(side), 1);
		return kb_log_sum_estimate(total, 1);
	}
	if (side->summary_is_mean && side->count >= 2 && side->std >= 0)
		width += kb_student_quantile(KB_ONE_SIDED, side->count - 1) * side->std / sqrt(side->count - 1);
	else
		width = NAN;
	return (kb_estimate){side->summary, side->summary - width, side->summary + width};
}
