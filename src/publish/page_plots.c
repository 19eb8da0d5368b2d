/*
 * The report's plots against size. As in its other charts, text and marks are placed in percent of the width and lines
 * in a box that is stretched. An implementation has a colour, a marker and a dash, so that any two of them can go.
 */
#include "base/index.h"
#include "compare/compare.h"
#include "publish/escape.h"
#include "publish/facts.h"
#include "publish/page.h"
#include "publish/plots.h"
#include "publish/scale.h"
#include "verify/bundle.h"
#include "verify/figures.h"

#include <stdlib.h>

enum { PLOTS_MAX = 48, HEIGHT = 210, BOX_WIDTH = 1000, DASHES = 4, LISTED_MAX = 6, LABEL_CHARACTERS = 12 };
/* The plot's width on a phone, in characters of a label. */
enum { NARROW_CHARACTERS = 34 };

static const char *const markers[KB_PLOT_STYLES / 2] = {
        "M-3.6 0a3.6 3.6 0 1 0 7.2 0a3.6 3.6 0 1 0-7.2 0z",
        "M-3.2-3.2h6.4v6.4h-6.4z",
        "M0-4.6l4.2 7.4h-8.4z",
        "M0-4.6l4.2 4.6l-4.2 4.6l-4.2-4.6z",
        "M0 4.6l4.2-7.4h-8.4z",
        "M-1.3-4.5h2.6v3.2h3.2v2.6h-3.2v3.2h-2.6v-3.2h-3.2v-2.6h3.2z",
        "M-4-4l8 8v-8l-8 8z",
};

typedef struct {
	kb_buf *out;
	const kb_plots *all;
	const kb_plot *plot;
	kb_quantity quantity;
	kb_scale across, up;
} drawing;

static void start_style(kb_buf *out, size_t style)
{
	kb_buf_printf(out, "<g class=\"colour%zu dash%zu%s\">", style % KB_COUNT(markers), style % DASHES,
	              style >= KB_COUNT(markers) ? " hollow" : "");
}

static const char *marker_of(size_t style)
{
	return markers[style % KB_COUNT(markers)];
}

static double figure_of(const kb_plot_point *point, kb_quantity quantity)
{
	double figure = kb_run_figure(point->run, quantity);

	return figure > 0 ? figure : NAN;
}

/* Implementations that state different work for one shape can be compared only by their times. */
static bool shows_rate(const kb_plot *plot, kb_quantity rate, kb_arena *arena)
{
	kb_index first = {0};
	bool has_rate = false, is_fair = true;
	kb_error unused;

	for (size_t i = 0; is_fair && i < plot->points.count; i++) {
		const kb_bundle *run = plot->points.items[i].run;
		const char *shape = run->identity.axes_text;
		double work = kb_work_amount(&run->result.plan.workload, rate);

		if (isnan(figure_of(&plot->points.items[i], KB_TIME)))
			continue;
		if (!kb_index_has(&first, shape))
			arena->failed |= kb_index_set(&first, shape, i, &unused) != KB_OK;
		run = plot->points.items[kb_index_get(&first, shape)].run;
		is_fair = fabs(work - kb_work_amount(&run->result.plan.workload, rate)) <= 1e-9 * work;
		has_rate = true;
	}
	kb_index_dispose(&first);
	return has_rate && is_fair;
}

