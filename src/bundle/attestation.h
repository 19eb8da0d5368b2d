/*
 * An attestation carries its subject's manifests and JSON files, so that the subject's id leads to the
 * figures behind the verdict and nobody has to be trusted for them.
 */
#ifndef KB_BUNDLE_ATTESTATION_H
#define KB_BUNDLE_ATTESTATION_H

#include "bundle/bundle.h"

/* Turn a rerun of `subject` into an attestation: extend its bundle.json and add the subject's files. */
kb_status kb_attestation_add(kb_result *rerun, kb_fileset *files, const kb_bundle *subject,
                             const kb_comparison *comparison, kb_error *err);

/* KB_ECLAIM unless `rerun` ran the sources and recipe of the subject that it names, with the verdict stated. */
kb_status kb_attestation_check(const kb_result *rerun, const kb_fileset *files, kb_error *err);

#endif
