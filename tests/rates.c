/* Prints the tables of error rates in doc/verdict.md, by putting simulated launches through the library's verdict. */
#include "base/error.h"
#include "stats/calibration.h"
#include "stats/plausible.h"
#include "stats/verdict.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { TRIALS = 5000, LAUNCHES = 5, SUMMARY_SAMPLES = 100 };

#define MARGIN 0.05
#define LAUNCH_NOISE 0.01
#define CALIBRATION_NOISE 0.005
#define TIME_NS 2.66e6

/* `noise` and `machines` are standard deviations of a logarithm: from launch to launch, and from machine to machine. */
typedef struct {
	double ratio, noise, machines;
} scenario;

/* By Box and Muller's method. POSIX fixes the sequence of erand48, so the table is the same everywhere. */
static double normal(unsigned short state[3])
{
	double radius = sqrt(-2 * log(1 - erand48(state)));

	return radius * cos(2 * M_PI * erand48(state));
}

static kb_timing measure(double values[LAUNCHES], double time, const scenario *what, unsigned short state[3])
{
	double machine = what->machines * normal(state);

	for (size_t i = 0; i < LAUNCHES; i++)
		values[i] = time * exp(machine + what->noise * normal(state));
	return (kb_timing){.values = values, .launches = LAUNCHES, .resolution = 1};
}

/* One launch as KernelBench publishes it: to three figures. */
static kb_timing summarize(double mean, const scenario *what)
{
	double half = kb_half_third_figure(mean);

	return (kb_timing){.summary = round(mean / (2 * half)) * 2 * half,
	                   .summary_is_mean = true,
	                   .std = what->noise * mean,
	                   .count = SUMMARY_SAMPLES,
	                   .half_unit = half};
}

static void print_row(const scenario *what, bool from_summary)
{
	static const kb_verdict columns[] = {KB_VERDICT_EQUIVALENT, KB_VERDICT_INCONCLUSIVE, KB_VERDICT_SLOWER,
	                                     KB_VERDICT_FASTER};
	unsigned short state[3] = {1, 2, 3};
	int counts[KB_COUNT(columns)] = {0};

	for (int trial = 0; trial < TRIALS; trial++) {
		double before[LAUNCHES], after[LAUNCHES];
		kb_timing old_timing = measure(before, TIME_NS, what, state);
		kb_timing new_timing = measure(after, TIME_NS * what->ratio, what, state);
		kb_verdict verdict;

		if (from_summary)
			old_timing = summarize(before[0], what);
		verdict = kb_verdict_judge(&old_timing, &new_timing, MARGIN).verdict;
		for (size_t i = 0; i < KB_COUNT(columns); i++)
			counts[i] += verdict == columns[i];
	}
	printf("| %s | %.3f | %g%% | %g%% |", from_summary ? "summary" : "samples", what->ratio, 100 * what->noise,
	       100 * what->machines);
	for (size_t i = 0; i < KB_COUNT(columns); i++)
		printf(" %.2f%% |", 100.0 * counts[i] / TRIALS);
	putchar('\n');
}

/* One side on a machine of its own. Its three speeds are drawn `together` or each alone, and `bound` sets its time. */
static kb_calibration measure_calibrated(double values[LAUNCHES], double time, double machines, bool together,
                                         kb_resource bound, unsigned short state[3])
{
	double slowness[KB_RESOURCES], seen[KB_RESOURCES];

	for (size_t i = 0; i < KB_RESOURCES; i++) {
		slowness[i] = together && i > 0 ? slowness[0] : exp(machines * normal(state));
		seen[i] = slowness[i] * exp(CALIBRATION_NOISE * normal(state));
	}
	measure(values, time * slowness[bound], &(scenario){.noise = LAUNCH_NOISE}, state);
	return (kb_calibration){1 / seen[KB_BANDWIDTH], 1 / seen[KB_ARITHMETIC], seen[KB_LATENCY]};
}

/* Shares of the reruns, in percent. */
typedef struct {
	double reproduced, explained, accounted_for, unexplained, inconclusive;
} outcomes;

static outcomes simulate_calibrated(double ratio, double machines, bool together)
{
	const double share = 100.0 / TRIALS;
	unsigned short state[3] = {1, 2, 3};
	outcomes found = {0};

	for (int trial = 0; trial < TRIALS; trial++) {
		kb_resource bound = (kb_resource)(trial % KB_RESOURCES);
		double before[LAUNCHES], after[LAUNCHES];
		kb_calibration old_timing = measure_calibrated(before, TIME_NS, machines, together, bound, state);
		kb_calibration new_timing =
		        measure_calibrated(after, TIME_NS * ratio, machines, together, bound, state);
		kb_judgement judged =
		        kb_verdict_judge(&(kb_timing){.values = before, .launches = LAUNCHES, .resolution = 1},
		                         &(kb_timing){.values = after, .launches = LAUNCHES, .resolution = 1}, MARGIN);
		kb_allowance allowance = kb_slowdown_allow(kb_calibration_slowdown(old_timing, new_timing), judged.low,
		                                           judged.high, MARGIN);

		if (judged.verdict == KB_VERDICT_EQUIVALENT) {
			found.reproduced += share;
		} else if (judged.verdict == KB_VERDICT_INCONCLUSIVE) {
			found.inconclusive += share;
		} else if (kb_allowance_explains(allowance, judged.verdict)) {
			found.explained += share;
			found.accounted_for += allowance.verdict == KB_VERDICT_EQUIVALENT ? share : 0;
		} else {
			found.unexplained += share;
		}
	}
	return found;
}

static void print_calibrated_row(double machines, bool together)
{
	outcomes honest = simulate_calibrated(1, machines, together),
	         shifted = simulate_calibrated(1.1, machines, together);

	printf("| %s | %g%% | %.2f%% | %.2f%% | %.2f%% | %.2f%% | %.2f%% |\n", together ? "together" : "apart",
	       100 * machines, honest.reproduced + honest.explained, honest.inconclusive, honest.unexplained,
	       shifted.explained, shifted.accounted_for);
}

int main(void)
{
	static const scenario scenarios[] = {{1, 0.01, 0},       {1.05, 0.01, 0},  {1 / 1.05, 0.01, 0}, {1.1, 0.01, 0},
	                                     {1 / 1.1, 0.01, 0}, {1, 0.03, 0},     {1, 0.01, 0.01},     {1, 0.01, 0.03},
	                                     {1.1, 0.01, 0.01},  {1.1, 0.01, 0.03}};
	static const double machines[] = {0.01, 0.03, 0.1};

	for (int from_summary = 0; from_summary <= 1; from_summary++)
		for (size_t i = 0; i < KB_COUNT(scenarios); i++)
			print_row(&scenarios[i], from_summary);
	for (int together = 1; together >= 0; together--)
		for (size_t i = 0; i < KB_COUNT(machines); i++)
			print_calibrated_row(machines[i], together);
	return 0;
}
