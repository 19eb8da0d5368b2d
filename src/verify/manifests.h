/*
 * The KernelIndex manifests of a measured run, which follow from its bundle.json and sources.
 *
 * Verifying builds them again and holds the whole of the stored record against them. So what they hold for a given
 * bundle.json never changes, and a new field must come from a new key of bundle.json.
 */
#ifndef KB_VERIFY_MANIFESTS_H
#define KB_VERIFY_MANIFESTS_H

#include "model/result.h"

/* Set `result->record`, with the statistics of its samples. */
kb_status kb_manifests_build(kb_result *result, const kb_fileset *files, kb_error *err);

/* KB_ECLAIM if the record says something else than bundle.json. Statistics are not looked at. */
kb_status kb_manifests_check(const kb_result *result, const kb_fileset *files, kb_error *err);

/* Once its statistics are known to be true: KB_ECLAIM if it has further figures, or lacks one. */
kb_status kb_manifests_check_timing(const kb_result *result, kb_error *err);

#endif
