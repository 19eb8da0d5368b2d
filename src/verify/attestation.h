/*
 * An attestation carries its subject's manifests and JSON files, so that the subject's id leads to the
 * figures behind the verdict and nobody has to be trusted for them.
 */
#ifndef KB_VERIFY_ATTESTATION_H
#define KB_VERIFY_ATTESTATION_H

#include "archive/fileset.h"
#include "base/json.h"
#include "model/result.h"

/* Turn a rerun of `subject` into an attestation: extend its bundle.json and add the subject's files. */
kb_status kb_attestation_add(kb_result *rerun, kb_fileset *files, const kb_bundle *subject,
                             const kb_comparison *comparison, kb_error *err);

#define KB_RERUN_SUFFIX "-rerun"

/* Name a bundle.json after that of its subject, as far as that fits. */
kb_status kb_attestation_name(json_t *meta, const json_t *subject, kb_error *err);

/* KB_ECLAIM unless `rerun` ran the sources and recipe of the subject that it names, with the verdict stated. */
kb_status kb_attestation_check(kb_bundle *rerun, kb_error *err);

/* Their parts that a collection's attestation shares: adding the subject's files, and checking that `id` leads to them.
 */
kb_status kb_subject_carry(kb_fileset *files, const kb_bundle *subject, kb_error *err);
kb_status kb_subject_check(const char *id, const kb_fileset *files, kb_error *err);

/* KB_ECLAIM unless the number under `key` is the one computed, or is absent where that is NaN. */
kb_status kb_figure_check(const json_t *stated, const char *key, double computed, kb_error *err);

#endif
