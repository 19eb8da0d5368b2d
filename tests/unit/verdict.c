/* Rule 1's intervals, with the worked examples of doc/verdict.md. These figures never change. */
#include "unit.h"

#include "base/error.h"
#include "stats/verdict.h"

#include <math.h>

static const double stored[] = {2650, 2661, 2655, 2672, 2648};

static const struct {
	double values[5];
	double from_samples[2], from_summary[2];
	kb_verdict verdict;
} examples[] = {
        {{2700, 2690, 2720, 2710, 2700}, {1.0129, 1.0223}, {1.0047, 1.0285}, KB_VERDICT_EQUIVALENT},
        {{2750, 2800, 2770, 2830, 2740}, {1.0322, 1.0587}, {1.0105, 1.0792}, KB_VERDICT_INCONCLUSIVE},
        {{3680, 3660, 3700, 3670, 3690}, {1.3784, 1.3914}, {1.3671, 1.4000}, KB_VERDICT_SLOWER},
        {{2010, 2000, 2020, 1990, 2005}, {0.7503, 0.7588}, {0.7426, 0.7651}, KB_VERDICT_FASTER},
};

static void the_worked_examples_hold(void **state)
{
	const kb_timing old_sides[] = {
	        {.values = stored, .launches = 5},
	        {.summary = 2660, .summary_is_mean = true, .std = 12.5, .count = 100, .half_unit = 5}};

	(void)state;
	for (size_t i = 0; i < KB_COUNT(examples); i++)
		for (size_t side = 0; side < KB_COUNT(old_sides); side++) {
			const double *expected = side == 0 ? examples[i].from_samples : examples[i].from_summary;
			kb_judgement found = kb_verdict_judge(
			        &old_sides[side], &(kb_timing){.values = examples[i].values, .launches = 5}, 0.05);

			assert_int_equal(found.verdict, examples[i].verdict);
			assert_near(found.low, expected[0], 5e-5);
			assert_near(found.high, expected[1], 5e-5);
		}
}

static void the_margin_includes_its_ends(void **state)
{
	(void)state;
	assert_int_equal(kb_verdict_of_interval(0.8, 1.25, 0.25), KB_VERDICT_EQUIVALENT);
	assert_int_equal(kb_verdict_of_interval(1.25, 1.3, 0.25), KB_VERDICT_INCONCLUSIVE);
	assert_int_equal(kb_verdict_of_interval(0.7, 0.8, 0.25), KB_VERDICT_INCONCLUSIVE);
	assert_int_equal(kb_verdict_of_interval(nextafter(1.25, 2), 1.3, 0.25), KB_VERDICT_SLOWER);
	assert_int_equal(kb_verdict_of_interval(0.7, nextafter(0.8, 0), 0.25), KB_VERDICT_FASTER);
	assert_int_equal(kb_verdict_of_interval(NAN, NAN, 0.25), KB_VERDICT_INCONCLUSIVE);
}

static void two_launches_give_a_ratio_and_no_interval(void **state)
{
	const kb_timing two = {.values = stored, .launches = 2};
	kb_judgement found = kb_verdict_judge(&two, &two, 0.05);

	(void)state;
	assert_int_equal(found.verdict, KB_VERDICT_INCONCLUSIVE);
	assert_near(found.ratio, 1, 0);
	assert_true(isnan(found.low));
}

int test_verdict(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(the_worked_examples_hold),
	                                   cmocka_unit_test(the_margin_includes_its_ends),
	                                   cmocka_unit_test(two_launches_give_a_ratio_and_no_interval)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
