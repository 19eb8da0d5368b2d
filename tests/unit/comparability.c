/*
 * What keeps two runs from a verdict. It is part of rule 1, and verify recomputes it for every attestation, so a change
 * to these tables would fail attestations that have been published.
 */
#include "unit.h"

#include "base/error.h"
#include "compare/comparability.h"
#include "model/description.h"
#include "stats/conditions.h"

#include <stdlib.h>

static const char run[] =
        "{'kind': 'run', 'origin': 'measured', 'name': 'r', 'seed': '1', 'implementation': 'a',"
        " 'sandbox': true, 'observedAt': 't', 'status': 'passed', 'correctness': {'result': 'unchecked'},"
        " 'device': {'kind': 'cuda', 'name': 'H100', 'computeCapability': '9.0', 'smCount': 132,"
        "  'mig': false},"
        " 'workload': {'name': 'w', 'axes': {'n': 1}}, 'software': {'driver': '1'},"
        " 'recipe': {'runner': 'command', 'folder': '.', 'command': {'run': ['a']}},"
        " 'protocol': {'method': 1, 'launches': 5, 'samples': 9, 'margin': 0.05, 'atol': 0.1,"
        "  'timer': 'harness_reported', 'resolutionNs': 1},"
        " 'tensors': {'inputs': [{'name': 'x', 'dtype': 'fp32', 'shape': [1]}]},"
        " 'inputDigests': {'x': 'a'}}";

static const char torch[] =
        "{'recipe': {'runner': 'torch', 'command': null, 'torch': {'problem': 'p', 'check': false}},"
        " 'workload': {'dtype': 'fp32'},"
        " 'protocol': {'timer': 'cuda_events', 'warmup': 1, 'flushL2': true, 'rtol': 0, 'discard': 0,"
        "  'trials': 1, 'cast': true, 'tf32': 'none', 'emptyCache': true, 'synchronous': true}}";

/* `both` changes the two runs, and `later` then changes the new one. */
static const struct {
	const char *both, *later;
	bool blocks;
} changes[] = {
        {"{}", "{}", false},
        {"{}", "{'device': {'kind': 'cpu'}}", true},
        {"{}", "{'device': {'name': 'H100 PCIe'}}", true},
        {"{}", "{'device': {'computeCapability': '9.1'}}", true},
        {"{}", "{'device': {'smCount': 114}}", true},
        {"{}", "{'device': {'mig': true}}", true},
        {"{'device': {'powerLimitWatts': 700}}", "{'device': {'powerLimitWatts': 350}}", false},
        {"{'device': {'memoryBytes': 1}}", "{'device': {'memoryBytes': 2, 'peakBytesPerSecond': 3}}", false},
        {"{}", "{'workload': {'name': 'v'}}", true},
        {"{}", "{'workload': {'axes': {'n': 2}}}", true},
        {"{}", "{'workload': {'dtype': 'fp16'}}", true},
        {"{}", "{'protocol': {'method': 2}}", true},
        {"{}", "{'protocol': {'samples': 8}}", true},
        {"{}", "{'protocol': {'atol': 0.2}}", true},
        {"{}", "{'protocol': {'launches': 7, 'margin': 0.1}}", false},
        {"{}", "{'tensors': {'inputs': [{'name': 'x', 'dtype': 'fp32', 'shape': [2]}]}}", true},
        {"{}", "{'inputDigests': {'x': 'b'}}", true},
        {"{}", "{'inputDigests': {'x': 'b'}, 'seed': '2'}", false},
        {torch, "{'inputDigests': {'x': 'b'}}", false},
        {"{}", "{'implementation': 'b', 'recipe': {'environment': {'A': '1'}}}", false},
        {"{}", "{'software': {'driver': '2'}, 'sandbox': false}", false},
        {"{'conditions': [{'ecc': true}]}", "{'conditions': [{'ecc': false}]}", false},
        {"{'calibration': {'latencyNs': 1}}", "{'calibration': {'latencyNs': 2}}", false},
};

static kb_result changed_run(const char *first, const char *second)
{
	json_t *meta = json_of(run), *patches[] = {json_of(first), json_of(second)};
	kb_result result = {0};
	kb_error err;

	for (size_t i = 0; i < KB_COUNT(patches); i++) {
		json_object_update_recursive(meta, patches[i]);
		json_decref(patches[i]);
	}
	json_object_set_new(meta, "devices", json_pack("[O]", json_object_get(meta, "device")));
	if (kb_description_read(&result, meta, &err) != KB_OK)
		fail_msg("%s", err.message);
	json_decref(meta);
	return result;
}

static void only_these_differences_make_runs_not_comparable(void **state)
{
	(void)state;
	for (size_t i = 0; i < KB_COUNT(changes); i++) {
		kb_result before = changed_run(changes[i].both, "{}"),
		          after = changed_run(changes[i].both, changes[i].later);
		kb_comparison found = {.verdict = KB_VERDICT_INCONCLUSIVE};
		kb_error err;

		assert_int_equal(kb_differences_of_runs(&found, &before, &after, &err), KB_OK);
		if ((found.verdict == KB_VERDICT_NOT_COMPARABLE) != changes[i].blocks)
			fail_msg("%s should%s block", changes[i].later, changes[i].blocks ? "" : " not");
		free(found.differences);
		kb_result_dispose(&before);
		kb_result_dispose(&after);
	}
}

static void what_one_run_does_not_know_of_its_device_does_not_count(void **state)
{
	kb_device known = {"cuda", "H100", .compute_capability = "9.0", .sm_count = 132, .mig = {true, true}};
	kb_device bare = {"cuda", .name = "H100"};

	(void)state;
	assert_true(kb_devices_match(&known, &bare));
	assert_true(kb_devices_match(&bare, &known));
}

static bool disturbs(const char *key, double value)
{
	json_t *second = json_pack("{sf}", key, value);
	kb_launch_conditions launches[2] = {0};
	kb_arena arena = {0};
	kb_error err;
	kb_buf causes = {0};
	bool found;

	assert_int_equal(
	        kb_fields_read(&launches[1], second, kb_condition_fields, (kb_reader){&arena, KB_UNKNOWN_REFUSE}, &err),
	        KB_OK);
	kb_conditions_explain(&causes, &(kb_conditions){launches, 2, 0});
	found = causes.len > 0;
	kb_buf_dispose(&causes);
	json_decref(second);
	return found;
}

static void only_a_slowdown_or_another_process_makes_a_verdict_inconclusive(void **state)
{
	(void)state;
	for (uint32_t bit = 1; bit != 0; bit <<= 1) {
		assert_int_equal(disturbs("throttleReasons", bit),
		                 bit == 0x8 || bit == 0x20 || bit == 0x40 || bit == 0x80);
		assert_true(disturbs("otherProcesses", bit));
	}
	assert_false(disturbs("otherProcesses", 0));
	assert_false(disturbs("temperatureCelsius", 99));
}

int test_comparability(void)
{
	const struct CMUnitTest tests[] = {
	        cmocka_unit_test(only_these_differences_make_runs_not_comparable),
	        cmocka_unit_test(what_one_run_does_not_know_of_its_device_does_not_count),
	        cmocka_unit_test(only_a_slowdown_or_another_process_makes_a_verdict_inconclusive)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
