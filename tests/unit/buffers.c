/* A buffer leaves no secret in memory that it gives back. The linker sends the library's calls through the wrappers. */
#include "unit.h"

#include "base/buf.h"

#include <malloc.h>
#include <string.h>

#define SECRET "correct horse"

static bool is_watching;
static int leaks;

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker sets these names
void __real_free(void *block);
void __wrap_free(void *block);
void *__real_reallocarray(void *block, size_t count, size_t size);
void *__wrap_reallocarray(void *block, size_t count, size_t size);

static void inspect(void *block)
{
	leaks += is_watching && block != NULL &&
	         memmem(block, malloc_usable_size(block), SECRET, strlen(SECRET)) != NULL;
}

void __wrap_free(void *block)
{
	inspect(block);
	__real_free(block);
}

void *__wrap_reallocarray(void *block, size_t count, size_t size)
{
	inspect(block);
	return __real_reallocarray(block, count, size);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static void growing_cutting_and_disposing_leave_no_secret(void **state)
{
	kb_buf text = {0};
	kb_list unwiped = {0};

	(void)state;
	is_watching = true;
	for (int i = 0; i < 1000; i++)
		kb_buf_printf(&text, "%s %d\n", SECRET, i);
	assert_non_null(strstr(text.data, SECRET " 0\n" SECRET " 1\n"));
	kb_buf_truncate(&text, 7);
	assert_string_equal(text.data, "correct");
	kb_buf_dispose(&text);
	assert_int_equal(leaks, 0);

	/* A list is not for secrets, and shows that the wrappers do see one. */
	kb_list_add(&unwiped, SECRET);
	kb_list_dispose(&unwiped);
	is_watching = false;
	assert_int_equal(leaks, 1);
}

int test_buffers(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(growing_cutting_and_disposing_leave_no_secret)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
