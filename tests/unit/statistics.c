/* The statistics of kbundle(5), on samples small enough to work out on paper. */
#include "unit.h"

#include "base/error.h"
#include "stats/statistics.h"

#include <stdlib.h>

static uint64_t ns[] = {10, 40, 20, 31, 100, 50};
static size_t ends[] = {4, 6};
static const kb_samples samples = {.ns = ns, .count = 6, .ends = ends, .launches = 2};

static void figures_are_over_all_samples_with_halves_going_up(void **state)
{
	static const struct {
		const char *path;
		double ns;
	} expected[] = {{"timing.latencyNs.median", 36},
	                {"timing.latencyNs.mean", 42},
	                {"timing.latencyNs.p05", 13},
	                {"timing.latencyNs.p95", 88},
	                {"timing.latencyNs.minimum", 10},
	                {"timing.latencyNs.maximum", 100},
	                {"timing.samples", 6}};
	json_t *document = json_of("{'run': {'spec': {'status': 'passed', 'protocolDigest': 'p',"
	                           " 'environmentDigest': 'e', 'workloadDigest': 'w', 'implementationDigest': 'i'}}}");
	json_t *spec = kb_json_at(document, "run.spec");
	kb_arena arena = {0};
	kb_record record;
	kb_error err;

	(void)state;
	assert_int_equal(kb_statistics_store(document, &samples, KB_PRIMARY_MEDIAN, &err), KB_OK);
	for (size_t i = 0; i < KB_COUNT(expected); i++)
		assert_near(kb_json_number(spec, expected[i].path), expected[i].ns, 0);
	assert_int_equal(kb_record_read(&record, document, &arena, &err), KB_OK);
	assert_int_equal(kb_statistics_check(&record, &samples, &err), KB_OK);
	json_object_set_new(kb_json_at(spec, "timing.latencyNs"), "median", json_real(35));
	assert_int_equal(kb_record_read(&record, document, &arena, &err), KB_OK);
	assert_int_equal(kb_statistics_check(&record, &samples, &err), KB_ECLAIM);
	kb_arena_dispose(&arena);
	json_decref(document);
}

static void a_launch_has_an_unrounded_median_or_mean(void **state)
{
	double *values;
	kb_error err;

	(void)state;
	for (int by_mean = 0; by_mean <= 1; by_mean++) {
		assert_int_equal(kb_launch_values(&values, &samples, by_mean, &err), KB_OK);
		assert_near(values[0], by_mean ? 25.25 : 25.5, 0);
		assert_near(values[1], 75, 0);
		free(values);
	}
}

int test_statistics(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(figures_are_over_all_samples_with_halves_going_up),
	                                   cmocka_unit_test(a_launch_has_an_unrounded_median_or_mean)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
