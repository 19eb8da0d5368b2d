#include "publish/scale.h"

#include <math.h>

static void add_tick(kb_scale *self, double value)
{
	if (self->tick_count < KB_TICKS_MAX)
		self->ticks[self->tick_count++] = value;
}

static kb_scale linear_scale(double greatest)
{
	double power = pow(10, floor(log10(greatest / 5))), least_step = greatest / 5 / power;
	double step = power * (least_step <= 1 ? 1 : least_step <= 2 ? 2 : least_step <= 5 ? 5 : 10);
	int steps = (int)ceil(greatest / step);
	kb_scale self = {.range = {0, steps * step}};

	for (int i = 0; i <= steps; i++)
		add_tick(&self, i * step);
	return self;
}

static kb_scale log_scale(kb_range figures)
{
	int first = (int)floor(log10(figures.low)), last = (int)ceil(log10(figures.high));
	int step = (last - first) / 7 + 1;
	kb_scale self = {.is_log = true};

	/* Few decades have room for 3 between them, which also keeps the ends near the figures. */
	for (int power = first; power < last + step; power += step) {
		double value = pow(10, power);
		bool has_threes = last - first <= 3;

		if (!has_threes || (3 * value > figures.low && 0.3 * value < figures.high))
			add_tick(&self, value);
		if (has_threes && value < figures.high)
			add_tick(&self, 3 * value);
	}
	self.range = (kb_range){self.ticks[0], self.ticks[self.tick_count - 1]};
	return self;
}

kb_scale kb_scale_of_figures(kb_range figures, double log_from)
{
	/* So that no step or end can overflow, whatever work a workload states. */
	figures = (kb_range){fmin(fmax(figures.low, 1e-100), 1e100), fmin(fmax(figures.high, 1e-100), 1e100)};
	return figures.high > log_from * figures.low ? log_scale(figures) : linear_scale(figures.high);
}

static double widest_gap(const kb_scale *self, const double *sizes, size_t count)
{
	double widest = 0;

	for (size_t i = 1; i < count; i++)
		widest = fmax(widest, kb_scale_place(self, sizes[i]) - kb_scale_place(self, sizes[i - 1]));
	return widest;
}

kb_scale kb_scale_of_sizes(const double *sizes, size_t count, double gap)
{
	kb_scale self = {.range = {sizes[0], sizes[count - 1]}}, logarithmic = {self.range, .is_log = true};

	if (sizes[0] > 0 && widest_gap(&logarithmic, sizes, count) < 0.9 * widest_gap(&self, sizes, count))
		self = logarithmic;
	add_tick(&self, sizes[0]);
	for (size_t i = 1; i + 1 < count && self.tick_count + 1 < KB_TICKS_MAX; i++) {
		double at = kb_scale_place(&self, sizes[i]);

		if (at - kb_scale_place(&self, self.ticks[self.tick_count - 1]) >= gap && 1 - at >= gap)
			add_tick(&self, sizes[i]);
	}
	add_tick(&self, sizes[count - 1]);
	return self;
}

double kb_scale_place(const kb_scale *scale, double value)
{
	kb_range range = scale->range;
	double share = scale->is_log ? log(value / range.low) / log(range.high / range.low)
	                             : (value - range.low) / (range.high - range.low);

	return fmin(fmax(share, 0), 1);
}
