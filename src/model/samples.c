#include "model/samples.h"

#include "base/error.h"

#include <inttypes.h>
#include <stdlib.h>

kb_status kb_samples_add(kb_samples *samples, uint64_t ns, kb_error *err)
{
	uint64_t *grown;

	if (samples->count == KB_SAMPLES_MAX)
		return kb_fail(err, KB_ELIMIT, "more than the limit of %d samples", KB_SAMPLES_MAX);
	if ((grown = kb_array_reserve(samples->ns, &samples->capacity, samples->count + 1, sizeof *grown)) == NULL)
		return kb_fail_memory(err);
	samples->ns = grown;
	samples->ns[samples->count++] = ns;
	return KB_OK;
}

static size_t launch_start(const kb_samples *samples, size_t launch)
{
	return launch > 0 ? samples->ends[launch - 1] : 0;
}

kb_status kb_samples_end_launch(kb_samples *samples, kb_error *err)
{
	size_t *grown;

	if (samples->count == launch_start(samples, samples->launches))
		return kb_fail(err, KB_EINPUT, "there are no samples");
	grown = kb_array_reserve(samples->ends, &samples->ends_capacity, samples->launches + 1, sizeof *grown);
	if (grown == NULL)
		return kb_fail_memory(err);
	samples->ends = grown;
	samples->ends[samples->launches++] = samples->count;
	return KB_OK;
}

const uint64_t *kb_samples_launch(size_t *count, const kb_samples *samples, size_t launch)
{
	*count = samples->ends[launch] - launch_start(samples, launch);
	return samples->ns + launch_start(samples, launch);
}

static kb_status read_launch(kb_samples *out, const json_t *times, kb_error *err)
{
	for (size_t i = 0; i < json_array_size(times); i++) {
		const json_t *time = json_array_get(times, i);

		if (!kb_json_is_whole(time, 0, KB_JSON_INTEGER_MAX))
			return kb_fail(err, KB_EINPUT, "sample %zu is not a whole number of nanoseconds", i + 1);
		KB_PASS(kb_samples_add(out, (uint64_t)json_number_value(time), err));
	}
	return kb_samples_end_launch(out, err);
}

kb_status kb_samples_read(kb_samples *out, const json_t *document, kb_error *err)
{
	const json_t *launches = json_object_get(document, "launches");

	if (json_array_size(launches) == 0)
		return kb_fail(err, KB_EINPUT, "there are no launches");
	for (size_t i = 0; i < json_array_size(launches); i++) {
		kb_status rc = read_launch(out, json_object_get(json_array_get(launches, i), "ns"), err);

		KB_PASS(kb_within(rc, err, "launch %zu", i + 1));
	}
	return KB_OK;
}

void kb_samples_write(kb_buf *out, const kb_samples *samples)
{
	kb_buf_puts(out, "{\"launches\": [\n");
	for (size_t launch = 0, count; launch < samples->launches; launch++) {
		const uint64_t *ns = kb_samples_launch(&count, samples, launch);

		kb_buf_puts(out, "  {\"ns\": [");
		for (size_t i = 0; i < count; i++)
			kb_buf_printf(out, "%s%" PRIu64, i > 0 ? ", " : "", ns[i]);
		kb_buf_puts(out, launch + 1 < samples->launches ? "]},\n" : "]}\n");
	}
	kb_buf_puts(out, "]}\n");
}

void kb_samples_dispose(kb_samples *samples)
{
	free(samples->ns);
	free(samples->ends);
	*samples = (kb_samples){0};
}
