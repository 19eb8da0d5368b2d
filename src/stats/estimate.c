#include "stats/estimate.h"

#include "stats/student.h"

#include <math.h>

void kb_log_sum_add(kb_log_sum *total, kb_log_mean term, int sign)
{
	total->sum += sign * term.mean;
	total->squared_error += term.squared_error;
	total->spread += term.squared_error * term.squared_error / term.freedom;
}

/* Each end is wrong with the probability 1 - `confidence`. */
static kb_estimate estimate_at(kb_log_sum total, size_t count, double confidence)
{
	double value = exp(total.sum / (double)count),
	       freedom = total.squared_error * total.squared_error / total.spread, width;

	if (!isfinite(value) || value == 0)
		return (kb_estimate){NAN, NAN, NAN};
	if (!isfinite(freedom))
		return (kb_estimate){value, NAN, NAN};
	width = kb_student_quantile(confidence, fmax(freedom, 1)) * sqrt(total.squared_error) / (double)count;
	return (kb_estimate){value, value * exp(-width), value * exp(width)};
}

kb_estimate kb_log_sum_estimate(kb_log_sum total, size_t count)
{
	return estimate_at(total, count, KB_ONE_SIDED);
}

kb_estimate kb_linked_estimate(const kb_log_sum *figures, size_t count)
{
	kb_estimate logs = {0};

	for (size_t i = 0; i < count; i++) {
		kb_estimate one = kb_log_sum_estimate(figures[i], 1);

		logs.value += log(one.value) / (double)count;
		logs.low += log(one.low) / (double)count;
		logs.high += log(one.high) / (double)count;
	}
	return (kb_estimate){exp(logs.value), exp(logs.low), exp(logs.high)};
}

/*
 * One lucky figure is enough to lift the low end of the greatest, so there each may have only its share of the risk, as
 * in Bonferroni's correction. The high end is wrong only if that of the truly greatest figure is, and needs no more
 * room. For the least the ends change places.
 */
kb_estimate kb_extreme_estimate(size_t *index, const kb_log_sum *figures, size_t count, bool greatest)
{
	double (*pick)(double, double) = greatest ? fmax : fmin;
	kb_estimate out = {NAN, NAN, NAN};
	bool has_interval = true;

	*index = 0;
	for (size_t i = 0; i < count; i++) {
		kb_estimate plain = estimate_at(figures[i], 1, KB_ONE_SIDED),
		            wide = estimate_at(figures[i], 1, 1 - (1 - KB_ONE_SIDED) / (double)count);

		if (isnan(plain.value))
			return plain;
		if (pick(out.value, plain.value) != out.value)
			*index = i;
		has_interval &= !isnan(plain.low);
		out = (kb_estimate){pick(out.value, plain.value), pick(out.low, greatest ? wide.low : plain.low),
		                    pick(out.high, greatest ? plain.high : wide.high)};
	}
	return has_interval ? out : (kb_estimate){out.value, NAN, NAN};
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
