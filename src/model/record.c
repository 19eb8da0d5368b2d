#include "model/record.h"

#include "base/canonical.h"
#include "base/error.h"
#include "base/text.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>

#define DIGITS "0123456789"

static const struct {
	const char *key, *kind;
	bool required;
} manifests[] = {
        {"run", "BenchmarkRun", true},
        {"protocol", "BenchmarkProtocol", true},
        {"environment", "ExecutionEnvironment", true},
        {"operation", "OperationSpec", false},
        {"workload", "WorkloadCase", false},
        {"implementation", "ImplementationRevision", false},
};

static const struct {
	const char *manifest, *named_at;
} references[] = {
        {"protocol", "run.spec.protocolDigest"},
        {"environment", "run.spec.environmentDigest"},
        {"workload", "run.spec.workloadDigest"},
        {"implementation", "run.spec.implementationDigest"},
        {"operation", "workload.spec.operationSpecDigest"},
        {"operation", "implementation.spec.operation.specDigest"},
};

const char *kb_record_kind(const char *key)
{
	for (size_t i = 0; i < KB_COUNT(manifests); i++)
		if (kb_text_equal(key, manifests[i].key))
			return manifests[i].kind;
	return NULL;
}

static kb_status check_manifests(const json_t *record, kb_error *err)
{
	for (size_t i = 0; i < KB_COUNT(manifests); i++) {
		const json_t *manifest = json_object_get(record, manifests[i].key);

		if ((manifest == NULL || json_is_null(manifest)) && !manifests[i].required)
			continue;
		if (!kb_json_is(manifest, "kind", manifests[i].kind) || !json_is_object(kb_json_at(manifest, "spec")))
			return kb_fail(err, KB_EINPUT,
			               "\"%s\" is missing or is no %s; a record is {run, protocol, environment}",
			               manifests[i].key, manifests[i].kind);
		if (!kb_json_is(manifest, "apiVersion", KB_RECORD_VERSION))
			return kb_fail(err, KB_EVERSION,
			               "%s: apiVersion is \"%s\", not " KB_RECORD_VERSION "; upgrade kbundle",
			               manifests[i].key, kb_json_text(manifest, "apiVersion"));
	}
	return KB_OK;
}

double kb_unit_ns(const char *unit)
{
	static const struct {
		const char *name;
		double ns;
	} units[] = {{"ns", 1}, {"us", 1e3}, {"\xc2\xb5s", 1e3}, {"ms", 1e6}, {"s", 1e9}};

	for (size_t i = 0; i < KB_COUNT(units); i++)
		if (kb_text_equal(unit, units[i].name))
			return units[i].ns;
	return NAN;
}

/* Split "2.66 ms" into 266 and the 10000 ns that its last digit is worth. */
static double read_digits(double *last_digit_ns, const char *text)
{
	size_t whole = strspn(text, DIGITS), decimals = text[whole] == '.' ? strspn(text + whole + 1, DIGITS) : 0;
	const char *end = text + whole + (decimals > 0 ? decimals + 1 : 0);
	double digits = 0;

	for (; text < end; text++)
		if (*text != '.')
			digits = digits * 10 + (*text - '0');
	*last_digit_ns = kb_unit_ns(end + (*end == ' ')) / pow(10, (double)decimals);
	return whole > 0 ? digits : NAN;
}

/* A time is a number of nanoseconds, or text such as "2.66 ms". */
static kb_status read_latencies(void *member, const json_t *value, kb_arena *arena, kb_error *err)
{
	const char *name;
	json_t *time;

	if (!json_is_object(value))
		return kb_fail(err, KB_EINPUT, "expected an object");
	json_object_foreach ((json_t *)value, name, time) {
		kb_latency latency = {kb_arena_copy(arena, name), json_is_number(time) ? json_number_value(time) : NAN,
		                      0};

		if (json_is_string(time)) {
			latency.ns = read_digits(&latency.last_digit_ns, json_string_value(time));
			latency.ns *= latency.last_digit_ns;
		}
		if (!(latency.ns >= 0 && latency.ns <= KB_JSON_INTEGER_MAX))
			latency.ns = NAN;
		if (isnan(latency.ns) && !kb_text_equal(name, "confidence95"))
			return kb_fail(err, KB_EINPUT, "the %s is not a time in nanoseconds", name);
		KB_PUSH(arena, (kb_latencies *)member, latency);
	}
	return KB_OK;
}

static kb_status read_shown(void *member, const json_t *value, kb_arena *arena, kb_error *err)
{
	*(const char **)member = kb_json_as_text(arena, value);
	return kb_arena_check(arena, err);
}

static const kb_conversion latencies = {.read = read_latencies}, shown = {.read = read_shown};

