#include "device/target.h"

#include "base/error.h"
#include "base/text.h"
#include "compare/comparability.h"
#include "device/host.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ANY_GPU = -1 };

static kb_status parse_request(bool *gpu, long *ordinal, const char *request, kb_error *err)
{
	const char *digits = kb_text_starts(request, "cuda:") ? request + 5 : "";

	*gpu = !kb_text_equal(request, "cpu");
	if (!*gpu || kb_text_equal(request, "cuda"))
		return KB_OK;
	if (digits[0] == '\0' || digits[strspn(digits, "0123456789")] != '\0')
		return kb_fail(err, KB_EINPUT, "--device %s: expected cpu, cuda or cuda:N", request);
	*ordinal = strtol(digits, NULL, 10);
	return KB_OK;
}

static json_t *positive(double value)
{
	return value > 0 ? json_real(value) : NULL;
}

static json_t *entry_of(const kb_gpu *gpu)
{
	return json_pack(
	        "{ss so so so so* so* so* so* so* so* so*}", "kind", "cuda", "name", kb_json_clipped(gpu->name, 200),
	        "architecture", json_sprintf("sm_%d%d", gpu->major, gpu->minor), "computeCapability",
	        json_sprintf("%d.%d", gpu->major, gpu->minor), "smCount", positive(gpu->sm_count), "mig",
	        gpu->mig != KB_MIG_UNKNOWN ? json_boolean(gpu->mig == KB_MIG_ON) : NULL, "memoryBytes",
	        positive((double)gpu->memory_bytes), "l2Bytes", positive(gpu->l2_bytes), "powerLimitWatts",
	        positive(gpu->power_limit_mw / 1000.0), "peakBytesPerSecond", positive(gpu->peak_bytes_per_second),
	        "peakFlopsPerSecond", positive(gpu->peak_flops_per_second));
}

static long first_like(const kb_probe *probe, const json_t *like)
{
	for (int i = 0; like != NULL && i < probe->count; i++) {
		json_t *entry = entry_of(&probe->gpus[i]);
		bool match = kb_devices_match(like, entry);

		json_decref(entry);
		if (match)
			return i;
	}
	return 0;
}

/* An ordinal counts within the user's own list, if there is one. */
static void narrow_visible(kb_target *out, long ordinal)
{
	const char *list = getenv("CUDA_VISIBLE_DEVICES");

	if (list == NULL) {
		snprintf(out->visible, sizeof out->visible, "%ld", ordinal);
		return;
	}
	for (; ordinal > 0; ordinal--) {
		list += strcspn(list, ",");
		list += *list == ',';
	}
	snprintf(out->visible, sizeof out->visible, "%.*s", (int)strcspn(list, ","), list);
}

static kb_status take_gpu(kb_target *out, const kb_probe *probe, long ordinal, kb_error *err)
{
	int version = probe->cuda_version;

	out->is_gpu = true;
	out->entry = entry_of(&probe->gpus[ordinal]);
	memcpy(out->uuid, probe->gpus[ordinal].uuid, sizeof out->uuid);
	narrow_visible(out, ordinal);
	if (probe->driver[0] != '\0')
		KB_PASS(kb_json_set(out->software, "driver", kb_json_clipped(probe->driver, 100), err));
	return kb_json_set(out->software, "cudaDriver", json_sprintf("%d.%d", version / 1000, version % 1000 / 10),
	                   err);
}

kb_status kb_target_choose(kb_target *out, const char *request, bool prefer_gpu, const json_t *like, kb_error *err)
{
	long ordinal = ANY_GPU;
	kb_probe own = {0}, *probe = out->probe != NULL ? out->probe : &own;

	if (request != NULL)
		KB_PASS(parse_request(&prefer_gpu, &ordinal, request, err));
	out->insisted = request != NULL && prefer_gpu;
	out->software = kb_host_software();
	if (prefer_gpu) {
		if (probe->count == 0 && probe->problem[0] == '\0')
			KB_PASS(kb_probe_gpus(probe, err));
		if (probe->count == 0)
			snprintf(out->problem, sizeof out->problem, "no GPU here: %s", probe->problem);
		else if (ordinal >= probe->count)
			snprintf(out->problem, sizeof out->problem, "no %s here: the last GPU is cuda:%d", request,
			         probe->count - 1);
		else
			KB_PASS(take_gpu(out, probe, ordinal != ANY_GPU ? ordinal : first_like(probe, like), err));
	}
	if (!out->is_gpu)
		out->entry = kb_host_cpu();
	return out->entry != NULL && out->software != NULL ? KB_OK : kb_fail_memory(err);
}

kb_status kb_target_assume(kb_target *device, const char *architecture, kb_error *err)
{
	const char *digits = architecture + (kb_text_starts(architecture, "sm_") ? 3 : 0),
	           *end = digits + strspn(digits, "0123456789");

	if (end - digits < 2 || end - digits > 3 || strlen(end) > 1 || strchr("af", *end) == NULL)
		return kb_fail(err, KB_EINPUT, "--arch %s: expected an architecture such as sm_90", architecture);
	json_decref(device->entry);
	device->entry = json_pack("{ss so ss+}", "kind", "cuda", "name", json_sprintf("any sm_%s GPU", digits),
	                          "architecture", "sm_", digits);
	device->is_gpu = true;
	device->problem[0] = '\0';
	return device->entry != NULL ? KB_OK : kb_fail_memory(err);
}

void kb_target_dispose(kb_target *device)
{
	json_decref(device->entry);
	json_decref(device->software);
}
