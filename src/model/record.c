#include "model/record.h"

#include "base/canonical.h"
#include "base/error.h"
#include "base/fields.h"
#include "base/text.h"
#include "stats/plausible.h"

#include <float.h>
#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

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

/* Only what kbundle reads. */
static const kb_field timing_fields[] = {
        {.key = "primaryStatistic", .type = KB_FIELD_TEXT, .required = true},
        {.key = "samples", .type = KB_FIELD_WHOLE, .low = 1, .high = KB_JSON_INTEGER_MAX},
        {.key = "latencyNs", .type = KB_FIELD_OBJECT, .required = true},
        {0},
};

static const kb_field measurement_fields[] = {
        {.key = "metric", .type = KB_FIELD_TEXT, .required = true},
        {.key = "unit", .type = KB_FIELD_TEXT, .required = true},
        {.key = "statistic", .type = KB_FIELD_TEXT, .required = true},
        {.key = "value", .type = KB_FIELD_NUMBER, .required = true, .low = -DBL_MAX, .high = DBL_MAX},
        {0},
};

static const kb_field correctness_fields[] = {
        {.key = "maximumAbsoluteError", .type = KB_FIELD_NUMBER, .high = DBL_MAX},
        {.key = "maximumRelativeError", .type = KB_FIELD_NUMBER, .high = DBL_MAX},
        {0},
};

static const kb_field run_fields[] = {
        {.key = "status", .type = KB_FIELD_TEXT, .required = true},
        {.key = "protocolDigest", .type = KB_FIELD_TEXT, .required = true},
        {.key = "environmentDigest", .type = KB_FIELD_TEXT, .required = true},
        {.key = "workloadDigest", .type = KB_FIELD_TEXT, .required = true},
        {.key = "implementationDigest", .type = KB_FIELD_TEXT, .required = true},
        {.key = "timing", .type = KB_FIELD_OBJECT, .fields = timing_fields},
        {.key = "measurements", .type = KB_FIELD_OBJECTS, .fields = measurement_fields},
        {.key = "correctness", .type = KB_FIELD_OBJECT, .fields = correctness_fields},
        {0},
};

const char *kb_record_kind(const char *key)
{
	for (size_t i = 0; i < KB_COUNT(manifests); i++)
		if (kb_text_equal(key, manifests[i].key))
			return manifests[i].kind;
	return NULL;
}

