#include "model/protocol.h"

#include "base/error.h"
#include "base/text.h"
#include "model/samples.h"
#include "model/workload.h"

#include <string.h>

#define TEXT(macro) STRING(macro)
#define STRING(token) #token

enum { CUDA_EVENT_RESOLUTION_NS = 500 };

#define SETTINGS \
	{.key = "launches", .type = KB_FIELD_WHOLE, .fallback = TEXT(KB_DEFAULT_LAUNCHES), .low = 1, .high = 10000}, \
	        {.key = "warmup", .type = KB_FIELD_WHOLE, .high = 1e9}, \
	        {.key = "samples", .type = KB_FIELD_WHOLE, .low = 1, .high = KB_SAMPLES_MAX}, \
	        {.key = "margin", \
	         .type = KB_FIELD_NUMBER, \
	         .fallback = TEXT(KB_DEFAULT_MARGIN), \
	         .low = 0.0001, \
	         .high = KB_MARGIN_MAX}, \
	        {.key = "statistic", .type = KB_FIELD_TEXT, .fallback = "\"median\"", .choices = "median, mean"}, \
	        {.key = "flushL2", .type = KB_FIELD_BOOLEAN}, {.key = "atol", .type = KB_FIELD_NUMBER, .high = 1e9}, \
	        {.key = "rtol", .type = KB_FIELD_NUMBER, .high = 1e9}, \
	        {.key = "resolutionNs", .type = KB_FIELD_WHOLE, .low = 1, .high = 1e9}, \
	        {.key = "discard", .type = KB_FIELD_WHOLE, .high = KB_SAMPLES_MAX}, \
	        {.key = "trials", .type = KB_FIELD_WHOLE, .low = 1, .high = 1000}, \
	        {.key = "cast", .type = KB_FIELD_BOOLEAN}, \
	        {.key = "tf32", .type = KB_FIELD_TEXT, .choices = "none, cudnn, matmul, all"}, \
	        {.key = "emptyCache", .type = KB_FIELD_BOOLEAN}, \
	{ \
		.key = "synchronous", .type = KB_FIELD_BOOLEAN \
	}

const kb_field kb_protocol_spec_fields[] = {
        {.key = "method", .type = KB_FIELD_WHOLE, .low = 1, .high = KB_NEWEST_METHOD},
        SETTINGS,
        {0},
};

const kb_field kb_protocol_fields[] = {
        {.key = "method", .type = KB_FIELD_WHOLE, .low = 1, .high = 1e9},
        {.key = "timer", .type = KB_FIELD_TEXT},
        SETTINGS,
        {0},
};

static const char *timer_of(const char *runner, const char *device_kind)
{
	if (kb_text_equal(runner, "command"))
		return "harness_reported";
	return kb_text_equal(device_kind, "cpu") ? "monotonic_clock" : "cuda_events";
}

/* `defaults` is stolen. */
static kb_status add_missing(json_t *protocol, json_t *defaults, kb_error *err)
{
	bool added = json_object_update_missing(protocol, defaults) == 0;

	json_decref(defaults);
	return added ? KB_OK : kb_fail_memory(err);
}

/* The settings that only some runners follow. All others hold for every runner. */
static const struct {
	const char *key, *runners;
	bool is_for_gpu;
} owned[] = {
        {"flushL2", "native and torch", true},
        {"atol", "native and torch", false},
        {"rtol", "native and torch", false},
        {"discard", "torch", false},
        {"trials", "torch", false},
        {"cast", "torch", false},
        {"tf32", "torch", false},
        {"emptyCache", "torch", true},
        {"synchronous", "torch", true},
};

kb_status kb_protocol_check_settings(const json_t *protocol, const char *runner, kb_error *err)
{
	if (json_object_get(protocol, "resolutionNs") != NULL && !kb_text_equal(runner, "command"))
		return kb_fail(err, KB_EINPUT, "protocol: \"resolutionNs\" is for the command runner only; remove it");
	if (kb_json_number(protocol, "method") > 1 && kb_text_equal(runner, "command"))
		return kb_fail(err, KB_EINPUT,
		               "protocol: \"method\" is for the native and torch runners only; remove it");
	for (size_t i = 0; i < KB_COUNT(owned); i++)
		if (json_object_get(protocol, owned[i].key) != NULL && strstr(owned[i].runners, runner) == NULL)
			return kb_fail(err, KB_EINPUT, "protocol: \"%s\" is for the %s runner%s only; remove it",
			               owned[i].key, owned[i].runners,
			               strchr(owned[i].runners, ' ') != NULL ? "s" : "");
	return KB_OK;
}

