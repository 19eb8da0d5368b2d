#include "unit.h"

#include "base/error.h"
#include "model/expression.h"

static kb_workload_axis sizes[] = {{"n", 4096}, {"head_dim", 64}, {"zero", 0}};
static const kb_axes axes = {sizes, KB_COUNT(sizes), KB_COUNT(sizes)};

/* The right values are Python's. */
static void values(void **state)
{
	static const struct {
		const char *text;
		double value;
	} cases[] = {
	        {"2 * n * n * n", 137438953472},
	        {"2*n**3", 137438953472},
	        {"2 * n^3", 137438953472},
	        {"2 ** 3 ** 2", 512},
	        {"10 + -2 ** 2", 6},
	        {"2 ** -1", 0.5},
	        {"100 - 10 - 1", 89},
	        {"n / head_dim / 2", 32},
	        {"(n + 1) // 100 * 2", 80},
	        {" 2.5e3 + .5\n", 2500.5},
	        {"5 * n * log2(n)", 245760},
	        {"ceil(n / 1000) + floor(sqrt(head_dim + 1))", 13},
	        {"min(n, head_dim) * max(zero, 3)", 192},
	};
	kb_error err;
	double value;

	(void)state;
	for (size_t i = 0; i < KB_COUNT(cases); i++) {
		assert_int_equal(kb_expression_value(&value, cases[i].text, NULL, &err), KB_OK);
		assert_int_equal(kb_expression_value(&value, cases[i].text, &axes, &err), KB_OK);
		assert_near(value, cases[i].value, 0);
	}
}

static void faults(void **state)
{
	static const struct {
		const char *text, *message;
		bool is_syntax;
	} cases[] = {
	        {"", "expected a number, an axis or \"(\" at the end", true},
	        {"2n", "expected an operator such as \"*\" before \"n\"", true},
	        {"2 * (n + 1", "expected \")\" at the end", true},
	        {"2 * {n}", "expected a number, an axis or \"(\" before \"{n}\"", true},
	        {"n * .", "expected a number before \".\"", true},
	        {"min(n)", "expected \",\" before \")\"", true},
	        {"exp(n)", "there is no function \"exp\"; use ceil, floor, log2, sqrt, min or max", true},
	        {"2 * N", "there is no axis \"N\"; the workload has n, head_dim and zero", false},
	        {"min(1, n / zero)", "is undefined or too large for these axes", false},
	        {"n ** n", "is undefined or too large for these axes", false},
	        {"1 - n", "is -4095 for these axes; expected a number above 0", false},
	};
	char nested[KB_EXPRESSION_MAX + 2] = {0};
	kb_error err;
	double value;

	(void)state;
	for (size_t i = 0; i < KB_COUNT(cases); i++) {
		assert_int_equal(kb_expression_value(&value, cases[i].text, NULL, &err),
		                 cases[i].is_syntax ? KB_EINPUT : KB_OK);
		assert_int_equal(kb_expression_value(&value, cases[i].text, &axes, &err), KB_EINPUT);
		assert_string_equal(err.message, cases[i].message);
		assert_true(isnan(value));
	}
	memset(nested, '(', KB_EXPRESSION_MAX + 1);
	assert_int_equal(kb_expression_value(&value, nested, NULL, &err), KB_EINPUT);
	assert_string_equal(err.message, "is longer than the limit of 500 bytes");
}

int test_expression(void)
{
	static const struct CMUnitTest tests[] = {cmocka_unit_test(values), cmocka_unit_test(faults)};

	return cmocka_run_group_tests_name("expression", tests, NULL, NULL);
}
