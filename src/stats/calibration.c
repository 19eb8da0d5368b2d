#include "stats/calibration.h"

#include "stats/verdict.h"

static bool is_positive(double value)
{
	return isfinite(value) && value > 0;
}

bool kb_calibration_exists(kb_calibration calibration)
{
	return is_positive(calibration.bytes_per_second) && is_positive(calibration.flops_per_second) &&
	       is_positive(calibration.latency_ns);
}

static kb_maybe_number rounded(double value, double steps_in_one)
{
	return kb_maybe_finite(round(value * steps_in_one) / steps_in_one);
}

kb_stored_calibration kb_calibration_store(kb_calibration before, kb_calibration after)
{
	kb_slowdown drift = kb_calibration_slowdown(before, after);
	kb_stored_calibration stored = {
	        .version = kb_maybe_finite(KB_CALIBRATION_VERSION),
	        .bytes_per_second = rounded(sqrt(before.bytes_per_second * after.bytes_per_second), 1),
	        .flops_per_second = rounded(sqrt(before.flops_per_second * after.flops_per_second), 1),
	        .latency_ns = rounded(sqrt(before.latency_ns * after.latency_ns), 100),
	};

	for (kb_resource resource = KB_BANDWIDTH; resource < KB_RESOURCES; resource++)
		stored.after_over_before[resource] = rounded(drift.of[resource], 1e4);
	return stored;
}

kb_calibration kb_calibration_read(const kb_stored_calibration *stored)
{
	kb_calibration found = {stored->bytes_per_second.value, stored->flops_per_second.value,
	                        stored->latency_ns.value};

	return stored->version.value == KB_CALIBRATION_VERSION && kb_calibration_exists(found) ? found
	                                                                                       : KB_CALIBRATION_NONE;
}

double kb_calibration_drift(const kb_stored_calibration *stored)
{
	double largest = 1;

	for (kb_resource resource = KB_BANDWIDTH; resource < KB_RESOURCES; resource++) {
		double ratio = stored->after_over_before[resource].value;

		if (ratio > 0)
			largest = fmax(largest, fmax(ratio, 1 / ratio));
	}
	return largest;
}

kb_slowdown kb_calibration_slowdown(kb_calibration before, kb_calibration after)
{
	return (kb_slowdown){{[KB_BANDWIDTH] = before.bytes_per_second / after.bytes_per_second,
	                      [KB_ARITHMETIC] = before.flops_per_second / after.flops_per_second,
	                      [KB_LATENCY] = after.latency_ns / before.latency_ns}};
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
