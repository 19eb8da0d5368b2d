/* Text and marks are placed in percent of the width, and paths in a box that is stretched, so that all stays sharp. */
#include "base/error.h"
#include "publish/histogram.h"
#include "publish/page.h"
#include "verify/bundle.h"
#include "verify/claim.h"

enum { BOX_WIDTH = 1000, PLOT_HEIGHT = 130, CLAIM_ROW = 34, BINS = 48, LAUNCH_LABELS_MAX = 20 };

static const char *const styles[] = {"stored", "rerun"};

/* From 0 to 100. */
static double place(kb_range range, double value)
{
	return fmin(fmax(100 * (value - range.low) / (range.high - range.low), 0), 100);
}

static void include(kb_range *range, double low, double high)
{
	range->low = fmin(range->low, low);
	range->high = fmax(range->high, high);
}

static kb_range padded(kb_range range, double share)
{
	double pad = fmax(range.high - range.low, range.high / 100) * share;

	return (kb_range){fmax(range.low - pad, 0), range.high + pad};
}

static void put_band(kb_buf *out, double from, double to, int top, int height)
{
	kb_buf_printf(out, "<rect class=band x=%.1f%% width=%.1f%% y=%d height=%d />", from, to - from, top, height);
}

static void put_rule(kb_buf *out, const char *class, double at, int top, int bottom)
{
	kb_buf_printf(out, "<line class=%s x1=%.1f%% x2=%.1f%% y1=%d y2=%d />", class, at, at, top, bottom);
}

static void put_level(kb_buf *out, const char *class, double from, double to, int y)
{
	kb_buf_printf(out, "<line class=%s x1=%.1f%% x2=%.1f%% y1=%d y2=%d />", class, from, to, y, y);
}

/* `text` needs no escaping. Near an edge it grows inwards. */
static void put_label(kb_buf *out, const char *class, double at, int y, const char *text)
{
	kb_buf_printf(out, "<text class=\"%s\" x=%.1f%% y=%d text-anchor=%s>%s</text>", class, at, y,
	              at < 30   ? "start"
	              : at > 70 ? "end"
	                        : "middle",
	              text);
}

static void put_interval(kb_buf *out, const char *class, kb_range range, kb_estimate figure, int y)
{
	if (!isnan(figure.low))
		put_level(out, class, place(range, figure.low), place(range, figure.high), y);
	kb_buf_printf(out, "<circle class=%s cx=%.1f%% cy=%d r=4 />", class, place(range, figure.value), y);
}

static void put_claim_row(kb_buf *out, const kb_stated_claim *claim, kb_estimate figure, kb_range range, int row)
{
	bool is_rerun = row > 0;
	kb_buf label = {0};

	kb_buf_puts(&label, is_rerun ? "here " : "paper ");
	if (isnan(figure.value)) {
		kb_buf_puts(&label, "no figure");
	} else {
		kb_claim_write_figure(&label, claim, figure, true);
		put_interval(out, styles[is_rerun], range, figure, row * CLAIM_ROW + 26);
	}
	put_label(out, styles[is_rerun], isnan(figure.value) ? 100 : place(range, figure.value), row * CLAIM_ROW + 16,
	          kb_buf_text(&label));
	kb_buf_dispose(&label);
}

