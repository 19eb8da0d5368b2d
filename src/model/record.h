/*
 * record.json: a run in the form of KernelIndex, a public index of kernel timings. A record is an object of manifests
 * under "run", "protocol", "environment" and so on, which name each other by digest. Its digests cover keys that
 * kbundle does not know, so the document is kept whole beside the parts that are read.
 */
#ifndef KB_MODEL_RECORD_H
#define KB_MODEL_RECORD_H

#include "base/json.h"
#include "model/device.h"

#include <limits.h>
#include <math.h>

#define KB_RECORD_VERSION "kernelindex.dev/v1alpha1"
/* A run must have an observedAt, and this one means that the time is unknown. */
#define KB_RECORD_NO_DATE "1970-01-01T00:00:00Z"

/* As the name of a run's source. */
#define KB_FLASHINFER "flashinfer-bench"
/* Among the metrics of a run's source, and what every view says of it. */
#define KB_METRIC_EXCESSIVE_SPEEDUP "excessive_speedup"
#define KB_EXCESSIVE_SPEEDUP "KernelBench warned of an excessive speedup, so the kernel may skip work"

/* A statistic as a record states it. */
typedef struct {
	const char *name;
	double ns;            /* NaN if it is no time */
	double last_digit_ns; /* of a time in words, such as "2.66 ms"; otherwise 0 */
} kb_latency;
typedef KB_ARRAY(kb_latency) kb_latencies;

typedef struct {
	const char *metric, *unit, *statistic;
	double value;
	json_t *sample_count;
} kb_measurement;

/* Text that the record lacks is NULL, except that `status` and `primary` are then "". */
typedef struct {
	json_t *document;
	const char *fault;           /* what is wrong with its form, which kb_record_check reports */
	char run_digest[KB_ID_SIZE]; /* set by kb_record_check */
	const char *name, *title, *status, *observed_at;
	const char *workload_digest, *implementation_digest, *protocol_digest, *environment_digest, *tree_digest;
	const char *primary; /* the statistic that stands for the run */
	int64_t sample_count;
	kb_latencies latencies;
	KB_ARRAY(kb_measurement) measurements;
	json_t *correctness; /* NULL unless the output was compared with something */
	kb_maybe_number max_absolute_error, max_relative_error;
	struct {
		const char *name, *benchmark, *id;
		json_t *metrics;
	} source; /* that reported an imported run */
	struct {
		const char *harness, *timer, *warmup, *statistic;
	} protocol;
	struct {
		const char *vendor, *product, *form_factor, *architecture;
	} hardware;
	struct {
		const char *driver, *cuda_toolkit, *framework, *framework_version, *compiler, *operating_system;
	} software;
} kb_record;

/* The kind of the manifest that a record holds under `key`, or NULL if `key` is none of them. */
const char *kb_record_kind(const char *key);
/* Put a manifest into a new record, and give its digest unless `digest` is NULL. `spec` is stolen. */
kb_status kb_record_add_manifest(char digest[KB_ID_SIZE], json_t *document, const char *key, const char *name,
                                 const char *title, json_t *spec, kb_error *err);

/* Take what can be taken from `document`, which the arena then keeps. It fails only for want of memory. */
kb_status kb_record_read(kb_record *out, json_t *document, kb_arena *arena, kb_error *err);

/* Check its form (KB_EINPUT), and that each manifest has the digest by which another names it (KB_ECLAIM). */
kb_status kb_record_check(size_t *digests_checked, kb_record *record, kb_error *err);

/* These give NaN for what is no time. */
double kb_unit_ns(const char *unit);
double kb_record_statistic_ns(const kb_record *record, const char *name);
#define KB_NO_FIGURES ((kb_figures){0, 0, NAN, NAN, NAN, NAN, NAN})
kb_figures kb_record_figures(const kb_record *record);

bool kb_record_is_kernelbench(const kb_record *record);
bool kb_record_has_excessive_speedup(const kb_record *record);
/* The solution of a trace that kbundle imported, whose id is DEFINITION/SOLUTION/WORKLOAD. Otherwise NULL. */
const char *kb_record_solution(char out[NAME_MAX + 1], const kb_record *record);
/* The hardware of a checked record. */
kb_device kb_record_device(const kb_record *record, kb_arena *arena);

#endif
