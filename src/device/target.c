#include "device/target.h"

#include "base/error.h"
#include "compare/comparability.h"
#include "device/host.h"

#include <stdio.h>
#include <stdlib.h>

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

static kb_maybe_number positive(double value)
{
	return (kb_maybe_number){value > 0, fmax(value, 0)};
}

static kb_device entry_of(const kb_gpu *gpu, kb_arena *arena)
{
	return (kb_device){
	        .kind = "cuda",
	        .name = kb_arena_clip(arena, gpu->name, 200),
	        .architecture = kb_arena_printf(arena, "sm_%d%d", gpu->major, gpu->minor),
	        .compute_capability = kb_arena_printf(arena, "%d.%d", gpu->major, gpu->minor),
	        .sm_count = gpu->sm_count,
	        .mig = {gpu->mig != KB_MIG_UNKNOWN, gpu->mig == KB_MIG_ON},
	        .memory_bytes = (int64_t)gpu->memory_bytes,
	        .l2_bytes = gpu->l2_bytes,
	        .power_limit_watts = positive(gpu->power_limit_mw / 1000.0),
	        .peak_bytes_per_second = positive(gpu->peak_bytes_per_second),
	        .peak_flops_per_second = positive(gpu->peak_flops_per_second),
	};
}

static long first_like(const kb_probe *probe, const kb_device *like, kb_arena *arena)
{
	for (int i = 0; like != NULL && i < probe->count; i++) {
		kb_device entry = entry_of(&probe->gpus[i], arena);

		if (kb_devices_match(like, &entry))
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

static void take_gpu(kb_target *out, const kb_probe *probe, long ordinal)
{
	int version = probe->cuda_version;

	out->is_gpu = true;
	out->entry = entry_of(&probe->gpus[ordinal], &out->arena);
	memcpy(out->uuid, probe->gpus[ordinal].uuid, sizeof out->uuid);
	narrow_visible(out, ordinal);
	out->software.driver = kb_arena_clip(&out->arena, probe->driver, 100);
	out->software.cuda_driver = kb_arena_printf(&out->arena, "%d.%d", version / 1000, version % 1000 / 10);
}

kb_status kb_target_choose(kb_target *out, const char *request, bool prefer_gpu, const kb_device *like, kb_error *err)
{
	long ordinal = ANY_GPU;
	kb_probe own = {0}, *probe = out->probe != NULL ? out->probe : &own;

	if (request != NULL)
		KB_PASS(parse_request(&prefer_gpu, &ordinal, request, err));
	out->insisted = request != NULL && prefer_gpu;
	out->software = kb_host_software(&out->arena);
	if (prefer_gpu) {
		if (probe->count == 0 && probe->problem[0] == '\0')
			KB_PASS(kb_probe_gpus(probe, err));
		if (probe->count == 0)
			snprintf(out->problem, sizeof out->problem, "no GPU here: %s", probe->problem);
		else if (ordinal >= probe->count)
			snprintf(out->problem, sizeof out->problem, "no %s here: the last GPU is cuda:%d", request,
			         probe->count - 1);
		else
			take_gpu(out, probe, ordinal != ANY_GPU ? ordinal : first_like(probe, like, &out->arena));
	}
	if (!out->is_gpu)
		out->entry = kb_host_cpu(&out->arena);
	return out->entry.name != NULL ? kb_arena_check(&out->arena, err)
	                               : kb_fail(err, KB_ETOOL, "the driver gives the GPU no name");
}

kb_status kb_target_assume(kb_target *device, const char *architecture, kb_error *err)
{
	const char *digits = architecture + (kb_text_starts(architecture, "sm_") ? 3 : 0),
	           *end = digits + strspn(digits, "0123456789");

	if (end - digits < 2 || end - digits > 3 || strlen(end) > 1 || strchr("af", *end) == NULL)
		return kb_fail(err, KB_EINPUT, "--arch %s: expected an architecture such as sm_90", architecture);
	device->entry = (kb_device){.kind = "cuda",
	                            .name = kb_arena_printf(&device->arena, "any sm_%s GPU", digits),
	                            .architecture = kb_arena_printf(&device->arena, "sm_%s", digits)};
	device->is_gpu = true;
	device->problem[0] = '\0';
	return kb_arena_check(&device->arena, err);
}

void kb_target_dispose(kb_target *device)
{
	kb_arena_dispose(&device->arena);
}
