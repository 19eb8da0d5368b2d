#include "unit.h"

#include "base/error.h"
#include "stats/calibration.h"

static void the_stored_figures_are_geometric_means(void **state)
{
	kb_stored_calibration stored =
	        kb_calibration_store((kb_calibration){100, 900, 4}, (kb_calibration){400, 100, 16});
	kb_calibration read = kb_calibration_read(&stored);

	(void)state;
	assert_near(read.bytes_per_second, 200, 0);
	assert_near(read.flops_per_second, 300, 0);
	assert_near(read.latency_ns, 8, 0);
	assert_near(stored.after_over_before[KB_BANDWIDTH].value, 0.25, 0);
	assert_near(stored.after_over_before[KB_LATENCY].value, 4, 0);
}

/* kb_slowdown_allow tries only the nearest factor, which must come to the same as trying each. */
static void a_difference_is_explained_if_any_one_factor_removes_it(void **state)
{
	static const double factors[] = {0.5, 0.9, 1, 1.04, 1.12, 1.3, 2};
	const size_t count = KB_COUNT(factors);
	const double low = 1.1, high = 1.2, margin = 0.05;

	(void)state;
	for (size_t i = 0; i < count * count * count; i++) {
		kb_slowdown slowdown = {{factors[i % count], factors[i / count % count], factors[i / count / count]}};
		kb_allowance allowance = kb_slowdown_allow(slowdown, low, high, margin);
		bool any = false;

		for (size_t job = 0; job < KB_RESOURCES; job++)
			any |= low / slowdown.of[job] <= 1 + margin && high / slowdown.of[job] >= 1 / (1 + margin);
		assert_int_equal(kb_allowance_explains(allowance, KB_VERDICT_SLOWER), any);
		assert_false(kb_allowance_explains(allowance, KB_VERDICT_INCONCLUSIVE));
	}
}

int test_calibration(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(the_stored_figures_are_geometric_means),
	                                   cmocka_unit_test(a_difference_is_explained_if_any_one_factor_removes_it)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
