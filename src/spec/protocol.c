#include "spec/protocol.h"

#include "base/text.h"
#include "record/samples.h"
#include "spec/workload.h"

#define TEXT(macro) STRING(macro)
#define STRING(token) #token

enum { CUDA_EVENT_RESOLUTION_NS = 500 };

#define SETTINGS \
	{.key = "launches", .type = KB_FIELD_WHOLE, .fallback = "5", .low = 1, .high = 10000}, \
	        {.key = "warmup", .type = KB_FIELD_WHOLE, .high = 1e9}, \
	        {.key = "samples", .type = KB_FIELD_WHOLE, .low = 1, .high = KB_SAMPLES_MAX}, \
	        {.key = "margin", \
	         .type = KB_FIELD_NUMBER, \
	         .fallback = TEXT(KB_DEFAULT_MARGIN), \
	         .low = 0.0001, \
	         .high = 1}, \
	        {.key = "statistic", .type = KB_FIELD_TEXT, .fallback = "\"median\"", .choices = "median, mean"}, \
	        {.key = "flushL2", .type = KB_FIELD_BOOLEAN}, {.key = "atol", .type = KB_FIELD_NUMBER, .high = 1e9}, \
	        {.key = "rtol", .type = KB_FIELD_NUMBER, .high = 1e9}, \
	{ \
		.key = "resolutionNs", .type = KB_FIELD_WHOLE, .low = 1, .high = 1e9 \
	}

const kb_field kb_protocol_spec_fields[] = {SETTINGS, {0}};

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
	return kb_text_equal(device_kind, "cuda") ? "cuda_events" : "monotonic_clock";
}

/* `defaults` is stolen. */
static kb_status add_missing(json_t *protocol, json_t *defaults, kb_error *err)
{
	bool added = json_object_update_missing(protocol, defaults) == 0;

	json_decref(defaults);
	return added ? KB_OK : kb_fail_memory(err);
}

static kb_status complete_native(json_t *protocol, bool cuda, const json_t *workload, kb_error *err)
{
	double tolerance = kb_workload_tolerance(workload);

	KB_PASS(add_missing(protocol,
	                    json_pack("{si si sb sf sf}", "warmup", 10, "samples", 100, "flushL2", true, "atol",
	                              tolerance, "rtol", tolerance),
	                    err));
	if (!cuda)
		json_object_del(protocol, "flushL2");
	if (kb_json_number(protocol, "launches") * kb_json_number(protocol, "samples") > KB_SAMPLES_MAX)
		return kb_fail(err, KB_EINPUT, "protocol: launches times samples is over the limit of %d",
		               KB_SAMPLES_MAX);
	return kb_json_set(protocol, "resolutionNs", json_integer(cuda ? CUDA_EVENT_RESOLUTION_NS : 1), err);
}

kb_status kb_protocol_complete(json_t *protocol, const char *runner, const char *device_kind, const json_t *workload,
                               kb_error *err)
{
	KB_PASS(add_missing(protocol, json_pack("{si si}", "method", KB_METHOD, "resolutionNs", 1), err));
	KB_PASS(kb_json_set(protocol, "timer", json_string(timer_of(runner, device_kind)), err));
	if (kb_text_equal(runner, "native"))
		return complete_native(protocol, kb_text_equal(device_kind, "cuda"), workload, err);
	return KB_OK;
}

kb_status kb_protocol_check(const json_t *protocol, const char *runner, const char *device_kind, kb_error *err)
{
	static const char *const needed[] = {"method", "resolutionNs", "warmup", "samples", "atol", "rtol", "flushL2"};
	size_t count = kb_text_equal(runner, "command") ? 2 : KB_COUNT(needed) - !kb_text_equal(device_kind, "cuda");

	if (kb_json_number(protocol, "method") > KB_METHOD)
		return kb_fail(err, KB_EVERSION, "protocol: timing method %.0f is newer than this kbundle; upgrade it",
		               kb_json_number(protocol, "method"));
	for (size_t i = 0; i < count; i++)
		if (json_object_get(protocol, needed[i]) == NULL)
			return kb_fail(err, KB_EINPUT, "protocol: \"%s\" is missing", needed[i]);
	if (!kb_json_is(protocol, "timer", timer_of(runner, device_kind)))
		return kb_fail(err, KB_EINPUT, "protocol: the timer is not the one of this runner and device");
	return KB_OK;
}
