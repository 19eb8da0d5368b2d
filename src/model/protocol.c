#include "model/protocol.h"

#include "base/error.h"
#include "model/samples.h"

#include <inttypes.h>

#define TEXT(macro) STRING(macro)
#define STRING(token) #token

enum { CUDA_EVENT_RESOLUTION_NS = 500 };
/* A setting's tag is the ability that a runner needs for it, with this bit if only a GPU has a use for it. */
enum { FOR_GPU = 1 << 16 };

const char *const kb_primary_names[] = {NULL, "median", "mean", NULL};
static const char *const tf32_uses[] = {NULL, "none", "cudnn", "matmul", "all", NULL};

static const kb_field settings[] = {
        KB_FIELD(kb_protocol, launches, "launches", .fallback = TEXT(KB_DEFAULT_LAUNCHES), .low = 1, .high = 10000),
        KB_FIELD(kb_protocol, warmup, "warmup", .high = 1e9),
        KB_FIELD(kb_protocol, samples, "samples", .low = 1, .high = KB_SAMPLES_MAX),
        KB_FIELD(kb_protocol, margin, "margin", .fallback = TEXT(KB_DEFAULT_MARGIN), .low = 0.0001,
                 .high = KB_MARGIN_MAX),
        KB_FIELD(kb_protocol, statistic, "statistic", .fallback = "\"median\"", .choices = kb_primary_names),
        KB_FIELD(kb_protocol, flush_l2, "flushL2", .tag = KB_HAS_HARNESS | FOR_GPU),
        KB_FIELD(kb_protocol, atol, "atol", .high = 1e9, .tag = KB_HAS_HARNESS),
        KB_FIELD(kb_protocol, rtol, "rtol", .high = 1e9, .tag = KB_HAS_HARNESS),
        KB_FIELD(kb_protocol, resolution_ns, "resolutionNs", .low = 1, .high = 1e9, .tag = KB_TIMES_ITSELF),
        KB_FIELD(kb_protocol, discard, "discard", .high = KB_SAMPLES_MAX, .tag = KB_USES_PYTORCH),
        KB_FIELD(kb_protocol, trials, "trials", .low = 1, .high = 1000, .tag = KB_USES_PYTORCH),
        KB_FIELD(kb_protocol, cast, "cast", .tag = KB_USES_PYTORCH),
        KB_FIELD(kb_protocol, tf32, "tf32", .choices = tf32_uses, .tag = KB_USES_PYTORCH),
        KB_FIELD(kb_protocol, empty_cache, "emptyCache", .tag = KB_USES_PYTORCH | FOR_GPU),
        KB_FIELD(kb_protocol, synchronous, "synchronous", .tag = KB_USES_PYTORCH | FOR_GPU),
        {0},
};

const kb_field kb_protocol_spec_fields[] = {
        KB_FIELD(kb_protocol, method, "method", .low = 1, .high = KB_NEWEST_METHOD),
        KB_ALSO(settings),
        {0},
};

const kb_field kb_protocol_fields[] = {
        KB_FIELD(kb_protocol, method, "method", .low = 1, .high = 1e9),
        KB_FIELD(kb_protocol, timer, "timer"),
        KB_ALSO(settings),
        {0},
};

static const char *timer_of(const kb_recipe *recipe, kb_device_kind device)
{
	if (kb_recipe_can(recipe, KB_TIMES_ITSELF))
		return KB_TIMER_PROGRAM;
	return device == KB_DEVICE_CPU ? KB_TIMER_CLOCK : KB_TIMER_EVENTS;
}

static kb_status refuse(const char *key, kb_ability needed, kb_error *err)
{
	kb_buf runners = {0};

	kb_runners_name(&runners, needed);
	kb_error_format(err, KB_EINPUT, "protocol: \"%s\" is for %s only; remove it", key, kb_buf_text(&runners));
	kb_buf_dispose(&runners);
	return KB_EINPUT;
}

kb_status kb_protocol_check_settings(const kb_protocol *protocol, const kb_recipe *recipe, kb_error *err)
{
	if (protocol->method > 1 && !kb_recipe_can(recipe, KB_HAS_HARNESS))
		return refuse("method", KB_HAS_HARNESS, err);
	for (const kb_field *setting = settings; setting->key != NULL; setting++)
		if (setting->tag != 0 && !kb_recipe_can(recipe, setting->tag) && kb_field_is_set(protocol, setting))
			return refuse(setting->key, setting->tag, err);
	return KB_OK;
}

