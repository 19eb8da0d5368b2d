#include "stats/calibration.h"

#include "base/error.h"
#include "stats/verdict.h"

#include <math.h>

static bool is_positive(double value)
{
	return isfinite(value) && value > 0;
}

bool kb_calibration_exists(kb_calibration calibration)
{
	return is_positive(calibration.bytes_per_second) && is_positive(calibration.flops_per_second) &&
	       is_positive(calibration.latency_ns);
}

static double rounded(double value, double steps_in_one)
{
	return round(value * steps_in_one) / steps_in_one;
}

json_t *kb_calibration_json(kb_calibration before, kb_calibration after)
{
	kb_slowdown drift = kb_calibration_slowdown(before, after);

	return json_pack("{si sf sf sf s{sf sf sf}}", "version", KB_CALIBRATION_VERSION, "bytesPerSecond",
	                 round(sqrt(before.bytes_per_second * after.bytes_per_second)), "flopsPerSecond",
	                 round(sqrt(before.flops_per_second * after.flops_per_second)), "latencyNs",
	                 rounded(sqrt(before.latency_ns * after.latency_ns), 100), "afterOverBefore", "bandwidth",
	                 rounded(drift.of[KB_BANDWIDTH], 1e4), "arithmetic", rounded(drift.of[KB_ARITHMETIC], 1e4),
	                 "latency", rounded(drift.of[KB_LATENCY], 1e4));
}

kb_calibration kb_calibration_read(const json_t *stored)
{
	kb_calibration found = {kb_json_number(stored, "bytesPerSecond"), kb_json_number(stored, "flopsPerSecond"),
	                        kb_json_number(stored, "latencyNs")};

	return kb_json_number(stored, "version") == KB_CALIBRATION_VERSION && kb_calibration_exists(found)
	               ? found
	               : KB_CALIBRATION_NONE;
}

double kb_calibration_drift(const json_t *stored)
{
	static const char *const jobs[] = {"bandwidth", "arithmetic", "latency"};
	double largest = 1;

	for (size_t i = 0; i < KB_COUNT(jobs); i++) {
		double ratio = kb_json_number(json_object_get(stored, "afterOverBefore"), jobs[i]);

		if (ratio > 0)
			largest = fmax(largest, fmax(ratio, 1 / ratio));
	}
	return largest;
}

kb_slowdown kb_calibration_slowdown(kb_calibration old_timing, kb_calibration new_timing)
{
	return (kb_slowdown){{[KB_BANDWIDTH] = old_timing.bytes_per_second / new_timing.bytes_per_second,
	                      [KB_ARITHMETIC] = old_timing.flops_per_second / new_timing.flops_per_second,
	                      [KB_LATENCY] = new_timing.latency_ns / old_timing.latency_ns}};
}

/* The margin reaches equally far each way in logarithms, so the interval nearest to 1 has the best verdict. */
kb_allowance kb_slowdown_allow(kb_slowdown slowdown, double low, double high, double margin)
{
	double middle = sqrt(low * high), best;
	kb_resource nearest = KB_BANDWIDTH;

	for (kb_resource resource = KB_BANDWIDTH; resource < KB_RESOURCES; resource++)
		if (fabs(log(middle / slowdown.of[resource])) < fabs(log(middle / slowdown.of[nearest])))
			nearest = resource;
	best = slowdown.of[nearest];
	return (kb_allowance){nearest, kb_verdict_of_interval(low / best, high / best, margin)};
}

static bool is_difference(kb_verdict verdict)
{
	return verdict == KB_VERDICT_SLOWER || verdict == KB_VERDICT_FASTER;
}

bool kb_allowance_explains(kb_allowance allowance, kb_verdict verdict)
{
	return is_difference(verdict) && !is_difference(allowance.verdict);
}
