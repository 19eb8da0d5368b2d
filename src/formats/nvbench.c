/* nvbench's JSON. A state is a case, and its cold GPU times are the samples, or its CPU times if it uses no GPU. */
#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "formats/output.h"

#include <endian.h>
#include <math.h>
#include <stdio.h>

/* The tags of one kind of measurement. */
typedef struct {
	const char *samples, *mean, *deviation, *count;
} measurement;

static const measurement cold = {"nv/json/bin:nv/cold/sample_times", "nv/cold/time/gpu/mean",
                                 "nv/cold/time/gpu/stdev/relative", "nv/cold/sample_size"};
static const measurement cpu_only = {"nv/json/bin:nv/cpu_only/sample_times", "nv/cpu_only/time/cpu/mean",
                                     "nv/cpu_only/time/cpu/stdev/relative", "nv/cpu_only/sample_size"};

typedef struct {
	const json_t *devices;
	const char *root, *folder;
	bool uses_one_device;
} reader;

static const json_t *find(const json_t *list, const char *key, const char *text)
{
	json_t *item;
	size_t i;

	json_array_foreach (list, i, item)
		if (kb_json_is(item, key, text))
			return item;
	return NULL;
}

static const json_t *datum(const json_t *state, const char *tag, const char *name)
{
	return json_object_get(
	        find(json_object_get(find(json_object_get(state, "summaries"), "tag", tag), "data"), "name", name),
	        "value");
}

/* Numbers are written as strings, so that no reader rounds them. NaN for what is none. */
static double number_of(const json_t *value)
{
	json_t *parsed = json_is_string(value)
	                         ? json_loads(json_string_value(value), JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL, NULL)
	                         : json_incref((json_t *)value);
	double number = json_is_number(parsed) ? json_number_value(parsed) : NAN;

	json_decref(parsed);
	return number;
}

/* Versions differ in where the path starts, but the file is always in a folder beside the JSON. */
static kb_status read_samples(kb_program_case *found, const reader *self, const json_t *state, const measurement *tags,
                              kb_error *err)
{
	const char *given = json_string_value(datum(state, tags->samples, "filename"));
	char parent[PATH_MAX], relative[3 * PATH_MAX];
	kb_buf raw = {0};
	kb_status rc;

	snprintf(relative, sizeof relative, "%s%s%s/%s", self->folder, self->folder[0] != '\0' ? "/" : "",
	         kb_path_name(kb_path_parent(parent, given)), kb_path_name(given));
	if (kb_file_read_beneath(&raw, self->root, relative, KB_SAMPLES_MAX * sizeof(float), err) != KB_OK)
		KB_TRY(kb_fail(err, KB_EINPUT, "%s; keep the folder of samples beside the JSON", err->message));
	if ((double)raw.len != number_of(datum(state, tags->samples, "size")) * sizeof(float))
		KB_TRY(kb_fail(err, KB_EINPUT, "%s: has %zu bytes, which is not the size that the JSON gives", relative,
		               raw.len));
	for (size_t at = 0; at < raw.len; at += sizeof(float)) {
		uint32_t bits;
		float seconds;

		memcpy(&bits, raw.data + at, sizeof bits);
		bits = le32toh(bits);
		memcpy(&seconds, &bits, sizeof seconds);
		KB_TRY(kb_program_add_sample(found, (double)seconds * 1e9, err));
	}
	rc = kb_samples_end_launch(&found->samples, err);
done:
	kb_buf_dispose(&raw);
	return rc;
}

static kb_status read_summary(kb_program_case *found, const json_t *state, const measurement *tags, kb_error *err)
{
	double mean = number_of(datum(state, tags->mean, "value")) * 1e9;
	double std = number_of(datum(state, tags->deviation, "value")) * mean;
	double count = number_of(datum(state, tags->count, "value"));

	if (datum(state, tags->mean, "value") == NULL) {
		found->skipped = "it has no cold GPU time";
		return KB_OK;
	}
	if (!(mean >= 0.5 && mean <= KB_JSON_INTEGER_MAX))
		return kb_fail(err, KB_EINPUT, "%s is not a time in seconds", tags->mean);
	found->summary.mean_ns = round(mean);
	found->summary.std_ns = std >= 0 && isfinite(std * 1e3) ? round(std * 1e3) / 1e3 : NAN;
	found->summary.samples = count >= 1 && count <= KB_JSON_INTEGER_MAX ? (size_t)count : 0;
	return KB_OK;
}