void kb_chart_claim(kb_buf *out, const kb_stated_claim *claim, const kb_claim *const *reruns, size_t count)
{
	double bound = kb_claim_bound(claim), allowed = claim->fast_p.is_set ? bound : kb_claim_threshold(claim);
	int height = (int)(count + 1) * CLAIM_ROW + 6;
	kb_estimate stored = kb_estimate_of(claim->figure);
	kb_range range = {allowed, allowed};
	kb_buf label = {0};

	include(&range, fmin(stored.low, stored.value), fmax(stored.high, stored.value));
	for (size_t i = 0; i < count; i++)
		include(&range, fmin(reruns[i]->rerun.low, reruns[i]->rerun.value),
		        fmax(reruns[i]->rerun.high, reruns[i]->rerun.value));
	range = padded(range, 0.25);
	kb_buf_printf(out, "<figure><svg height=%d role=img aria-label=\"The measured figures against the claim\">",
	              height + 20);
	put_band(out, claim->at_most > 0 ? 0 : place(range, allowed), claim->at_most > 0 ? place(range, allowed) : 100,
	         0, height);
	put_rule(out, "mark", place(range, bound), 0, height + 4);
	put_level(out, "axis", 0, 100, height);
	kb_buf_puts(&label, "claimed ");
	kb_claim_write_figure(&label, claim, (kb_estimate){bound, NAN, NAN}, false);
	put_label(out, "", place(range, bound), height + 17, kb_buf_text(&label));
	put_claim_row(out, claim, stored, range, 0);
	for (size_t i = 0; i < count; i++)
		put_claim_row(out, claim, reruns[i]->rerun, range, (int)i + 1);
	kb_buf_puts(out, "</svg></figure>");
	kb_buf_dispose(&label);
}

void kb_chart_ratio(kb_buf *out, kb_estimate ratio, double margin)
{
	kb_range range = {-4 * log1p(margin), 4 * log1p(margin)};
	kb_estimate logs = {log(ratio.value), log(ratio.low), log(ratio.high)};

	if (isnan(logs.value))
		return;
	kb_buf_puts(out, "<svg height=18 aria-hidden=true>");
	put_level(out, "axis", 0, 100, 9);
	put_band(out, place(range, -log1p(margin)), place(range, log1p(margin)), 0, 18);
	put_interval(out, "rerun", range, logs, 9);
	kb_buf_puts(out, "</svg>");
}

static kb_range range_of(const kb_samples *const samples[2])
{
	kb_range range = kb_samples_range(samples[0]), other = kb_samples_range(samples[1]);

	include(&range, other.low, other.high);
	return range;
}

static void start_path(kb_buf *out, const char *kind, const char *style)
{
	kb_buf_printf(out, "<svg height=%d viewBox=\"0 0 %d %d\" preserveAspectRatio=none><path class=\"%s %s\" d=\"",
	              PLOT_HEIGHT, BOX_WIDTH, PLOT_HEIGHT, kind, style);
}

/* The launches take the columns from `first` on, of `columns` in all. */
static void put_dots(kb_buf *out, const kb_samples *samples, const char *style, kb_range range, size_t first,
                     size_t columns, size_t points)
{
	size_t stride = samples->count / points + 1;

	start_path(out, "dots", style);
	for (size_t launch = 0, count; launch < samples->launches; launch++) {
		const uint64_t *ns = kb_samples_launch(&count, samples, launch);

		for (size_t i = 0; i < count; i += stride)
			kb_buf_printf(
			        out, "M%.0f %.0fh0",
			        BOX_WIDTH * ((double)(first + launch) + 0.1 + 0.8 * ((double)i + 0.5) / (double)count) /
			                (double)columns,
			        PLOT_HEIGHT * (1 - place(range, (double)ns[i]) / 100));
	}
	kb_buf_puts(out, "\"/></svg>");
	for (size_t launch = 0; launch < samples->launches && columns <= LAUNCH_LABELS_MAX; launch++)
		kb_buf_printf(out, "<text class=%s x=%.1f%% y=%d text-anchor=middle>%zu</text>", style,
		              100 * ((double)(first + launch) + 0.5) / (double)columns, PLOT_HEIGHT + 17, launch + 1);
}

static void start_figure(kb_buf *out, const char *title, bool has_rerun, const char *more, const char *class)
{
	kb_buf_printf(
	        out,
	        "<figure><h4>%s: <span class=stored>stored</span>%s%s</h4><div class=\"%s\"><svg height=%d role=img aria-label=\"%s\">",
	        title, has_rerun ? ", <span class=rerun>rerun</span>" : "", more, class, PLOT_HEIGHT + 22, title);
}

