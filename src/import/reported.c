#include "import/reported.h"

#include "stats/statistics.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

typedef struct {
	kb_maybe_number mean_ms, std_ms, minimum_ms, maximum_ms;
	int64_t trials;
	const char *hardware;
} summary;

static const kb_field summary_fields[] = {
        KB_FIELD(summary, mean_ms, "mean", .required = true, .high = 1e9),
        KB_FIELD(summary, std_ms, "std", .high = 1e9),
        KB_FIELD(summary, minimum_ms, "min", .high = 1e9),
        KB_FIELD(summary, maximum_ms, "max", .high = 1e9),
        KB_FIELD(summary, trials, "num_trials", .low = 1, .high = 1e9),
        KB_FIELD(summary, hardware, "hardware"),
        {0},
};

kb_status kb_entry_read(kb_entry *entry, const json_t *written, kb_error *err)
{
	kb_arena arena = {0};
	summary found = {0};
	kb_status rc = kb_fields_read(&found, written, summary_fields, (kb_reader){&arena, KB_UNKNOWN_IGNORE}, err);

	kb_arena_dispose(&arena);
	KB_PASS(rc);
	entry->figures = (kb_figures){
	        .samples = (size_t)found.trials,
	        .median_ns = NAN,
	        .mean_ns = round(found.mean_ms.value * 1e6),
	        .std_ns = round(kb_number_or_nan(found.std_ms) * 1e9) / 1e3,
	        .minimum_ns = round(kb_number_or_nan(found.minimum_ms) * 1e6),
	        .maximum_ns = round(kb_number_or_nan(found.maximum_ms) * 1e6),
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

	return json_pack("{s{ss so ss} so}", "hardware", "vendor", vendor_of(reported), "product",
	                 kb_json_clipped(device[0] != '\0' ? device : "unknown", 200), "architecture",
	                 reported->architecture != NULL ? reported->architecture : "unknown", "software",
	                 reported->software != NULL ? json_incref(reported->software) : json_object());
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

static kb_status fill_record(json_t *record, const kb_reported *reported, kb_error *err)
{
	char protocol[KB_ID_SIZE], environment[KB_ID_SIZE], workload[KB_ID_SIZE], implementation[KB_ID_SIZE];
	const kb_entry *entry = reported->entry;
	const char *timed = kb_text_or(reported->implementation, reported->id);
	time_t time = (time_t)reported->time_s;
	char date[64] = KB_RECORD_NO_DATE;
	struct tm utc;

	if (gmtime_r(&time, &utc) != NULL)
		strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%SZ", &utc);
	/* These two have no manifest, so their digests are those of their names. */
	KB_PASS(kb_sha256_id(workload, reported->workload, strlen(reported->workload), err));
	KB_PASS(kb_sha256_id(implementation, timed, strlen(timed), err));
	KB_PASS(kb_record_add_manifest(protocol, record, "protocol", source_of(reported), NULL,
	                               json_pack("{s{ss} s{ss ss}}", "harness", "name",
	                                         reported->source != NULL ? reported->source : "KernelBench",
	                                         "measurement", "timer", "harness_reported", "primaryStatistic",
	                                         "mean"),
	                               err));
	KB_PASS(kb_record_add_manifest(environment, record, "environment", source_of(reported), NULL,
	                               environment_spec(reported), err));
	KB_PASS(kb_record_add_manifest(
	        NULL, record, "run", reported->name, reported->title,
	        json_pack("{ss ss ss ss ss ss sO* so* so* s{ss so* so* sO*}}", "implementationDigest", implementation,
	                  "workloadDigest", workload, "protocolDigest", protocol, "environmentDigest", environment,
	                  "status", reported->status, "observedAt", date, "correctness", reported->correctness,
	                  "timing", timing(&entry->figures), "measurements", measurements(&entry->figures),
	                  "sourceNative", "source", source_of(reported), "benchmark",
	                  kb_json_clipped(reported->benchmark, 200), "externalId", kb_json_clipped(reported->id, 500),
	                  "metrics", reported->metrics),
	        err));
	if (reported->samples == NULL || reported->samples->launches == 0)
		return KB_OK;
	return kb_statistics_store(record, reported->samples, KB_PRIMARY_MEAN, err);
}

kb_status kb_draft_report(kb_draft *draft, const kb_importer *importer, const kb_reported *reported, kb_error *err)
{
	json_t *record = kb_arena_keep(&draft->result.arena, json_object());

	KB_PASS(kb_arena_check(&draft->result.arena, err));
	KB_PASS(fill_record(record, reported, err));
	KB_PASS(kb_record_read(&draft->result.record, record, &draft->result.arena, err));
	return kb_draft_start(draft, importer, err);
}