/* The name starts with the device if there is one. Without one, "device" holds whatever was in memory. */
static bool has_device(const json_t *state)
{
	return kb_text_starts(kb_json_text(state, "name"), "Device=");
}

/* "devices" lists all that the machine has, whichever were chosen with --device. */
static bool uses_one_device(const json_t *benchmarks)
{
	json_t *benchmark, *state;
	double first = NAN;
	size_t i, j;

	json_array_foreach (benchmarks, i, benchmark)
		json_array_foreach (json_object_get(benchmark, "states"), j, state) {
			if (!has_device(state))
				continue;
			if (!isnan(first) && kb_json_number(state, "device") != first)
				return false;
			first = kb_json_number(state, "device");
		}
	return true;
}

static void read_device(kb_program_case *found, const reader *self, const json_t *state, kb_arena *arena)
{
	json_t *device;
	size_t i;

	json_array_foreach (self->devices, i, device) {
		double version = kb_json_number(device, "sm_version");

		if (kb_json_number(device, "id") != kb_json_number(state, "device"))
			continue;
		found->device_name = kb_arena_copy(arena, kb_json_text(device, "name"));
		if (version >= 100 && version < 1e5)
			found->architecture = kb_arena_printf(arena, "sm_%d", (int)version / 10);
		return;
	}
}

static kb_status read_state(kb_program_cases *out, const reader *self, const char *benchmark, const json_t *state,
                            kb_error *err)
{
	const char *own = kb_json_text(state, "name"), *reason = kb_json_text(state, "skip_reason");
	bool is_skipped = json_is_true(json_object_get(state, "is_skipped"));
	const measurement *tags =
	        datum(state, cpu_only.mean, "value") != NULL && datum(state, cold.mean, "value") == NULL ? &cpu_only
	                                                                                                 : &cold;
	kb_program_case *found;
	kb_buf name = {0};
	kb_status rc;

	/* The number of the one device would only tie the case to this machine. */
	if (self->uses_one_device && has_device(state))
		own += strcspn(own, " ") + (strchr(own, ' ') != NULL);
	kb_buf_printf(&name, "%s%s%s", benchmark, own[0] != '\0' ? "/" : "", own);
	KB_TRY(kb_buf_check(&name, err));
	KB_TRY(kb_program_add(&found, out, kb_buf_text(&name), err));
	found->on_cpu = tags == &cpu_only || (is_skipped && !has_device(state));
	if (!found->on_cpu)
		read_device(found, self, state, &out->arena);
	/* nvbench also skips a state whose code threw. */
	if (is_skipped && kb_text_starts(reason, "Unexpected error"))
		found->error = kb_arena_copy(&out->arena, reason);
	else if (is_skipped)
		found->skipped = kb_arena_copy(&out->arena, reason);
	else if (json_is_string(datum(state, tags->samples, "filename")))
		rc = read_samples(found, self, state, tags, err);
	else
		rc = read_summary(found, state, tags, err);
done:
	rc = kb_within(rc, err, "%s", kb_buf_text(&name));
	kb_buf_dispose(&name);
	return rc;
}

static kb_status read_cases(kb_program_cases *out, const json_t *document, kb_output_place place, kb_error *err)
{
	reader self = {json_object_get(document, "devices"), place.root, place.folder,
	               uses_one_device(json_object_get(document, "benchmarks"))};
	double version = kb_json_number(document, "meta.version.json.major");
	json_t *benchmark, *state;
	size_t i, j;

	if (version != 1)
		return kb_fail(err, KB_EINPUT,
		               "is not version 1 of nvbench's JSON, which meta.version.json.major would say");
	json_array_foreach (json_object_get(document, "benchmarks"), i, benchmark)
		json_array_foreach (json_object_get(benchmark, "states"), j, state)
			KB_PASS(read_state(out, &self, kb_json_text(benchmark, "name"), state, err));
	return KB_OK;
}

static bool recognises(const json_t *document)
{
	return json_is_array(json_object_get(document, "benchmarks")) &&
	       (json_object_get(document, "devices") != NULL || json_object_get(document, "meta") != NULL);
}

const kb_output_format kb_nvbench_format = {
        .recognises = recognises, .read_cases = read_cases, .option = "--jsonbin FILE, and name that as \"output\""};
