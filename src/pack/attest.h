/* Making an attestation of a rerun. verify/attestation.h says what that holds. */
#ifndef KB_PACK_ATTEST_H
#define KB_PACK_ATTEST_H

#include "model/result.h"

#define KB_RERUN_SUFFIX "-rerun"

/* Its name, which is the subject's with the suffix if that fits. */
const char *kb_attestation_name(const char *subject, kb_arena *arena);

/* Add the subject's manifests and JSON files. */
kb_status kb_subject_carry(kb_fileset *files, const kb_bundle *subject, kb_error *err);

/* The same, and give a rerun of one run its subject and verdict. */
kb_status kb_attestation_add(kb_result *rerun, kb_fileset *files, const kb_bundle *subject,
                             const kb_comparison *comparison, kb_error *err);

#endif
