/* The structs of a plan, a result and a collection, on their way from JSON and back. */
#include "unit.h"

#include "base/canonical.h"
#include "base/error.h"
#include "model/collection.h"
#include "model/description.h"
#include "spec/spec.h"

static const char native[] = "{'name': 'k', 'sources': ['k.c'], 'workload': {'axes': {'n': 8, 'm': 2}},"
                             " 'native': {'inputs': [{'name': 'x', 'dtype': 'fp16', 'shape': ['n', 'm', 3]}],"
                             "  'outputs': [{'name': 'y', 'dtype': 'fp32', 'shape': ['n']}],"
                             "  'reference': {'files': ['r.c']}, 'cuda': {'files': ['k.cu']},"
                             "  'cpu': {'files': ['k.c'], 'axes': {'n': 4}}, 'inPlace': {'x': true}}}";
static const char torch[] = "{'name': 'p', 'sources': ['p.py'], 'torch': {'problem': 'p.py', 'mode': 'max-autotune'}}";
static const char command[] = "{'name': 'c', 'sources': ['c.sh'], 'command': {'run': ['sh', 'c.sh']}}";

/* Both are freed with the settings. */
static kb_status read_spec(kb_spec *out, kb_settings *settings, const char *text, const char *patch, kb_error *err)
{
	json_t *written = kb_arena_keep(&settings->arena, json_of(text));

	json_object_update_recursive(written, kb_arena_keep(&settings->arena, json_of(patch)));
	return kb_spec_read(out, written, settings, "sub", false, &settings->arena, err);
}

static kb_plan plan_of(kb_settings *settings, const char *text, kb_device_kind device)
{
	kb_spec spec;
	kb_plan plan = {0};
	kb_error err;

	if (read_spec(&spec, settings, text, "{}", &err) != KB_OK ||
	    kb_spec_plan(&plan, &spec, device, &settings->arena, &err) != KB_OK)
		fail_msg("%s", err.message);
	return plan;
}

/* `found` is stolen. The order of the keys counts. */
static void assert_written(json_t *found, const char *expected)
{
	json_t *wanted = json_of(expected);
	kb_buf texts[2] = {0};

	kb_json_write(&texts[0], found, KB_JSON_AS_BUILT);
	kb_json_write(&texts[1], wanted, KB_JSON_AS_BUILT);
	assert_string_equal(kb_buf_text(&texts[0]), kb_buf_text(&texts[1]));
	kb_buf_dispose(&texts[0]);
	kb_buf_dispose(&texts[1]);
	json_decref(found);
	json_decref(wanted);
}

static void a_plan_has_the_axes_and_protocol_of_its_device(void **state)
{
	kb_settings settings = {0};
	kb_plan gpu = plan_of(&settings, native, KB_DEVICE_CUDA), cpu = plan_of(&settings, native, KB_DEVICE_CPU);

	(void)state;
	assert_near(kb_operands_bytes(&gpu.workload.declared.inputs, &gpu.workload), 8 * 2 * 3 * 2, 0);
	assert_near(kb_operands_bytes(&cpu.workload.declared.inputs, &cpu.workload), 4 * 2 * 3 * 2, 0);
	assert_written(
	        kb_fields_write(&gpu.protocol, kb_protocol_fields),
	        "{'method': 3, 'timer': 'cuda_events', 'launches': 5, 'warmup': 10, 'samples': 100, 'margin': 0.05,"
	        " 'statistic': 'median', 'flushL2': true, 'atol': 1e-4, 'rtol': 1e-4, 'resolutionNs': 500}");
	assert_written(kb_fields_write(&cpu.protocol, kb_protocol_fields),
	               "{'method': 3, 'timer': 'monotonic_clock', 'launches': 5, 'warmup': 10, 'samples': 100,"
	               " 'margin': 0.05, 'statistic': 'median', 'atol': 1e-4, 'rtol': 1e-4, 'resolutionNs': 1}");
	kb_settings_dispose(&settings);
}

static void each_runner_s_recipe_is_stored_as_format_1_has_it(void **state)
{
	static const char *const recipes[][2] = {
	        {native, "{'runner': 'native', 'folder': 'sub', 'timeout': 600, 'artifacts': [], 'native': {"
	                 "'reference': {'files': ['r.c'], 'flags': [], 'libraries': [], 'device': 'cpu'},"
	                 " 'cuda': {'files': ['k.cu'], 'flags': [], 'libraries': []},"
	                 " 'cpu': {'files': ['k.c'], 'flags': [], 'libraries': []}, 'inPlace': {'x': true}}}"},
	        {torch,
	         "{'runner': 'torch', 'folder': 'sub', 'timeout': 600, 'artifacts': [], 'torch': {'problem':"
	         " 'main/sub/p.py', 'compile': {'backend': 'inductor', 'mode': 'max-autotune'}, 'check': false}}"},
	        {command, "{'runner': 'command', 'folder': 'sub', 'timeout': 600, 'artifacts': [],"
	                  " 'command': {'run': ['sh', 'c.sh'], 'format': 'lines', 'unit': 'ns'}}"},
	};
	kb_settings settings = {0};
	kb_error err;

	(void)state;
	for (size_t i = 0; i < KB_COUNT(recipes); i++) {
		kb_plan plan = plan_of(&settings, recipes[i][0], KB_DEVICE_CUDA);
		json_t *stored = kb_fields_write(&plan.recipe, kb_recipe_fields);
		kb_recipe again = {0};

		assert_int_equal(kb_fields_read(&again, stored, kb_recipe_fields,
		                                (kb_reader){&settings.arena, KB_UNKNOWN_REFUSE}, &err),
		                 KB_OK);
		assert_written(stored, recipes[i][1]);
		assert_written(kb_fields_write(&again, kb_recipe_fields), recipes[i][1]);
	}
	kb_settings_dispose(&settings);
}