static int by_value(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Large sizes are mostly powers of two. */
static void put_size(kb_buf *out, const kb_plot *plot, double size)
{
	static const char *const prefixes[] = {"", "Ki", "Mi", "Gi", "Ti"};
	size_t prefix = 0;

	KB_EACH (point, plot->points) {
		if (point->size_text == NULL || point->size != size)
			continue;
		kb_buf_add(out, point->size_text, kb_text_prefix(point->size_text, LABEL_CHARACTERS));
		kb_buf_puts(out,
		            point->size_text[kb_text_prefix(point->size_text, LABEL_CHARACTERS)] != '\0' ? "…" : "");
		return;
	}
	for (bool is_long = size >= 1e5; is_long && fmod(size, 1024) == 0 && prefix + 1 < KB_COUNT(prefixes); prefix++)
		size /= 1024;
	kb_buf_printf(out, "%.*g%s", fabs(size) < 1e6 ? 6 : 3, size, prefixes[prefix]);
}

static kb_scale scale_across(const kb_plot *plot, kb_arena *arena)
{
	double *sizes = kb_arena_alloc(arena, plot->points.count, sizeof *sizes), longest = 0;
	size_t count = 0;
	kb_buf label = {0};
	kb_scale scale;

	if (sizes == NULL)
		return (kb_scale){0};
	for (size_t i = 0; i < plot->points.count; i++)
		sizes[i] = plot->points.items[i].size;
	qsort(sizes, plot->points.count, sizeof *sizes, by_value);
	for (size_t i = 0; i < plot->points.count; i++)
		if (count == 0 || sizes[i] != sizes[count - 1])
			sizes[count++] = sizes[i];
	/* With all the labels that there is room for, the longest says how many there can be. */
	for (int pass = 0; pass < 2; pass++) {
		scale = kb_scale_of_sizes(sizes, count, (longest + 1) / NARROW_CHARACTERS);
		for (size_t i = 0; i < scale.tick_count; i++) {
			kb_buf_truncate(&label, 0);
			put_size(&label, plot, scale.ticks[i]);
			longest = fmax(longest, (double)label.len);
		}
	}
	kb_buf_dispose(&label);
	return scale;
}

static double unit_of(kb_quantity quantity)
{
	return kb_quantity_is_rate(quantity) ? kb_rate_measure(quantity).size : 1;
}

/* A rerun and another device get the scale of the runs beside them, so that the eye can compare heights. */
static kb_scale scale_up(const drawing *self)
{
	kb_range range = {NAN, NAN};

	KB_EACH (plot, *self->all) {
		if (!kb_text_equal(plot->title, self->plot->title))
			continue;
		KB_EACH (point, plot->points) {
			range.low = fmin(range.low, figure_of(point, self->quantity) / unit_of(self->quantity));
			range.high = fmax(range.high, figure_of(point, self->quantity) / unit_of(self->quantity));
		}
	}
	/* A rate levels off, and the level is what is looked for. A time grows with the size. */
	return kb_scale_of_figures(range, self->quantity == KB_TIME ? 20 : 200);
}

static double x_of(const drawing *self, double size)
{
	return 3 + 94 * kb_scale_place(&self->across, size);
}

static double y_of(const drawing *self, double figure)
{
	return HEIGHT * (1 - kb_scale_place(&self->up, figure / unit_of(self->quantity)));
}

static void put_tick(kb_buf *out, kb_quantity quantity, double value)
{
	static const char *const units[] = {"ns", "us", "ms", "s"};
	size_t unit = 0;

	for (; quantity == KB_TIME && value > 999.9 && unit + 1 < KB_COUNT(units); unit++)
		value /= 1000;
	kb_buf_printf(out, "%g", value);
	if (quantity == KB_TIME && value > 0)
		kb_buf_printf(out, " %s", units[unit]);
}

static void put_axes(const drawing *self)
{
	kb_buf *out = self->out, label = {0};

	for (size_t i = 0; i < self->up.tick_count; i++) {
		double y = y_of(self, self->up.ticks[i] * unit_of(self->quantity));

		kb_buf_printf(out,
		              "<line class=axis x1=0 x2=100%% y1=%.1f y2=%.1f /><text x=-6 y=%.1f text-anchor=end>", y,
		              y, y + 4);
		put_tick(out, self->quantity, self->up.ticks[i]);
		kb_buf_puts(out, "</text>");
	}
	for (size_t i = 0; i < self->across.tick_count; i++) {
		double x = x_of(self, self->across.ticks[i]);

		kb_buf_printf(
		        out,
		        "<line class=axis x1=%.2f%% x2=%.2f%% y1=0 y2=%d /><text x=%.2f%% y=%d text-anchor=middle>", x,
		        x, HEIGHT + 4, x, HEIGHT + 19);
		kb_buf_truncate(&label, 0);
		put_size(&label, self->plot, self->across.ticks[i]);
		kb_put_html(out, kb_buf_text(&label));
		kb_buf_puts(out, "</text>");
	}
	kb_buf_dispose(&label);
}

/* A case without a timing breaks the line, which would otherwise draw a figure for it. */
static void put_line(const drawing *self, const kb_plot_point *first, const kb_plot_point *end)
{
	char command = 'M';

	kb_buf_printf(self->out, "<svg height=%d viewBox=\"0 0 %d %d\" preserveAspectRatio=none><path class=curve d=\"",
	              HEIGHT, BOX_WIDTH, HEIGHT);
	for (const kb_plot_point *point = first; point < end; point++) {
		double figure = figure_of(point, self->quantity);

		if (!isnan(figure))
			kb_buf_printf(self->out, "%c%.1f %.1f", command, x_of(self, point->size) * BOX_WIDTH / 100,
			              y_of(self, figure));
		command = isnan(figure) ? 'M' : 'L';
	}
	kb_buf_puts(self->out, "\"/></svg>");
}

static kb_status put_point(const drawing *self, const kb_plot_point *point, kb_error *err)
{
	double figure = figure_of(point, self->quantity), x = x_of(self, point->size);
	kb_buf *out = self->out;
	kb_estimate time;

	if (isnan(figure))
		return KB_OK;
	KB_PASS(kb_result_estimate(&time, &point->run->result, err));
	if (time.low > 0) {
		double power = self->quantity == KB_TIME ? 1 : -1;

		kb_buf_printf(out, "<line class=whisker x1=%.2f%% x2=%.2f%% y1=%.1f y2=%.1f />", x, x,
		              y_of(self, figure * pow(time.low / time.value, power)),
		              y_of(self, figure * pow(time.high / time.value, power)));
	}
	kb_buf_printf(out, "<svg x=%.2f%% y=%.1f><path class=marker d=\"%s\"><title>", x, y_of(self, figure),
	              marker_of(point->style));
	kb_put_html(out, point->run->identity.implementation);
	kb_buf_puts(out, ", ");
	kb_put_html(out, point->run->identity.axes_text);
	kb_buf_puts(out, ": ");
	kb_quantity_put(out, self->quantity, figure);
	kb_buf_puts(out, "</title></path></svg>");
	return KB_OK;
}

static const kb_plot_point *end_of_series(const kb_plot *plot, const kb_plot_point *first)
{
	const kb_plot_point *end = first;

	while (end < plot->points.items + plot->points.count && end->style == first->style)
		end++;
	return end;
}

static void put_work(const drawing *self)
{
	kb_list expressions = {0};

	KB_EACH (point, self->plot->points) {
		const char *expression = kb_work_expression(&point->run->result.plan.workload, self->quantity);

		if (expression != NULL && !kb_list_has(&expressions, expression))
			kb_list_add(&expressions, expression);
	}
	kb_buf_printf(self->out, ", by the author's count of %s: <code>",
	              self->quantity == KB_FLOPS ? "operations" : "bytes");
	kb_facts_join(self->out, &expressions, "</code> or <code>", 2, kb_put_html);
	kb_buf_puts(self->out, "</code>");
	kb_list_dispose(&expressions);
}

static kb_status put_figure(drawing *self, kb_quantity quantity, kb_error *err)
{
	const char *name = quantity == KB_TIME ? "Time" : kb_rate_measure(quantity).name;
	const kb_plot *plot = self->plot;
	kb_buf *out = self->out;

	self->quantity = quantity;
	self->up = scale_up(self);
	kb_buf_printf(out, "<figure><h4>%s%s", name, self->up.is_log ? " (log scale)" : "");
	if (kb_quantity_is_rate(quantity))
		put_work(self);
	kb_buf_printf(out, "</h4><div class=inset><svg height=%d role=img aria-label=\"%s against ", HEIGHT + 26, name);
	kb_put_html(out, plot->size_label);
	kb_buf_puts(out, "; the table of runs has the figures\">");
	put_axes(self);
	for (const kb_plot_point *point = plot->points.items, *end; (end = end_of_series(plot, point)) > point;) {
		start_style(out, point->style);
		if (plot->is_joined)
			put_line(self, point, end);
		for (; point < end; point++)
			KB_PASS(put_point(self, point, err));
		kb_buf_puts(out, "</g>");
	}
	kb_buf_puts(out, "</svg><p class=\"size soft\">");
	kb_put_html(out, plot->size_label);
	kb_buf_printf(out, "%s</p></div></figure>", self->across.is_log ? " (log scale)" : "");
	return KB_OK;
}

static void put_legend(kb_buf *out, const kb_plot *plot)
{
	kb_buf_puts(out, "<ul class=legend>");
	for (const kb_plot_point *point = plot->points.items, *end; (end = end_of_series(plot, point)) > point;
	     point = end) {
		kb_buf_puts(out, "<li><svg height=12 aria-hidden=true>");
		start_style(out, point->style);
		kb_buf_puts(out, plot->is_joined ? "<line class=curve x1=0 x2=100% y1=6 y2=6 />" : "");
		kb_buf_printf(out, "<svg x=50%% y=6><path class=marker d=\"%s\"/></svg></g></svg>",
		              marker_of(point->style));
		kb_put_html(out, point->run->identity.implementation);
	}
	kb_buf_puts(out, "</ul>");
}

static void put_failures(kb_buf *out, const kb_plot *plot)
{
	kb_list failures = {0};

	KB_EACH (point, plot->points)
		if (isnan(figure_of(point, KB_TIME)))
			kb_list_printf(&failures, "%s at %s (%s)", point->run->identity.implementation,
			               point->run->identity.axes_text, point->run->info.status);
	kb_buf_puts(out, failures.count > 0 ? "<p class=bad><small>No timing: " : "");
	kb_facts_join(out, &failures, "; ", LISTED_MAX, kb_put_html);
	kb_buf_puts(out, failures.count > 0 ? ".</small></p>" : "");
	kb_list_dispose(&failures);
}

static kb_status put_plot(drawing *self, kb_arena *arena, kb_error *err)
{
	const kb_plot *plot = self->plot;
	bool has_timing = false, has_rate = false;
	kb_buf *out = self->out;

	kb_buf_puts(out, "<section class=\"card plot\"><h3>");
	kb_put_html(out, plot->title);
	kb_buf_printf(out, "</h3><p class=soft><small><b>%s</b> on ", kb_text_or(plot->rerun, "Timed"));
	kb_put_html(out, plot->machine);
	kb_buf_puts(out, "</small></p>");
	self->across = scale_across(plot, arena);
	for (kb_quantity rate = KB_FLOPS; rate <= KB_BYTES; rate++) {
		if (!shows_rate(plot, rate, arena))
			continue;
		KB_PASS(put_figure(self, rate, err));
		has_rate = true;
	}
	KB_EACH (point, plot->points)
		has_timing |= !isnan(figure_of(point, KB_TIME));
	if (has_timing && !has_rate)
		KB_PASS(put_figure(self, KB_TIME, err));
	if (has_timing)
		put_legend(out, plot);
	put_failures(out, plot);
	kb_buf_puts(out, "</section>\n");
	return KB_OK;
}

kb_status kb_page_plots(kb_buf *out, const kb_catalog *catalog, kb_error *err)
{
	kb_arena arena = {0};
	kb_plots plots = {0};
	size_t count;
	kb_status rc;

	KB_TRY(kb_plots_arrange(&plots, catalog, &arena, err));
	if ((count = plots.count) == 0)
		goto done;
	plots.count = count < PLOTS_MAX ? count : PLOTS_MAX;
	kb_buf_puts(out, "<h2>By size</h2><p class=soft>Each point is a run of the table below, with a bar for its 90% "
	                 "interval.</p><div class=\"grid plots\">");
	KB_EACH (plot, plots)
		KB_TRY(put_plot(&(drawing){.out = out, .all = &plots, .plot = plot}, &arena, err));
	kb_buf_puts(out, "</div>");
	if (count > plots.count)
		kb_buf_printf(
		        out,
		        "<p class=unsure>These are the first %zu of %zu plots. Choose others with <code>kbundle report "
		        "--where</code>.</p>",
		        plots.count, count);
	rc = kb_arena_check(&arena, err);
done:
	kb_arena_dispose(&arena);
	return rc;
}
