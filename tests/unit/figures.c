/* The intervals of claims over several cases, and the axes of plots. */
#include "unit.h"

#include "base/error.h"
#include "model/quantity.h"
#include "publish/scale.h"
#include "stats/estimate.h"

#include <stdlib.h>

static kb_log_sum figure_of(double value, double error, double freedom)
{
	kb_log_sum figure = {0};

	kb_log_sum_add(&figure, (kb_log_mean){log(value), error * error, freedom}, 1);
	return figure;
}

/* The quantiles are SciPy's, at 1 - 0.05 / count and at 0.95. */
static void only_the_end_that_luck_could_move_is_widened(void **state)
{
	static const struct {
		size_t count;
		double freedom, wide, plain;
	} cases[] = {
	        {1, 4, 2.131846786, 2.131846786},
	        {20, 4, 5.597568367, 2.131846786},
	        {1000, 2.5, 46.024215247, 2.558218614},
	};
	size_t index;

	(void)state;
	for (size_t i = 0; i < KB_COUNT(cases); i++) {
		kb_log_sum *figures = calloc(cases[i].count, sizeof *figures);
		kb_estimate best, worst;

		assert_non_null(figures);
		for (size_t j = 0; j < cases[i].count; j++)
			figures[j] = figure_of(2, 0.01, cases[i].freedom);
		best = kb_extreme_estimate(&index, figures, cases[i].count, true);
		worst = kb_extreme_estimate(&index, figures, cases[i].count, false);
		free(figures);
		assert_near(log(2 / best.low) / 0.01 / cases[i].wide, 1, 1e-6);
		assert_near(log(best.high / 2) / 0.01 / cases[i].plain, 1, 1e-6);
		assert_near(log(2 / worst.low) / 0.01 / cases[i].plain, 1, 1e-6);
		assert_near(log(worst.high / 2) / 0.01 / cases[i].wide, 1, 1e-6);
	}
}

static void each_end_comes_from_the_case_that_decides_it(void **state)
{
	kb_log_sum figures[] = {figure_of(2, 1e-9, 4), figure_of(2.1, 0.1, 4), figure_of(1, 1e-9, 4)};
	size_t index;
	kb_estimate best = kb_extreme_estimate(&index, figures, 3, true);

	(void)state;
	assert_int_equal(index, 1);
	assert_near(best.value, 2.1, 1e-9);
	assert_near(best.low, 2, 1e-6);
	kb_extreme_estimate(&index, figures, 3, false);
	assert_int_equal(index, 2);
	figures[2] = figure_of(1, NAN, NAN);
	assert_true(isnan(kb_extreme_estimate(&index, figures, 3, true).high));
	assert_true(isnan(kb_linked_estimate(figures, 3).low));
	figures[2].sum = NAN;
	assert_true(isnan(kb_extreme_estimate(&index, figures, 3, true).value));
}

static void more_cases_do_not_narrow_the_mean_of_times(void **state)
{
	kb_log_sum figures[] = {figure_of(1, 0.01, 4), figure_of(4, 0.01, 4)};
	kb_estimate mean = kb_linked_estimate(figures, 2);

	(void)state;
	assert_near(mean.value, 2, 1e-9);
	assert_near(mean.high, 2 * exp(0.02131846786), 1e-7);
}

static void a_figure_has_four_digits(void **state)
{
	kb_buf text = {0};
	static const double values[] = {9.9996, 612.34, 0.00312, 15304.6, 1e-9};

	(void)state;
	for (size_t i = 0; i < KB_COUNT(values); i++) {
		kb_figure_put(&text, values[i]);
		kb_buf_puts(&text, " ");
	}
	assert_string_equal(kb_buf_text(&text), "10.00 612.3 0.003120 15305 1e-09 ");
	kb_buf_dispose(&text);
}

static void an_axis_covers_its_figures_with_a_few_ticks(void **state)
{
	(void)state;
	for (int i = -40; i < 40; i++)
		for (int j = 0; j < 60; j++) {
			kb_range figures = {pow(1.7, i), pow(1.7, i + j)};
			kb_scale scale = kb_scale_of_figures(figures, 20);

			assert_true(scale.is_log == (j > 5));
			assert_true(scale.range.low <= figures.low && scale.range.high >= figures.high);
			assert_in_range(scale.tick_count, 3, 9);
			assert_near(kb_scale_place(&scale, scale.ticks[scale.tick_count - 1]), 1, 1e-9);
		}
}

static void sizes_are_logarithmic_only_if_that_spreads_them(void **state)
{
	(void)state;
	assert_true(kb_scale_of_sizes((double[]){128, 256, 512}, 3, 0.1).is_log);
	assert_false(kb_scale_of_sizes((double[]){128, 256, 384, 512}, 4, 0.1).is_log);
	assert_false(kb_scale_of_sizes((double[]){0, 1, 10, 100}, 4, 0.1).is_log);
	assert_int_equal(kb_scale_of_sizes((double[]){0, 1, 50, 99, 100}, 5, 0.1).tick_count, 3);
}

int test_figures(void)
{
	static const struct CMUnitTest tests[] = {
	        cmocka_unit_test(only_the_end_that_luck_could_move_is_widened),
	        cmocka_unit_test(each_end_comes_from_the_case_that_decides_it),
	        cmocka_unit_test(more_cases_do_not_narrow_the_mean_of_times),
	        cmocka_unit_test(a_figure_has_four_digits),
	        cmocka_unit_test(an_axis_covers_its_figures_with_a_few_ticks),
	        cmocka_unit_test(sizes_are_logarithmic_only_if_that_spreads_them),
	};

	return cmocka_run_group_tests_name("figures", tests, NULL, NULL);
}
