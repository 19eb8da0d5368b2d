#include "stats/statistics.h"

#include "base/error.h"

#include <stdlib.h>

/* Whole-number arithmetic, so that a verifier in any language gets the same figures. */
__extension__ typedef unsigned __int128 wide;

enum { MEDIAN, MEAN, P05, P95, MINIMUM, MAXIMUM, MAD, STD, STATISTICS };

static const char *const names[STATISTICS] = {"median", "mean", "p05", "p95", "minimum", "maximum", "mad", "std"};

static int by_value(const void *a, const void *b)
{
	return (*(const uint64_t *)a > *(const uint64_t *)b) - (*(const uint64_t *)a < *(const uint64_t *)b);
}

uint64_t *kb_sorted_copy(const uint64_t *ns, size_t count)
{
	uint64_t *copy = calloc(count, sizeof *copy);

	if (copy != NULL)
		qsort(memcpy(copy, ns, count * sizeof *copy), count, sizeof *copy, by_value);
	return copy;
}

static wide total(const uint64_t *ns, size_t count)
{
	wide sum = 0;

	for (size_t i = 0; i < count; i++)
		sum += ns[i];
	return sum;
}

/* Interpolated linearly and rounded half up. */
static uint64_t percentile(const uint64_t *sorted, size_t count, size_t percent)
{
	size_t index = (count - 1) * percent / 100, hundredths = (count - 1) * percent % 100;

	if (hundredths == 0)
		return sorted[index];
	return sorted[index] + ((sorted[index + 1] - sorted[index]) * hundredths + 50) / 100;
}

static kb_status compute(uint64_t out[STATISTICS], const kb_samples *samples, kb_error *err)
{
	size_t count = samples->count;
	uint64_t *sorted = kb_sorted_copy(samples->ns, count);
	wide sum = total(samples->ns, count);
	long double mean = (long double)sum / (long double)count, squares = 0;

	if (sorted == NULL)
		return kb_fail_memory(err);
	out[MEAN] = (uint64_t)((2 * sum + count) / (2 * (wide)count));
	out[MEDIAN] = percentile(sorted, count, 50);
	out[P05] = percentile(sorted, count, 5);
	out[P95] = percentile(sorted, count, 95);
	out[MINIMUM] = sorted[0];
	out[MAXIMUM] = sorted[count - 1];
	for (size_t i = 0; i < count; i++) {
		squares += ((long double)sorted[i] - mean) * ((long double)sorted[i] - mean);
		sorted[i] = sorted[i] > out[MEDIAN] ? sorted[i] - out[MEDIAN] : out[MEDIAN] - sorted[i];
	}
	out[STD] = (uint64_t)llroundl(sqrtl(squares / (long double)count));
	qsort(sorted, count, sizeof *sorted, by_value);
	out[MAD] = percentile(sorted, count, 50);
	free(sorted);
	return KB_OK;
}

static kb_status store(json_t *record, const uint64_t values[STATISTICS], json_int_t count, const char *primary,
                       kb_error *err)
{
	json_t *run_spec = kb_json_at(record, "run.spec");

	KB_PASS(kb_json_set(run_spec, "timing",
	                    json_pack("{ss sI s{}}", "primaryStatistic", primary, "samples", count, "latencyNs"), err));
	/* KernelIndex has no place for the standard deviation in "latencyNs". */
	for (int i = 0; i < STD; i++)
		KB_PASS(kb_json_set(kb_json_at(run_spec, "timing.latencyNs"), names[i],
		                    json_integer((json_int_t)values[i]), err));
	return kb_json_set(run_spec, "measurements",
	                   json_pack("[{ss ss ss sI sI}]", "metric", "latency", "unit", "ns", "statistic", names[STD],
	                             "value", (json_int_t)values[STD], "sampleCount", count),
	                   err);
}

kb_status kb_statistics_store(json_t *record, const kb_samples *samples, kb_primary primary, kb_error *err)
{
	uint64_t values[STATISTICS];

	KB_PASS(compute(values, samples, err));
	return store(record, values, (json_int_t)samples->count, kb_primary_names[primary], err);
}

kb_status kb_statistics_restate(json_t *record, const kb_record *stated, kb_error *err)
{
	uint64_t values[STATISTICS];

	for (int i = 0; i < STATISTICS; i++)
		values[i] = (uint64_t)fmax(kb_record_statistic_ns(stated, names[i]), 0);
	return store(record, values, stated->sample_count, stated->primary, err);
}

static kb_status check_figure(const char *name, double stated, const uint64_t values[STATISTICS], kb_error *err)
{
	for (int i = 0; i < STATISTICS; i++) {
		if (!kb_text_equal(name, names[i]))
			continue;
		/* Only the standard deviation passes through floating point. */
		if (fabs(stated - (double)values[i]) <= (i == STD))
			return KB_OK;
		return kb_fail(err, KB_ECLAIM, "the %s is stated as %.16g ns, but the samples give %.16g ns", name,
		               stated, (double)values[i]);
	}
	return kb_fail(err, KB_ECLAIM, "the %s is not a statistic that the samples define", name);
}

static kb_status check_count(double stated, const kb_samples *samples, kb_error *err)
{
	if (stated == (double)samples->count)
		return KB_OK;
	return kb_fail(err, KB_ECLAIM, "%.16g samples are stated, but there are %zu", stated, samples->count);
}

kb_status kb_statistics_check(const kb_record *record, const kb_samples *samples, kb_error *err)
{
	uint64_t values[STATISTICS];
	bool has_primary = false;

	KB_EACH (latency, record->latencies)
		has_primary |= kb_text_equal(latency->name, record->primary);
	if (!has_primary)
		return kb_fail(err, KB_ECLAIM, "there are samples, but the primary statistic is not stated");
	KB_PASS(compute(values, samples, err));
	KB_PASS(check_count((double)record->sample_count, samples, err));
	KB_EACH (latency, record->latencies)
		KB_PASS(check_figure(latency->name, latency->ns, values, err));
	KB_EACH (stated, record->measurements) {
		if (!kb_text_equal(stated->metric, "latency"))
			continue;
		KB_PASS(check_figure(stated->statistic, stated->value * kb_unit_ns(stated->unit), values, err));
		if (stated->sample_count != NULL)
			KB_PASS(check_count(json_number_value(stated->sample_count), samples, err));
	}
	return KB_OK;
}

kb_status kb_launch_values(double **out, const kb_samples *samples, bool by_mean, kb_error *err)
{
	if ((*out = calloc(samples->launches + 1, sizeof **out)) == NULL)
		return kb_fail_memory(err);
	for (size_t launch = 0, count; launch < samples->launches; launch++) {
		const uint64_t *ns = kb_samples_launch(&count, samples, launch);
		uint64_t *sorted = kb_sorted_copy(ns, count), middle_pair;

		if (sorted == NULL)
			return kb_fail_memory(err);
		middle_pair = sorted[(count - 1) / 2] + sorted[count / 2];
		(*out)[launch] = by_mean ? (double)total(ns, count) / (double)count : (double)middle_pair / 2;
		free(sorted);
	}
	return KB_OK;
}