static const kb_field timing_fields[] = {
        KB_FIELD(kb_record, primary, "primaryStatistic", .required = true),
        KB_FIELD(kb_record, sample_count, "samples", .low = 1, .high = KB_JSON_INTEGER_MAX),
        KB_CUSTOM(kb_record, latencies, latencies, "latencyNs", .required = true),
        {0},
};

static const kb_field measurement_fields[] = {
        KB_FIELD(kb_measurement, metric, "metric", .required = true),
        KB_FIELD(kb_measurement, unit, "unit", .required = true),
        KB_FIELD(kb_measurement, statistic, "statistic", .required = true),
        KB_FIELD(kb_measurement, value, "value", .required = true, KB_ANY_NUMBER),
        KB_FIELD(kb_measurement, sample_count, "sampleCount"),
        {0},
};

/* The run's spec, which must be well formed. */
static const kb_field run_fields[] = {
        KB_FIELD(kb_record, status, "status", .required = true),
        KB_FIELD(kb_record, correctness, "correctness", .is_object = true),
        KB_FIELD(kb_record, protocol_digest, "protocolDigest", .required = true),
        KB_FIELD(kb_record, environment_digest, "environmentDigest", .required = true),
        KB_FIELD(kb_record, workload_digest, "workloadDigest", .required = true),
        KB_FIELD(kb_record, implementation_digest, "implementationDigest", .required = true),
        KB_SECTION(timing_fields, "timing"),
        KB_OBJECTS(kb_record, measurements, measurement_fields, "measurements"),
        KB_FIELD(kb_record, max_absolute_error, "correctness.maximumAbsoluteError", .high = DBL_MAX),
        KB_FIELD(kb_record, max_relative_error, "correctness.maximumRelativeError", .high = DBL_MAX),
        {0},
};

#define TEXT(member, path) KB_FIELD(kb_record, member, path, .lenient = true)

/* What is only shown to people may be of any type. */
#define SHOWN(member, path) KB_CUSTOM(kb_record, member, shown, path)

static const kb_field other_fields[] = {
        TEXT(name, "run.metadata.name"),
        TEXT(title, "run.metadata.title"),
        TEXT(observed_at, "run.spec.observedAt"),
        SHOWN(source.name, "run.spec.sourceNative.source"),
        TEXT(source.benchmark, "run.spec.sourceNative.benchmark"),
        SHOWN(source.id, "run.spec.sourceNative.externalId"),
        KB_FIELD(kb_record, source.metrics, "run.spec.sourceNative.metrics"),
        TEXT(tree_digest, "implementation.spec.projectRevision.treeDigest"),
        SHOWN(protocol.harness, "protocol.spec.harness.name"),
        SHOWN(protocol.timer, "protocol.spec.measurement.timer"),
        SHOWN(protocol.warmup, "protocol.spec.measurement.warmupIterations"),
        TEXT(protocol.statistic, "protocol.spec.measurement.primaryStatistic"),
        TEXT(hardware.vendor, "environment.spec.hardware.vendor"),
        TEXT(hardware.product, "environment.spec.hardware.product"),
        TEXT(hardware.form_factor, "environment.spec.hardware.formFactor"),
        TEXT(hardware.architecture, "environment.spec.hardware.architecture"),
        SHOWN(software.driver, "environment.spec.software.driver"),
        SHOWN(software.cuda_toolkit, "environment.spec.software.cudaToolkit"),
        SHOWN(software.framework, "environment.spec.software.framework.name"),
        TEXT(software.framework_version, "environment.spec.software.framework.version"),
        SHOWN(software.compiler, "environment.spec.software.compiler"),
        SHOWN(software.operating_system, "environment.spec.software.operatingSystem"),
        {0},
};

kb_status kb_record_read(kb_record *out, json_t *document, kb_arena *arena, kb_error *err)
{
	kb_reader reader = {arena, KB_UNKNOWN_IGNORE};

	*out = (kb_record){.document = kb_arena_keep(arena, json_incref(document)), .status = "", .primary = ""};
	if (kb_fields_read(out, document, other_fields, reader, err) != KB_OK ||
	    kb_fields_read(out, kb_json_at(document, "run.spec"), run_fields, reader, err) != KB_OK)
		out->fault = kb_arena_printf(arena, "run: %s", err->message);
	/* Some JSON tools rewrite dates, which would silently change the run's digest. */
	else if (fnmatch("*-*-*T*:*Z", kb_text_or(out->observed_at, ""), 0) != 0)
		out->fault = "run: observedAt is not like 2026-03-05T08:38:15Z; save the record as published";
	else if (kb_text_is_empty(out->hardware.product))
		out->fault = "environment: the hardware has no \"product\"";
	return kb_arena_check(arena, err);
}

