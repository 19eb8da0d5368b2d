#include "import/reported.h"

#include "base/digest.h"
#include "base/error.h"
#include "base/fields.h"
#include "base/text.h"
#include "model/record.h"
#include "stats/statistics.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define MILLISECONDS(name, needed) \
	{ \
		.key = (name), .type = KB_FIELD_NUMBER, .required = (needed), .high = 1e9 \
	}

static const kb_field entry_fields[] = {
        MILLISECONDS("mean", true),
        MILLISECONDS("std", false),
        MILLISECONDS("min", false),
        MILLISECONDS("max", false),
        {.key = "num_trials", .type = KB_FIELD_WHOLE, .low = 1, .high = 1e9},
        {.key = "hardware", .type = KB_FIELD_TEXT},
        {0},
};

kb_status kb_entry_read(kb_entry *entry, const json_t *written, kb_error *err)
{
	json_t *checked;

	KB_PASS(kb_fields_read(&checked, written, entry_fields, KB_UNKNOWN_IGNORE, err));
	json_decref(checked);
	entry->figures = (kb_figures){
	        .samples = (size_t)json_number_value(json_object_get(written, "num_trials")),
	        .median_ns = NAN,
	        .mean_ns = round(kb_json_number(written, "mean") * 1e6),
	        .std_ns = round(kb_json_number(written, "std") * 1e9) / 1e3,
	        .minimum_ns = round(kb_json_number(written, "min") * 1e6),
	        .maximum_ns = round(kb_json_number(written, "max") * 1e6),
	};
	entry->device = kb_json_text(written, "hardware");
	entry->on_cpu = kb_json_is(written, "device", "cpu");
	return entry->figures.mean_ns > 0 ? KB_OK : kb_fail(err, KB_ECLAIM, "the summary is impossible: the mean is 0");
}

char *kb_entry_workload(char out[64], const kb_entry *entry)
{
	snprintf(out, 64, "kernelbench %s/%ld", entry->level, strtol(entry->file, NULL, 10));
	return out;
}

static const char *source_of(const kb_reported *reported)
{
	return reported->source != NULL ? reported->source : "kernelbench";
}

/* `spec` is stolen. */
static kb_status add_manifest(char digest[KB_ID_SIZE], json_t *record, const char *key, const kb_reported *reported,
                              json_t *spec, kb_error *err)
{
	bool is_run = kb_text_equal(key, "run");
	char name[201];

	KB_PASS(kb_json_set(
	        record, key,
	        json_pack("{ss ss s{ss so*} so}", "apiVersion", KB_RECORD_VERSION, "kind", kb_record_kind(key),
	                  "metadata", "name",
	                  is_run ? kb_text_slug(name, sizeof name, reported->name, "._") : source_of(reported), "title",
	                  is_run ? kb_json_clipped(reported->title, 200) : NULL, "spec", spec),
	        err));
	return kb_record_digest(digest, json_object_get(record, key), err);
}

static const char *vendor_of(const kb_reported *reported)
{
	const kb_entry *entry = reported->entry;

	if (entry->on_cpu)
		return "cpu";
	if (entry->device[0] == '\0' && reported->source != NULL)
		return "unknown";
	return kb_text_starts(entry->device, "AMD") ? "amd" : "nvidia";
}

static json_t *environment_spec(const kb_reported *reported)
{
	const char *device = reported->entry->device;

	return json_pack("{s{ss so ss} s{}}", "hardware", "vendor", vendor_of(reported), "product",
	                 kb_json_clipped(device[0] != '\0' ? device : "unknown", 200), "architecture",
	                 reported->architecture != NULL ? reported->architecture : "unknown", "software");
}

static json_t *timing(const kb_figures *figures)
{
	if (isnan(figures->mean_ns))
		return NULL;
	return json_pack("{ss so* s{sf so* so*}}", "primaryStatistic", "mean", "samples",
	                 figures->samples > 0 ? json_integer((json_int_t)figures->samples) : NULL, "latencyNs", "mean",
	                 figures->mean_ns, "minimum", kb_json_finite(figures->minimum_ns), "maximum",
	                 kb_json_finite(figures->maximum_ns));
}

static json_t *measurements(const kb_figures *figures)
{
	if (isnan(figures->std_ns))
		return NULL;
	return json_pack("[{ss ss ss sf}]", "metric", "latency", "statistic", "std", "unit", "ns", "value",
	                 figures->std_ns);
}

kb_status kb_reported_record(json_t **out, const kb_reported *reported, kb_error *err)
{
	char protocol[KB_ID_SIZE], environment[KB_ID_SIZE], workload[KB_ID_SIZE], implementation[KB_ID_SIZE],
	        run[KB_ID_SIZE];
	const kb_entry *entry = reported->entry;
	time_t time = (time_t)reported->time_s;
	char date[64] = KB_RECORD_NO_DATE;
	struct tm utc;

	if ((*out = json_object()) == NULL)
		return kb_fail_memory(err);
	if (gmtime_r(&time, &utc) != NULL)
		strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%SZ", &utc);
	/* These two have no manifest, so their digests are those of their names. */
	KB_PASS(kb_sha256_id(workload, reported->workload, strlen(reported->workload), err));
	KB_PASS(kb_sha256_id(implementation, reported->id, strlen(reported->id), err));
	KB_PASS(add_manifest(protocol, *out, "protocol", reported,
	                     json_pack("{s{ss} s{ss ss}}", "harness", "name",
	                               reported->source != NULL ? reported->source : "KernelBench", "measurement",
	                               "timer", "harness_reported", "primaryStatistic", "mean"),
	                     err));
	KB_PASS(add_manifest(environment, *out, "environment", reported, environment_spec(reported), err));
	KB_PASS(add_manifest(
	        run, *out, "run", reported,
	        json_pack("{ss ss ss ss ss ss so* so* so* s{ss so* so*}}", "implementationDigest", implementation,
	                  "workloadDigest", workload, "protocolDigest", protocol, "environmentDigest", environment,
	                  "status", reported->status, "observedAt", date, "correctness",
	                  reported->checked ? json_pack("{ss}", "comparator", "allclose") : NULL, "timing",
	                  timing(&entry->figures), "measurements", measurements(&entry->figures), "sourceNative",
	                  "source", source_of(reported), "benchmark", kb_json_clipped(reported->benchmark, 200),
	                  "externalId", kb_json_clipped(reported->id, 500)),
	        err));
	if (reported->samples == NULL || reported->samples->launches == 0)
		return KB_OK;
	return kb_statistics_store(kb_json_at(*out, "run.spec"), reported->samples, "mean", err);
}
