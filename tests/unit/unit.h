/* Tests of the library's inner functions, with cmocka. Each file has one group, which main.c runs. */
#ifndef KB_TESTS_UNIT_H
#define KB_TESTS_UNIT_H

#include "base/json.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

/* cmocka compares only floats. */
#define assert_near(value, expected, tolerance) assert_true(fabs((value) - (expected)) <= (tolerance))

/* Parse JSON in which single quotes stand for double ones. */
json_t *json_of(const char *text);

/* Each returns the number of tests that failed. */
int test_buffers(void);
int test_calibration(void);
int test_comparability(void);
int test_expression(void);
int test_figures(void);
int test_model(void);
int test_statistics(void);
int test_tensor(void);
int test_verdict(void);

#endif
