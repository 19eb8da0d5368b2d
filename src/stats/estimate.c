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

kb_estimate kb_timing_estimate(const kb_timing *timing)
{
	kb_log_sum total = {0};
	double width = timing->half_unit;

	if (timing->launches > 0) {
		kb_log_sum_add(&total, kb_timing_log_mean(timing), 1);
		return kb_log_sum_estimate(total, 1);
	}
	if (timing->summary_is_mean && timing->count >= 2 && timing->std >= 0)
		width += kb_student_quantile(KB_ONE_SIDED, timing->count - 1) * timing->std / sqrt(timing->count - 1);
	else
		width = NAN;
	return (kb_estimate){timing->summary, timing->summary - width, timing->summary + width};
}
