/*
 * The KernelIndex manifests of a measured run, which follow from its bundle.json and sources.
 *
 * Verifying builds them again and looks for each field in the stored record. So what they hold for a given
 * bundle.json never changes, and a new field must come from a new key of bundle.json.
 */
#ifndef KB_VERIFY_MANIFESTS_H
#define KB_VERIFY_MANIFESTS_H

#include "model/result.h"

/* Set `result->record`, with the statistics of its samples. */
kb_status kb_manifests_build(kb_result *result, const kb_fileset *files, kb_error *err);

/* KB_ECLAIM if the record says something else than bundle.json. Statistics are not looked at. */
kb_status kb_manifests_check(const kb_result *result, const kb_fileset *files, kb_error *err);

#endif