static void forget_gpu_settings(json_t *protocol)
{
	for (size_t i = 0; i < KB_COUNT(owned); i++)
		if (owned[i].is_for_gpu)
			json_object_del(protocol, owned[i].key);
}

void kb_protocol_forget_device(json_t *protocol)
{
	json_object_del(protocol, "method");
	json_object_del(protocol, "timer");
	json_object_del(protocol, "resolutionNs");
	forget_gpu_settings(protocol);
}

static kb_status complete_torch(json_t *protocol, const json_t *workload, kb_error *err)
{
	/* Problems are written for fp32, so any other type is a cast. */
	if (!kb_json_is(workload, "dtype", "fp32"))
		KB_PASS(kb_json_set(protocol, "cast", json_true(), err));
	return add_missing(protocol,
	                   json_pack("{si si sb ss sb sb}", "discard", 0, "trials", 5, "cast", true, "tf32", "cudnn",
	                             "emptyCache", false, "synchronous", false),
	                   err);
}

static kb_status complete_harness(json_t *protocol, bool cuda, const json_t *workload, kb_error *err)
{
	double tolerance = kb_workload_tolerance(workload);

	KB_PASS(add_missing(protocol,
	                    json_pack("{si si sb sf sf}", "warmup", 10, "samples", 100, "flushL2", true, "atol",
	                              tolerance, "rtol", tolerance),
	                    err));
	/* A CPU has no launch latency to leave out. */
	if (!cuda) {
		forget_gpu_settings(protocol);
		KB_PASS(kb_json_set(protocol, "method", json_integer(1), err));
	}
	if (kb_json_number(protocol, "launches") * kb_json_number(protocol, "samples") > KB_SAMPLES_MAX)
		return kb_fail(err, KB_EINPUT, "protocol: launches times samples is over the limit of %d",
		               KB_SAMPLES_MAX);
	return kb_json_set(protocol, "resolutionNs", json_integer(cuda ? CUDA_EVENT_RESOLUTION_NS : 1), err);
}

kb_status kb_protocol_complete(json_t *protocol, const char *runner, const char *device_kind, const json_t *workload,
                               kb_error *err)
{
	KB_PASS(add_missing(protocol, json_pack("{si si}", "method", 1, "resolutionNs", 1), err));
	KB_PASS(kb_json_set(protocol, "timer", json_string(timer_of(runner, device_kind)), err));
	if (kb_text_equal(runner, "torch"))
		KB_PASS(complete_torch(protocol, workload, err));
	if (kb_text_equal(runner, "command"))
		return KB_OK;
	return complete_harness(protocol, !kb_text_equal(device_kind, "cpu"), workload, err);
}

static kb_status need(const json_t *protocol, const char *key, kb_error *err)
{
	return json_object_get(protocol, key) != NULL ? KB_OK
	                                              : kb_fail(err, KB_EINPUT, "protocol: \"%s\" is missing", key);
}

kb_status kb_protocol_check(const json_t *protocol, const char *runner, const char *device_kind, kb_error *err)
{
	if (kb_json_number(protocol, "method") > KB_NEWEST_METHOD)
		return kb_fail(err, KB_EVERSION, "protocol: timing method %.0f is newer than this kbundle; upgrade it",
		               kb_json_number(protocol, "method"));
	KB_PASS(need(protocol, "method", err));
	KB_PASS(need(protocol, "resolutionNs", err));
	if (!kb_text_equal(runner, "command")) {
		KB_PASS(need(protocol, "warmup", err));
		KB_PASS(need(protocol, "samples", err));
	}
	for (size_t i = 0; i < KB_COUNT(owned); i++)
		if (strstr(owned[i].runners, runner) != NULL &&
		    (!owned[i].is_for_gpu || !kb_text_equal(device_kind, "cpu")))
			KB_PASS(need(protocol, owned[i].key, err));
	if (!kb_json_is(protocol, "timer", timer_of(runner, device_kind)))
		return kb_fail(err, KB_EINPUT, "protocol: the timer is not the one of this runner and device");
	return KB_OK;
}