kb_status kb_record_digest(char out[KB_ID_SIZE], const json_t *manifest, kb_error *err)
{
	return kb_json_digest(out,
	                      json_pack("{sO sO sO}", "apiVersion", json_object_get(manifest, "apiVersion"), "kind",
	                                json_object_get(manifest, "kind"), "spec", json_object_get(manifest, "spec")),
	                      err);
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

static kb_status check_form(const json_t *record, kb_error *err)
{
	json_t *checked, *value;
	const char *name;
	kb_status rc = kb_fields_read(&checked, kb_json_at(record, "run.spec"), run_fields, KB_UNKNOWN_IGNORE, err);

	json_decref(checked);
	KB_PASS(kb_within(rc, err, "run"));
	/* Some JSON tools rewrite dates, which would silently change the run's digest. */
	if (fnmatch("*-*-*T*:*Z", kb_json_text(record, "run.spec.observedAt"), 0) != 0)
		return kb_fail(err, KB_EINPUT,
		               "run: observedAt is not like 2026-03-05T08:38:15Z; save the record as published");
	json_object_foreach (kb_json_at(record, "run.spec.timing.latencyNs"), name, value)
		if (!kb_text_equal(name, "confidence95") && isnan(kb_record_time_ns(value)))
			return kb_fail(err, KB_EINPUT, "run: timing: the %s is not a time in nanoseconds", name);
	if (kb_json_text(record, "environment.spec.hardware.product")[0] == '\0')
		return kb_fail(err, KB_EINPUT, "environment: the hardware has no \"product\"");
	return KB_OK;
}

kb_status kb_record_check(char run_digest[KB_ID_SIZE], size_t *checked, const json_t *record, kb_error *err)
{
	*checked = 0;
	KB_PASS(check_manifests(record, err));
	for (size_t i = 0; i < KB_COUNT(references); i++) {
		const json_t *manifest = json_object_get(record, references[i].manifest);
		const json_t *named = kb_json_at(record, references[i].named_at);
		char digest[KB_ID_SIZE];

		if (!json_is_object(manifest) || !json_is_string(named))
			continue;
		KB_PASS(kb_record_digest(digest, manifest, err));
		if (!kb_text_equal(digest, json_string_value(named)))
			return kb_fail(err, KB_ECLAIM, "the %s was altered: its digest is %s, but the record names %s",
			               references[i].manifest, digest, json_string_value(named));
		++*checked;
	}
	KB_PASS(check_form(record, err));
	return kb_record_digest(run_digest, json_object_get(record, "run"), err);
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

double kb_record_time_ns(const json_t *time)
{
	double ns = json_is_number(time) ? json_number_value(time) : NAN, last_digit_ns;

	if (json_is_string(time)) {
		ns = read_digits(&last_digit_ns, json_string_value(time));
		ns *= last_digit_ns;
	}
	return ns >= 0 && ns <= KB_JSON_INTEGER_MAX ? ns : NAN;
}

double kb_record_measurement_ns(const json_t *measurement)
{
	return kb_json_number(measurement, "value") * kb_unit_ns(kb_json_text(measurement, "unit"));
}

const char *kb_record_primary(const json_t *record)
{
	return kb_json_text(record, "run.spec.timing.primaryStatistic");
}

double kb_record_statistic_ns(const json_t *record, const char *name)
{
	json_t *value = json_object_get(kb_json_at(record, "run.spec.timing.latencyNs"), name);
	size_t i;

	if (value != NULL)
		return kb_record_time_ns(value);
	json_array_foreach (kb_json_at(record, "run.spec.measurements"), i, value)
		if (kb_json_is(value, "metric", "latency") && kb_json_is(value, "statistic", name))
			return kb_record_measurement_ns(value);
	return NAN;
}

kb_figures kb_record_figures(const json_t *record)
{
	return (kb_figures){
	        .samples = (size_t)json_number_value(kb_json_at(record, "run.spec.timing.samples")),
	        .median_ns = kb_record_statistic_ns(record, "median"),
	        .mean_ns = kb_record_statistic_ns(record, "mean"),
	        .std_ns = kb_record_statistic_ns(record, "std"),
	        .minimum_ns = kb_record_statistic_ns(record, "minimum"),
	        .maximum_ns = kb_record_statistic_ns(record, "maximum"),
	};
}

bool kb_record_is_kernelbench(const json_t *record)
{
	return kb_json_is(record, "run.spec.sourceNative.source", "kernelbench");
}

double kb_record_half_unit_ns(const json_t *record)
{
	const json_t *mean = kb_json_at(record, "run.spec.timing.latencyNs.mean");
	double unit = 1;

	if (json_is_string(mean))
		read_digits(&unit, json_string_value(mean));
	/* KernelBench publishes three significant figures, which the index pads with zeros. */
	else if (kb_record_is_kernelbench(record))
		return fmax(kb_half_third_figure(json_number_value(mean)), 0.5);
	return unit / 2;
}

/* "sm_90" and "sm_90a" are 9.0, and "sm_120" is 12.0. */
static json_t *compute_capability(const char *architecture)
{
	long number = kb_text_starts(architecture, "sm_") ? strtol(architecture + 3, NULL, 10) : 0;

	return number >= 10 ? json_sprintf("%ld.%ld", number / 10, number % 10) : NULL;
}

json_t *kb_record_device(const json_t *record)
{
	const json_t *hardware = kb_json_at(record, "environment.spec.hardware");
	const char *form = kb_json_text(hardware, "formFactor"), *kind = "other";

	if (kb_json_is(hardware, "vendor", "nvidia"))
		kind = "cuda";
	else if (kb_json_is(hardware, "vendor", "cpu"))
		kind = "cpu";
	/* The driver's name is the product and the form factor, joined. */
	return json_pack("{ss ss++ so*}", "kind", kind, "name", kb_json_text(hardware, "product"),
	                 form[0] != '\0' ? " " : "", form, "computeCapability",
	                 compute_capability(kb_json_text(hardware, "architecture")));
}
