#include "publish/histogram.h"

#include "stats/statistics.h"

#include <stdlib.h>

enum { TEXT_BINS = 40 };

kb_range kb_samples_range(const kb_samples *samples)
{
	uint64_t *sorted = samples->count > 0 ? kb_sorted_copy(samples->ns, samples->count) : NULL;
	kb_range range = {NAN, NAN};

	if (sorted != NULL) {
		size_t last = samples->count - 1, most = last - last / 20;

		range.low = (double)sorted[0];
		range.high = fmin((double)sorted[last], range.low + 1.5 * ((double)sorted[most] - range.low));
	}
	free(sorted);
	return range;
}

size_t kb_histogram_fill(size_t *bins, size_t count, const kb_samples *samples, kb_range range)
{
	size_t fullest = 0;

	memset(bins, 0, count * sizeof *bins);
	for (size_t i = 0; i < samples->count; i++) {
		double place = ((double)samples->ns[i] - range.low) / (range.high - range.low) * (double)count;
		size_t *bin = &bins[(size_t)fmin(fmax(place, 0), (double)count - 1)];

		if (++*bin > fullest)
			fullest = *bin;
	}
	return fullest;
}

void kb_histogram_write(kb_buf *out, const kb_samples *samples)
{
	static const char *const blocks[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
	kb_range range = kb_samples_range(samples);
	size_t bins[TEXT_BINS], fullest, beyond = 0;
	char time[32];

	if (!(range.high > range.low))
		return;
	fullest = kb_histogram_fill(bins, TEXT_BINS, samples, range);
	kb_buf_printf(out, "%s |", kb_duration_format(time, sizeof time, range.low));
	for (size_t i = 0; i < TEXT_BINS; i++)
		kb_buf_puts(out, blocks[(size_t)ceil(8.0 * (double)bins[i] / (double)fullest)]);
	for (size_t i = 0; i < samples->count; i++)
		beyond += (double)samples->ns[i] > range.high;
	kb_buf_printf(out, "| %s%s", kb_duration_format(time, sizeof time, range.high), beyond > 0 ? " and above" : "");
}
