#include "stats/patterns.h"

#include "base/error.h"
#include "stats/statistics.h"

#include <stdlib.h>

/* About what reading the monotonic clock costs. */
enum { CLOCK_READING_NS = 25, QUARTER_MIN = 3 };

static int by_value(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

typedef struct {
	double low, median, high;
} quartiles;

static quartiles quartiles_of(double *room, const uint64_t *ns, size_t count)
{
	for (size_t i = 0; i < count; i++)
		room[i] = (double)ns[i];
	qsort(room, count, sizeof *room, by_value);
	return (quartiles){room[count / 4], room[count / 2], room[count - 1 - count / 4]};
}

static kb_status find_drift(kb_list *out, const kb_samples *samples, double margin, double resolution, kb_error *err)
{
	double *room = calloc(samples->count, sizeof *room), worst = 1;
	size_t drifting = 0;

	if (room == NULL)
		return kb_fail_memory(err);
	for (size_t launch = 0, count; launch < samples->launches; launch++) {
		const uint64_t *ns = kb_samples_launch(&count, samples, launch);
		quartiles first, last;
		double ratio;

		if (count / 4 < QUARTER_MIN)
			continue;
		first = quartiles_of(room, ns, count / 4);
		last = quartiles_of(room, ns + count - count / 4, count / 4);
		ratio = last.median / first.median;
		if (!isfinite(log(ratio)) || fabs(log(ratio)) <= log1p(margin) ||
		    fmax(last.low - first.high, first.low - last.high) <= resolution)
			continue;
		drifting++;
		if (fabs(log(ratio)) > fabs(log(worst)))
			worst = ratio;
	}
	if (drifting > 0)
		kb_list_printf(out,
		               "the samples drift within %zu of %zu launches, by up to %+.0f%% from first to last; %s",
		               drifting, samples->launches, 100 * (worst - 1),
		               worst < 1 ? "more warm-up may help" : "the device may be heating up");
	free(room);
	return KB_OK;
}

/* `values` are sorted. */
static void find_groups(kb_list *out, const double *values, size_t count, double margin, double resolution)
{
	char times[2][32];

	for (size_t split = 2; split + 2 <= count; split++) {
		double gap = values[split] - values[split - 1];
		double width = fmax(values[split - 1] - values[0], values[count - 1] - values[split]);

		if (gap > 3 * width && gap > resolution && gap > margin / 2 * values[split - 1])
			kb_list_printf(out, "the launches fall into two groups, %zu near %s and %zu near %s", split,
			               kb_duration_format(times[0], sizeof times[0], values[split / 2]), count - split,
			               kb_duration_format(times[1], sizeof times[1], values[(split + count) / 2]));
	}
}

static void find_shortness(kb_list *out, double typical, const kb_protocol *protocol, double margin, double resolution)
{
	bool has_latency = kb_text_equal(protocol->timer, KB_TIMER_EVENTS) && protocol->method != 2;
	char times[2][32];

	if (resolution >= typical * margin / 2)
		kb_list_printf(out, "at %s the kernel is too short for a timer that resolves %s; time a larger shape%s",
		               kb_duration_format(times[0], sizeof times[0], typical),
		               kb_duration_format(times[1], sizeof times[1], resolution),
		               has_latency ? ", or at least leave out launch latency with --method 2" : "");
}

kb_status kb_patterns_find(kb_list *out, const kb_samples *samples, const kb_protocol *protocol, kb_error *err)
{
	double margin = protocol->margin, *values = NULL;
	double resolution = fmax((double)protocol->resolution_ns,
	                         kb_text_equal(protocol->timer, KB_TIMER_CLOCK) ? CLOCK_READING_NS : 1);
	kb_status rc;

	if (samples->launches == 0)
		return KB_OK;
	KB_TRY(find_drift(out, samples, margin, resolution, err));
	KB_TRY(kb_launch_values(&values, samples, protocol->statistic == KB_PRIMARY_MEAN, err));
	qsort(values, samples->launches, sizeof *values, by_value);
	find_groups(out, values, samples->launches, margin, resolution);
	find_shortness(out, values[samples->launches / 2], protocol, margin, resolution);
	rc = kb_list_check(out, err);
done:
	free(values);
	return rc;
}