static void forget_gpu_settings(kb_protocol *protocol)
{
	for (const kb_field *setting = settings; setting->key != NULL; setting++)
		if (setting->tag & FOR_GPU)
			kb_field_clear(protocol, setting);
}

void kb_protocol_forget_device(kb_protocol *protocol)
{
	protocol->method = protocol->resolution_ns = 0;
	protocol->timer = NULL;
	forget_gpu_settings(protocol);
}

static void complete_pytorch(kb_protocol *protocol, const kb_workload *workload)
{
	/* Problems are written for fp32, so any other type is a cast. */
	if (!protocol->cast.is_set || workload->dtype != KB_PRECISION_FP32)
		protocol->cast = (kb_maybe_bool){true, true};
	protocol->trials = protocol->trials > 0 ? protocol->trials : 5;
	protocol->tf32 = kb_text_or(protocol->tf32, "cudnn");
	/* These are 0 or false by default. */
	protocol->discard.is_set = protocol->empty_cache.is_set = protocol->synchronous.is_set = true;
}

static kb_status complete_harness(kb_protocol *protocol, double tolerance, bool on_cpu, kb_error *err)
{
	protocol->warmup = protocol->warmup.is_set ? protocol->warmup : (kb_maybe_whole){true, 10};
	protocol->samples = protocol->samples > 0 ? protocol->samples : 100;
	protocol->flush_l2 = protocol->flush_l2.is_set ? protocol->flush_l2 : (kb_maybe_bool){true, true};
	protocol->atol = protocol->atol.is_set ? protocol->atol : kb_maybe_finite(tolerance);
	protocol->rtol = protocol->rtol.is_set ? protocol->rtol : kb_maybe_finite(tolerance);
	protocol->resolution_ns = on_cpu ? 1 : CUDA_EVENT_RESOLUTION_NS;
	/* A CPU has no launch latency to leave out. */
	if (on_cpu) {
		forget_gpu_settings(protocol);
		protocol->method = protocol->method == 2 ? 1 : protocol->method;
	}
	if ((double)protocol->launches * (double)protocol->samples > KB_SAMPLES_MAX)
		return kb_fail(err, KB_EINPUT, "protocol: launches times samples is over the limit of %d",
		               KB_SAMPLES_MAX);
	return KB_OK;
}

kb_status kb_protocol_complete(kb_protocol *protocol, const kb_recipe *recipe, const kb_workload *workload,
                               kb_device_kind device, kb_error *err)
{
	protocol->method = protocol->method > 0 ? protocol->method : 1;
	protocol->resolution_ns = protocol->resolution_ns > 0 ? protocol->resolution_ns : 1;
	protocol->timer = timer_of(recipe, device);
	if (kb_recipe_can(recipe, KB_USES_PYTORCH))
		complete_pytorch(protocol, workload);
	return kb_recipe_can(recipe, KB_HAS_HARNESS)
	               ? complete_harness(protocol, kb_workload_tolerance(workload), device == KB_DEVICE_CPU, err)
	               : KB_OK;
}

static kb_status need(bool is_there, const char *key, kb_error *err)
{
	return is_there ? KB_OK : kb_fail(err, KB_EINPUT, "protocol: \"%s\" is missing", key);
}

kb_status kb_protocol_check(const kb_protocol *protocol, const kb_recipe *recipe, kb_device_kind device, kb_error *err)
{
	if (protocol->method > KB_NEWEST_METHOD)
		return kb_fail(err, KB_EVERSION,
		               "protocol: timing method %" PRId64 " is newer than this kbundle; upgrade it",
		               protocol->method);
	KB_PASS(need(protocol->method > 0, "method", err));
	KB_PASS(need(protocol->resolution_ns > 0, "resolutionNs", err));
	if (kb_recipe_can(recipe, KB_HAS_HARNESS)) {
		KB_PASS(need(protocol->warmup.is_set, "warmup", err));
		KB_PASS(need(protocol->samples > 0, "samples", err));
	}
	for (const kb_field *setting = settings; setting->key != NULL; setting++)
		if (kb_recipe_can(recipe, setting->tag) && (device != KB_DEVICE_CPU || !(setting->tag & FOR_GPU)))
			KB_PASS(need(kb_field_is_set(protocol, setting), setting->key, err));
	if (!kb_text_equal(protocol->timer, timer_of(recipe, device)))
		return kb_fail(err, KB_EINPUT, "protocol: the timer is not the one of this runner and device");
	return KB_OK;
}
