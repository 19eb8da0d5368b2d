/* Which elements of an output count as right. */
#include "unit.h"

#include "base/error.h"
#include "runner/tensor.h"

#include <stdio.h>
#include <unistd.h>

static FILE *file_of(const void *data, size_t size)
{
	FILE *file = tmpfile();

	assert_non_null(file);
	assert_int_equal(pwrite(fileno(file), data, size, 0), size);
	return file;
}

/* The bits of one element each, on a little-endian machine. */
static kb_agreement compare(const char *dtype, uint64_t got, uint64_t expected, double tolerance)
{
	kb_tensor tensor = {.dtype = kb_dtype_parse(dtype), .count = 1};
	FILE *files[] = {file_of(&got, kb_dtype_size(tensor.dtype)), file_of(&expected, kb_dtype_size(tensor.dtype))};
	int fds[] = {fileno(files[0]), fileno(files[1])};
	kb_agreement found = {0};
	kb_error err;

	assert_int_equal(kb_output_compare(&found, tensor, kb_source_fd(&fds[0]), kb_source_fd(&fds[1]), tolerance,
	                                   tolerance, &err),
	                 KB_OK);
	fclose(files[0]);
	fclose(files[1]);
	return found;
}

static void an_element_agrees_within_its_type_s_rule(void **state)
{
	static const struct {
		const char *dtype;
		uint64_t got, expected;
		double tolerance;
		bool agrees;
	} cases[] = {
	        {"fp8_e4m3", 0x39, 0x38, 1e-9, true},
	        {"fp8_e4m3", 0x37, 0x38, 1e-9, true},
	        {"fp8_e4m3", 0x3a, 0x38, 1e-2, false},
	        {"fp8_e4m3", 0x39, 0x38, 0, false},
	        {"fp8_e4m3", 0xb8, 0x38, 1e-2, false},
	        {"fp8_e4m3", 0x81, 0x00, 1e-9, true},
	        {"fp8_e4m3", 0x81, 0x01, 1e-9, false},
	        {"fp8_e4m3", 0x7f, 0x7e, 1e-2, false},
	        {"fp8_e4m3", 0xff, 0xfe, 1e-2, false},
	        {"fp8_e5m2", 0x7c, 0x7b, 1e-2, false},
	        {"fp8_e5m2", 0x7b, 0x7c, 1e-2, false},
	        {"fp8_e5m2", 0x7c, 0x7c, 1e-2, true},
	        {"fp8_e5m2", 0x3d, 0x3c, 1e-9, true},
	        {"fp16", 0x3c01, 0x3c00, 1e-9, false},
	        {"int8", 0x39, 0x38, 5, false},
	        {"uint16", 0x39, 0x38, 5, false},
	        {"bool", 0xa5, 1, 5, false},
	        {"uint64", UINT64_MAX - 1, UINT64_MAX, 5, false},
	        {"uint64", UINT64_MAX, UINT64_MAX, 0, true},
	};

	(void)state;
	for (size_t i = 0; i < KB_COUNT(cases); i++)
		if ((compare(cases[i].dtype, cases[i].got, cases[i].expected, cases[i].tolerance).wrong == 0) !=
		    cases[i].agrees)
			fail_msg("case %zu", i);
}

static void zeros_are_tried_by_the_same_rule(void **state)
{
	(void)state;
	assert_false(compare("fp8_e4m3", 1, 1, 1e-9).zeros_fail);
	assert_true(compare("fp8_e4m3", 2, 2, 1e-9).zeros_fail);
}

static void the_model_and_the_harness_agree_on_every_type_s_size(void **state)
{
	(void)state;
	assert_int_equal(kb_dtype_parse("bool"), KB_BOOL);
	for (size_t i = 1; kb_dtype_names[i] != NULL; i++) {
		kb_operands one = {&(kb_operand){.dtype = kb_dtype_names[i]}, 1, 1};

		assert_int_equal(kb_operands_bytes(&one, &(kb_workload){0}),
		                 kb_dtype_size(kb_dtype_parse(kb_dtype_names[i])));
	}
}

int test_tensor(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(an_element_agrees_within_its_type_s_rule),
	                                   cmocka_unit_test(zeros_are_tried_by_the_same_rule),
	                                   cmocka_unit_test(the_model_and_the_harness_agree_on_every_type_s_size)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
