/* Checking that a run's three JSON files agree with each other. A fault is KB_ECLAIM. */
#ifndef KB_VERIFY_AGREEMENT_H
#define KB_VERIFY_AGREEMENT_H

#include "model/result.h"

/* Half a unit of the last digit with which an imported record gives its mean. */
double kb_record_half_unit_ns(const kb_record *record);

/* The record's digests, and that it says what bundle.json and the sources in `files` do. */
kb_status kb_result_check_record(size_t *digests, kb_result *result, const kb_fileset *files, kb_error *err);

/*
 * That the samples are those that the protocol asks for, and give the record's statistics. Without samples, that a
 * summary of KernelBench's is possible.
 */
kb_status kb_result_check_statistics(const kb_result *result, kb_error *err);

#endif
