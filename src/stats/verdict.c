#include "stats/verdict.h"

#include "stats/student.h"

#include <math.h>

/* Of the logarithms. */
typedef struct {
	double mean, variance, count;
} moments;

static moments log_moments(const kb_timing *timing)
{
	moments result = {.count = (double)timing->launches};

	if (timing->launches == 0)
		return (moments){.mean = log(timing->summary)};
	for (size_t i = 0; i < timing->launches; i++)
		result.mean += log(timing->values[i]);
	result.mean /= result.count;
	for (size_t i = 0; i < timing->launches; i++)
		result.variance += pow(log(timing->values[i]) - result.mean, 2) / (result.count - 1);
	return result;
}

/* Launches that all land on one tick of the timer show its coarseness, not their agreement. */
static double squared_error(moments logs, double resolution)
{
	return fmax(logs.variance, pow(resolution / exp(logs.mean), 2) / 12) / logs.count;
}

kb_log_mean kb_timing_log_mean(const kb_timing *timing)
{
	moments logs = log_moments(timing);

	if (timing->launches < KB_VERDICT_LAUNCHES_MIN)
		return (kb_log_mean){logs.mean, NAN, NAN};
	return (kb_log_mean){logs.mean, squared_error(logs, timing->resolution), logs.count - 1};
}

static void welch_interval(kb_judgement *out, const kb_timing *old_timing, const kb_timing *new_timing)
{
	moments before = log_moments(old_timing), after = log_moments(new_timing);
	double a = squared_error(before, old_timing->resolution), b = squared_error(after, new_timing->resolution);
	double freedom = (a + b) * (a + b) / (a * a / (before.count - 1) + b * b / (after.count - 1));
	double width = kb_student_quantile(KB_ONE_SIDED, freedom) * sqrt(a + b);

	out->low = out->ratio * exp(-width);
	out->high = out->ratio * exp(width);
}

static void summary_interval(kb_judgement *out, const kb_timing *old_timing, moments after)
{
	double error = old_timing->std / sqrt(old_timing->count - 1) / old_timing->summary;
	double width = kb_student_quantile(KB_ONE_SIDED, after.count - 1) *
	               sqrt(after.variance / after.count + fmax(after.variance, error * error));

	out->low = exp(after.mean - width) / (old_timing->summary + old_timing->half_unit);
	out->high = exp(after.mean + width) / (old_timing->summary - old_timing->half_unit);
}

static const char *obstacle(const kb_timing *old_timing, const kb_timing *new_timing)
{
	if (new_timing->launches == 0)
		return "the new side has only a summary, and an interval needs its launches";
	if (new_timing->launches < KB_VERDICT_LAUNCHES_MIN ||
	    (old_timing->launches > 0 && old_timing->launches < KB_VERDICT_LAUNCHES_MIN))
		return "an interval needs at least three launches";
	if (old_timing->launches == 0 && !(old_timing->summary_is_mean && old_timing->std >= 0 &&
	                                   old_timing->count >= 2 && old_timing->summary > old_timing->half_unit))
		return "the old summary is not a mean with its standard deviation and count";
	return "";
}

kb_verdict kb_verdict_of_interval(double low, double high, double margin)
{
	double least = 1 / (1 + margin), most = 1 + margin;

	if (low >= least && high <= most)
		return KB_VERDICT_EQUIVALENT;
	if (low > most)
		return KB_VERDICT_SLOWER;
	return high < least ? KB_VERDICT_FASTER : KB_VERDICT_INCONCLUSIVE;
}

kb_judgement kb_verdict_judge(const kb_timing *old_timing, const kb_timing *new_timing, double margin)
{
	kb_judgement out = {.verdict = KB_VERDICT_INCONCLUSIVE, .low = NAN, .high = NAN};

	out.ratio = exp(log_moments(new_timing).mean - log_moments(old_timing).mean);
	out.reason = obstacle(old_timing, new_timing);
	if (!isfinite(out.ratio) || out.ratio == 0) {
		out.ratio = NAN;
		out.reason = "one side has no timing above zero";
	}
	if (out.reason[0] != '\0')
		return out;
	if (old_timing->launches > 0)
		welch_interval(&out, old_timing, new_timing);
	else
		summary_interval(&out, old_timing, log_moments(new_timing));
	out.verdict = kb_verdict_of_interval(out.low, out.high, margin);
	return out;
}

double kb_verdict_least_margin(const kb_timing *summary, size_t launches)
{
	kb_judgement best;

	if (obstacle(summary, &(kb_timing){.launches = launches})[0] != '\0')
		return NAN;
	summary_interval(&best, summary, (moments){.count = (double)launches});
	return sqrt(best.high / best.low) - 1;
}

/* The margin must hold half the interval, and as much again for where its middle may fall. */
double kb_log_mean_margin_needed(kb_log_mean time)
{
	if (!isfinite(time.squared_error))
		return NAN;
	return expm1(2 * kb_student_quantile(KB_ONE_SIDED, 2 * time.freedom) * sqrt(2 * time.squared_error));
}

static double margin_needed(moments logs, double resolution)
{
	return kb_log_mean_margin_needed((kb_log_mean){logs.mean, squared_error(logs, resolution), logs.count - 1});
}

double kb_verdict_margin_needed(const kb_timing *timing)
{
	return margin_needed(log_moments(timing), timing->resolution);
}

size_t kb_verdict_launches_needed(const kb_timing *timing, double margin, size_t most)
{
	moments logs = log_moments(timing);

	for (size_t launches = timing->launches; launches <= most; launches++) {
		logs.count = (double)launches;
		if (margin_needed(logs, timing->resolution) <= margin)
			return launches;
	}
	return 0;
}

const char *kb_verdict_name(kb_verdict verdict, bool rerun)
{
	switch (verdict) {
	case KB_VERDICT_EQUIVALENT:
		return rerun ? "reproduced" : "equivalent";
	case KB_VERDICT_SLOWER:
		return "slower";
	case KB_VERDICT_FASTER:
		return "faster";
	case KB_VERDICT_INCONCLUSIVE:
		return "inconclusive";
	case KB_VERDICT_NOT_COMPARABLE:
		return "not-comparable";
	default:
		return NULL;
	}
}