static kb_status digest_of(char out[KB_ID_SIZE], const json_t *manifest, kb_error *err)
{
	return kb_json_digest(out,
	                      json_pack("{sO sO sO}", "apiVersion", json_object_get(manifest, "apiVersion"), "kind",
	                                json_object_get(manifest, "kind"), "spec", json_object_get(manifest, "spec")),
	                      err);
}

kb_status kb_record_add_manifest(char digest[KB_ID_SIZE], json_t *document, const char *key, const char *name,
                                 const char *title, json_t *spec, kb_error *err)
{
	char slug[201];

	KB_PASS(kb_json_set(document, key,
	                    json_pack("{ss ss s{ss so*} so}", "apiVersion", KB_RECORD_VERSION, "kind",
	                              kb_record_kind(key), "metadata", "name",
	                              kb_text_slug(slug, sizeof slug, name, "._"), "title", kb_json_clipped(title, 200),
	                              "spec", spec),
	                    err));
	return digest != NULL ? digest_of(digest, json_object_get(document, key), err) : KB_OK;
}

kb_status kb_record_check(size_t *digests_checked, kb_record *record, kb_error *err)
{
	*digests_checked = 0;
	KB_PASS(check_manifests(record->document, err));
	for (size_t i = 0; i < KB_COUNT(references); i++) {
		const json_t *manifest = json_object_get(record->document, references[i].manifest);
		const char *named = json_string_value(kb_json_at(record->document, references[i].named_at));
		char digest[KB_ID_SIZE];

		if (!json_is_object(manifest) || named == NULL)
			continue;
		KB_PASS(digest_of(digest, manifest, err));
		if (strcmp(digest, named) != 0)
			return kb_fail(err, KB_ECLAIM, "the %s was altered: its digest is %s, but the record names %s",
			               references[i].manifest, digest, named);
		++*digests_checked;
	}
	if (record->fault != NULL)
		return kb_fail(err, KB_EINPUT, "%s", record->fault);
	return digest_of(record->run_digest, json_object_get(record->document, "run"), err);
}

double kb_record_statistic_ns(const kb_record *record, const char *name)
{
	KB_EACH (latency, record->latencies)
		if (kb_text_equal(latency->name, name))
			return latency->ns;
	KB_EACH (measurement, record->measurements)
		if (kb_text_equal(measurement->metric, "latency") && kb_text_equal(measurement->statistic, name))
			return measurement->value * kb_unit_ns(measurement->unit);
	return NAN;
}

kb_figures kb_record_figures(const kb_record *record)
{
	return (kb_figures){
	        .samples = (size_t)fmin((double)record->sample_count, (double)SIZE_MAX), /* WebAssembly has 32 bits */
	        .median_ns = kb_record_statistic_ns(record, "median"),
	        .mean_ns = kb_record_statistic_ns(record, "mean"),
	        .std_ns = kb_record_statistic_ns(record, "std"),
	        .minimum_ns = kb_record_statistic_ns(record, "minimum"),
	        .maximum_ns = kb_record_statistic_ns(record, "maximum"),
	};
}

bool kb_record_is_kernelbench(const kb_record *record)
{
	return kb_text_equal(record->source.name, "kernelbench");
}

bool kb_record_has_excessive_speedup(const kb_record *record)
{
	return kb_json_number(record->source.metrics, KB_METRIC_EXCESSIVE_SPEEDUP) > 0;
}

const char *kb_record_solution(char out[NAME_MAX + 1], const kb_record *record)
{
	const char *id = kb_text_or(record->source.id, ""), *first = strchr(id, '/'), *last = strrchr(id, '/');

	if (!kb_text_equal(record->source.name, KB_FLASHINFER) || first == last || last - first > NAME_MAX)
		return NULL;
	snprintf(out, NAME_MAX + 1, "%.*s", (int)(last - first - 1), first + 1);
	return out;
}

kb_device kb_record_device(const kb_record *record, kb_arena *arena)
{
	const char *form = kb_text_or(record->hardware.form_factor, ""), *vendor = record->hardware.vendor;
	const char *architecture = kb_text_or(record->hardware.architecture, "");
	long number = kb_text_starts(architecture, "sm_") ? strtol(architecture + 3, NULL, 10) : 0;

	return (kb_device){
	        .kind = kb_text_equal(vendor, "nvidia") ? "cuda"
	                : kb_text_equal(vendor, "cpu")  ? "cpu"
	                                                : "other",
	        /* The driver's name is the product and the form factor, joined. */
	        .name = kb_arena_printf(arena, "%s%s%s", record->hardware.product, form[0] != '\0' ? " " : "", form),
	        /* "sm_90" and "sm_90a" are 9.0, and "sm_120" is 12.0. */
	        .compute_capability = number >= 10 ? kb_arena_printf(arena, "%ld.%ld", number / 10, number % 10) : NULL,
	};
}