static void zero_and_false_are_values_and_not_absences(void **state)
{
	static const char *const pairs[] = {"warmup", "0", "flushL2", "false", "atol", "0", "cast", "false", NULL};
	kb_settings settings = {0};
	kb_protocol protocol;
	kb_error err;

	(void)state;
	assert_int_equal(kb_settings_read(&settings, NULL, pairs, &err), KB_OK);
	protocol = plan_of(&settings, torch, KB_DEVICE_CUDA).protocol;
	assert_true(protocol.warmup.is_set && protocol.flush_l2.is_set && protocol.atol.is_set && protocol.cast.is_set);
	assert_true(protocol.warmup.value == 0 && !protocol.flush_l2.value && protocol.atol.value == 0 &&
	            !protocol.cast.value);
	kb_settings_dispose(&settings);
}

static void a_fault_in_a_spec_is_named_by_its_keys(void **state)
{
	static const char *const faults[][3] = {
	        {native, "{'protocol': {'lanches': 3}}",
	         "protocol: unknown key \"lanches\"; did you mean \"launches\"?"},
	        {native, "{'protocol': {'trials': 3}}", "protocol: \"trials\" is for the torch runner only; remove it"},
	        {command, "{'protocol': {'atol': 1}}", "\"atol\" is for the native and torch runners only"},
	        {command, "{'protocol': {'launches': 1.5}}",
	         "launches: expected a whole number from 1 to 10000, found 1.5"},
	        {command, "{'command': {'format': 'xml'}}",
	         "format: expected one of lines, pattern, csv, json, perf-report, pytest-benchmark, nvbench, google-benchmark"},
	        {command, "{'torch': {'problem': 'p.py'}}",
	         "exactly one runner: give \"native\", \"torch\" or \"command\""},
	        {native, "{'native': {'inPlace': {'x': 'y'}}}", "native: inPlace: x: y has another type or size"},
	        {native, "{'native': {'cpu': {'axes': {'k': 1}}}}", "native: cpu: there is no axis \"k\""},
	};
	kb_settings settings = {0};
	kb_error err;
	kb_spec spec;

	(void)state;
	for (size_t i = 0; i < KB_COUNT(faults); i++) {
		assert_int_equal(read_spec(&spec, &settings, faults[i][0], faults[i][1], &err), KB_EINPUT);
		if (strstr(err.message, faults[i][2]) == NULL)
			fail_msg("%s", err.message);
	}
	kb_settings_dispose(&settings);
}

static void a_stored_run_may_have_keys_of_a_later_version_unless_it_requires_them(void **state)
{
	json_t *stored =
	        json_of("{'kind': 'run', 'origin': 'imported', 'name': 'r', 'later': 1, 'halfUnitNs': 0,"
	                " 'devices': [{'kind': 'other', 'name': 'd', 'later': 1}], 'protocol': {'margin': 0.1}}");
	kb_result result = {0};
	kb_error err;

	(void)state;
	assert_int_equal(kb_description_read(&result, stored, &err), KB_OK);
	assert_written(
	        kb_description_write(&result),
	        "{'kind': 'run', 'requires': [], 'origin': 'imported', 'name': 'r', 'devices': [{'kind': 'other',"
	        " 'name': 'd'}], 'pins': [], 'executable': [], 'protocol': {'margin': 0.1}, 'halfUnitNs': 0}");
	json_object_set_new(stored, "requires", json_of("['later']"));
	assert_int_equal(kb_description_read(&result, stored, &err), KB_EVERSION);
	kb_result_dispose(&result);
	json_decref(stored);
}

/* So that collecting the same bundles again gives the id that was cited. */
static void a_score_s_problems_are_stored_where_the_author_wrote_them_or_else_after_at_least(void **state)
{
	json_t *written =
	        json_of("[{'label': 'a', 'implementation': 'i', 'baseline': 'b', 'atLeast': 1},"
	                " {'label': 'a', 'implementation': 'i', 'baseline': 'b', 'atLeast': 1, 'problems': 2}]");
	kb_collection listing = {.kind = KB_KIND_COLLECTION, .name = "c"};
	kb_error err;

	(void)state;
	assert_int_equal(kb_claims_file_read(&listing, written, &err), KB_OK);
	KB_EACH (claim, listing.claims)
		claim->problems = 2;
	assert_written(
	        kb_collection_document(&listing),
	        "{'kind': 'collection', 'name': 'c', 'claims': [{'label': 'a', 'implementation': 'i', 'baseline': 'b',"
	        " 'atLeast': 1, 'problems': 2, 'cases': [], 'margin': 0}, {'label': 'a', 'implementation': 'i',"
	        " 'baseline': 'b', 'problems': 2, 'atLeast': 1, 'cases': [], 'margin': 0}], 'members': []}");
	kb_arena_dispose(&listing.arena);
	json_decref(written);
}

int test_model(void)
{
	const struct CMUnitTest tests[] = {
	        cmocka_unit_test(a_plan_has_the_axes_and_protocol_of_its_device),
	        cmocka_unit_test(each_runner_s_recipe_is_stored_as_format_1_has_it),
	        cmocka_unit_test(zero_and_false_are_values_and_not_absences),
	        cmocka_unit_test(a_fault_in_a_spec_is_named_by_its_keys),
	        cmocka_unit_test(a_stored_run_may_have_keys_of_a_later_version_unless_it_requires_them),
	        cmocka_unit_test(a_score_s_problems_are_stored_where_the_author_wrote_them_or_else_after_at_least)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
