/*
 * The JSON of pytest-benchmark. Each round is a sample, a test's parameters are axes, and the test function is the
 * implementation unless the recipe names a parameter for that.
 */
#include "base/canonical.h"
#include "base/text.h"
#include "formats/json.h"
#include "formats/output.h"

#define OPTION "--benchmark-json=FILE"

enum { VALUE_MAX = 100 };

/* An object is written as its repr, in which an address would differ from launch to launch. */
static const char *value_of(const json_t *value, const json_t *test, kb_arena *arena)
{
	static const char opening[] = "UNSERIALIZABLE[", function[] = "<function ", address[] = " at 0x";
	const char *text = kb_text_or(kb_json_as_text(arena, value), ""), *end;

	if (kb_text_starts(text, opening) && kb_text_ends(text, "]"))
		text = kb_arena_printf(arena, "%.*s", (int)(strlen(text) - strlen(opening) - 1),
		                       text + strlen(opening));
	if (kb_text_starts(text, function) && (end = strstr(text + strlen(function), address)) != NULL &&
	    strchr(text + 1, '<') == NULL)
		return kb_arena_printf(arena, "%.*s", (int)(end - text - (ptrdiff_t)strlen(function)),
		                       text + strlen(function));
	return strlen(text) > VALUE_MAX || strstr(text, address) != NULL || strchr(text, '\n') != NULL
	               ? kb_json_text(test, "param")
	               : text;
}

/* Without its parameters, and without its file unless another file has a test of that name. */
static const char *function_of(const json_t *test, const kb_index *ambiguous, kb_arena *arena)
{
	const char *name = kb_json_text(test, "name"), *full = kb_json_text_or(test, "fullname", "name");

	name = kb_arena_printf(arena, "%.*s", (int)strcspn(name, "["), name);
	return ambiguous != NULL && kb_index_get(ambiguous, name) > 1
	               ? kb_arena_printf(arena, "%.*s", (int)strcspn(full, "["), full)
	               : name;
}

/* How many functions there are of each name. */
static kb_status count_functions(kb_index *out, const json_t *tests, kb_arena *arena, kb_error *err)
{
	kb_index seen = {0};
	kb_status rc = KB_OK;
	json_t *test;
	size_t i;

	json_array_foreach (tests, i, test) {
		const char *full = kb_json_text_or(test, "fullname", "name"), *name = function_of(test, NULL, arena);

		full = kb_arena_printf(arena, "%.*s", (int)strcspn(full, "["), full);
		if (!kb_index_has(&seen, full))
			KB_TRY(kb_index_set(out, name, kb_index_get(out, name) + 1, err));
		KB_TRY(kb_index_set(&seen, full, 0, err));
	}
done:
	kb_index_dispose(&seen);
	return rc;
}

static kb_status label_test(kb_case_label *out, const kb_rows *rows, const json_t *test, const kb_index *functions,
                            kb_arena *arena, kb_error *err)
{
	const char *chosen = rows->command->columns.implementation, *function = function_of(test, functions, arena),
	           *name;
	json_t *parameters = json_object_get(test, "params"), *value;

	*out = (kb_case_label){.implementation = function};
	json_object_foreach (parameters, name, value)
		if (kb_text_equal(name, chosen))
			out->implementation = value_of(value, test, arena);
		else
			KB_PUSH(arena, &out->axes, (kb_pair){name + strspn(name, "_"), value_of(value, test, arena)});
	if (json_object_get(parameters, "group") == NULL)
		KB_PUSH(arena, &out->axes, (kb_pair){"group", kb_json_text(test, "group")});
	if (chosen != NULL && json_object_get(parameters, chosen) == NULL)
		return kb_fail(err, KB_EINPUT,
		               "has no parameter \"%s\"; check \"columns\", or pick other tests with pytest's -k",
		               chosen);
	if (chosen != NULL && kb_index_count(functions) > 1)
		KB_PUSH(arena, &out->axes, (kb_pair){"test", function});
	return kb_arena_check(arena, err);
}

static kb_status add_test(kb_rows *rows, const json_t *test, const kb_index *functions, kb_arena *arena, kb_error *err)
{
	const json_t *rounds = kb_json_at(test, "stats.data");
	size_t before = rows->cases->list.count;
	kb_row row = {0};

	KB_PASS(label_test(&row.label, rows, test, functions, arena, err));
	if (json_array_size(rounds) == 0)
		return kb_fail(err, KB_EINPUT, "has only statistics; " OPTION " writes each round's time");
	for (size_t i = 0; i < json_array_size(rounds); i++) {
		row.value = kb_arena_printf(&rows->scratch, "%.16e s", json_number_value(json_array_get(rounds, i)));
		KB_PASS(kb_rows_add(rows, &row, err));
	}
	return rows->cases->list.count > before
	               ? KB_OK
	               : kb_fail(err, KB_EINPUT, "has the parameters of an earlier test; give each its own");
}

static kb_status read_rows(kb_rows *rows, const kb_buf *text, kb_error *err)
{
	json_t *documents = NULL, *tests = NULL, *one;
	kb_index functions = {0};
	kb_arena arena = {0};
	kb_status rc = kb_json_find_all(&documents, text, err);
	size_t i;

	KB_TRY(rc == KB_EINPUT ? KB_OK : rc);
	json_array_foreach (documents, i, one)
		if (json_object_get(one, "machine_info") != NULL)
			tests = json_object_get(one, "benchmarks");
	if (!json_is_array(tests))
		KB_TRY(kb_fail(err, KB_EINPUT,
		               "is not the JSON of pytest-benchmark; start pytest with " OPTION
		               ", and give that file as \"output\""));
	KB_TRY(count_functions(&functions, tests, &arena, err));
	json_array_foreach (tests, i, one) {
		rc = add_test(rows, one, &functions, &arena, err);
		KB_TRY(kb_within(rc, err, "%s", kb_json_text(one, "name")));
	}
done:
	kb_index_dispose(&functions);
	kb_arena_dispose(&arena);
	json_decref(documents);
	return rc;
}

const kb_output_format kb_pytest_format = {.read_rows = read_rows};
