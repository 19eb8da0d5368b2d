/* KernelIndex records: an object of manifests under "run", "protocol", "environment" and so on. */
#ifndef KB_MODEL_RECORD_H
#define KB_MODEL_RECORD_H

#include "base/json.h"

#define KB_RECORD_VERSION "kernelindex.dev/v1alpha1"

/* A run must have an observedAt, and this one means that the time is unknown. */
#define KB_RECORD_NO_DATE "1970-01-01T00:00:00Z"

/* The kind of the manifest that a record holds under `key`, or NULL if `key` is none of them. */
const char *kb_record_kind(const char *key);

kb_status kb_record_digest(char out[KB_ID_SIZE], const json_t *manifest, kb_error *err);

/*
 * Check a record's form (KB_EINPUT) and that each manifest has the digest by which another names it
 * (KB_ECLAIM). `*checked` counts those digests. The functions below expect a record that has passed.
 */
kb_status kb_record_check(char run_digest[KB_ID_SIZE], size_t *checked, const json_t *record, kb_error *err);

kb_figures kb_record_figures(const json_t *record);
const char *kb_record_primary(const json_t *record); /* "" if there is no timing */
double kb_record_statistic_ns(const json_t *record, const char *name);

bool kb_record_is_kernelbench(const json_t *record);

/* Half a unit of the mean's last published digit. */
double kb_record_half_unit_ns(const json_t *record);

/* The hardware as an entry of bundle.json's "devices". */
json_t *kb_record_device(const json_t *record);

/* These give NaN for what is no time. A time is a number of nanoseconds, or a string such as "2.66 ms". */
double kb_record_time_ns(const json_t *time);
double kb_record_measurement_ns(const json_t *measurement);
double kb_unit_ns(const char *unit);

#endif