void kb_chart_launches(kb_buf *out, const kb_bundle *stored, const kb_bundle *rerun, size_t points)
{
	const kb_samples none = {0}, *const samples[] = {rerun == NULL || stored != rerun ? &stored->result.samples
	                                                                                  : &none,
	                                                 rerun != NULL ? &rerun->result.samples : &none};
	size_t columns = samples[0]->launches + samples[1]->launches;
	kb_range range = padded(range_of(samples), 0.05);
	char time[32];

	if (!(range.high > range.low))
		return;
	start_figure(out, "Samples by launch", samples[1]->launches > 0, "", "inset");
	for (int i = 0; i <= 2; i++) {
		put_level(out, "axis", 0, 100, PLOT_HEIGHT * i / 2);
		kb_buf_printf(out, "<text x=-6 y=%d text-anchor=end>%s</text>", PLOT_HEIGHT * i / 2 + 4,
		              kb_duration_format(time, sizeof time, range.high - (range.high - range.low) * i / 2));
	}
	for (size_t style = 0; style < KB_COUNT(styles); style++)
		if (samples[style]->launches > 0)
			put_dots(out, samples[style], styles[style], range, style * samples[0]->launches, columns,
			         points);
	kb_buf_puts(out, "</svg></div></figure>");
}

static void put_area(kb_buf *out, const kb_samples *samples, const char *style, kb_range range)
{
	size_t bins[BINS], fullest = kb_histogram_fill(bins, BINS, samples, range);

	start_path(out, "area", style);
	kb_buf_printf(out, "M0 %d", PLOT_HEIGHT);
	for (size_t i = 0; i < BINS; i++)
		if (i == 0 || bins[i] != bins[i - 1])
			kb_buf_printf(out, "H%zuV%.0f", i * BOX_WIDTH / BINS,
			              PLOT_HEIGHT * (1 - 0.95 * (double)bins[i] / (double)fullest));
	kb_buf_printf(out, "H%dV%d\"/></svg>", BOX_WIDTH, PLOT_HEIGHT);
}

void kb_chart_distributions(kb_buf *out, const kb_listed *stored, const kb_bundle *rerun)
{
	const kb_result *result = &stored->bundle->result;
	const kb_samples none = {0}, *const samples[] = {rerun == NULL || stored->bundle != rerun ? &result->samples
	                                                                                          : &none,
	                                                 rerun != NULL ? &rerun->result.samples : &none};
	double margin = result->plan.protocol.margin, time = stored->time_ns.value;
	bool has_band =
	        rerun == NULL || (rerun != stored->bundle && !kb_text_equal(rerun->result.verdict, "not-comparable"));
	kb_range range = range_of(samples);
	char text[96] = "";

	if (isnan(range.low) || isnan(time))
		return;
	include(&range, time / (1 + margin), time * (1 + margin));
	range = padded(range, 0.05);
	if (has_band)
		kb_format(text, sizeof text, ", <span class=band>margin of %g%%</span>", 100 * margin);
	start_figure(out, "Distribution", samples[1]->launches > 0, text, "");
	if (has_band)
		put_band(out, place(range, time / (1 + margin)), place(range, time * (1 + margin)), 0, PLOT_HEIGHT);
	put_rule(out, "mark", place(range, time), 0, PLOT_HEIGHT);
	for (size_t style = 0; style < KB_COUNT(styles); style++)
		if (samples[style]->launches > 0)
			put_area(out, samples[style], styles[style], range);
	for (int i = 0; i <= 2; i++)
		put_label(out, "", 50 * i, PLOT_HEIGHT + 17,
		          kb_duration_format(text, sizeof text, range.low + (range.high - range.low) * i / 2));
	kb_buf_puts(out, "</svg></div></figure>");
}
