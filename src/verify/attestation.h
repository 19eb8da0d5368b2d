/*
 * An attestation is a reviewer's signed rerun of another bundle, its subject. It carries the subject's manifests and
 * JSON files, so that the subject's id leads to the figures behind the verdict and nobody has to be trusted for them.
 */
#ifndef KB_VERIFY_ATTESTATION_H
#define KB_VERIFY_ATTESTATION_H

#include "model/result.h"

/* The paths in the subject of what is carried. Each is listed by a manifest before it. Ends with NULL. */
extern const char *const kb_carried_files[];

/* The settings of the protocol in which a rerun departs from its subject. */
kb_texts kb_rerun_changes(const kb_protocol *subject, const kb_protocol *rerun, kb_arena *arena);

/* KB_ECLAIM unless `rerun` ran the sources and recipe of the subject that it names, with the verdict stated. */
kb_status kb_attestation_check(bool *on_other_hardware, const kb_result *rerun, const kb_fileset *files, kb_error *err);

/* KB_ECLAIM unless `id` leads to the carried files, and `files` has exactly that bundle's sources. */
kb_status kb_subject_check(const char *id, const kb_fileset *files, kb_error *err);

/* Whether a checked attestation has the public key file that its subject's tag manifest lists. */
bool kb_subject_has_signer(const kb_fileset *files);

/* KB_ECLAIM unless each figure is the one computed, or is absent where that is NaN. `key` is that of the value. */
kb_status kb_estimate_check(kb_stated_estimate stated, const char *key, kb_estimate computed, kb_error *err);

#endif
