/* The statistics of kbundle(5), computed from the samples and checked against a record. */
#ifndef KB_STATS_STATISTICS_H
#define KB_STATS_STATISTICS_H

#include "model/protocol.h"
#include "model/record.h"
#include "model/samples.h"

/* Add the samples' statistics to the run manifest of a new record. */
kb_status kb_statistics_store(json_t *record, const kb_samples *samples, kb_primary primary, kb_error *err);

/* The same with the figures that a checked record states. */
kb_status kb_statistics_restate(json_t *record, const kb_record *stated, kb_error *err);

/* KB_ECLAIM unless each latency figure of a record follows from the samples. */
kb_status kb_statistics_check(const kb_record *record, const kb_samples *samples, kb_error *err);

/* The caller frees it. NULL if memory ran out. */
uint64_t *kb_sorted_copy(const uint64_t *ns, size_t count);

/* Each launch's median or mean, unrounded. The caller frees `*out`. */
kb_status kb_launch_values(double **out, const kb_samples *samples, bool by_mean, kb_error *err);

#endif
