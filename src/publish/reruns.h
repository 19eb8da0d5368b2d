/*
 * What several attestations of one subject add up to. Their signers set the dates, so no attestation replaces another:
 * all are shown, a disagreement comes first, and the author's own are counted apart.
 */
#ifndef KB_PUBLISH_RERUNS_H
#define KB_PUBLISH_RERUNS_H

#include "base/arena.h"

/* When its signer says that its last run was made. */
const char *kb_attestation_date(const kb_bundle *attestation);

/* Whether those that could be compared have different verdicts, or any claim different outcomes. */
bool kb_reruns_disagree(const kb_bundle *const *attestations, size_t count);

/* Such as "5 reproduced, 1 slower", of either the author's own or the others. Adds nothing if there are none. */
void kb_reruns_count_verdicts(kb_buf *out, const kb_catalog *catalog, const kb_bundle *const *attestations,
                              size_t count, bool own);

/* Such as "they disagree: 1 failed; the author's own: 1 reproduced". */
const char *kb_reruns_count(const kb_catalog *catalog, const kb_bundle *const *attestations, size_t count,
                            kb_arena *arena);

/*
 * The one that stands for a run: any that speaks against it, and else an independent one before the author's own, the
 * least favourable first. That is the run itself if it is an attestation whose subject is not there; else NULL.
 */
const kb_bundle *kb_listed_rerun(const kb_catalog *catalog, const kb_listed *run);

/* The same order for what attestations of a collection make of one claim. Higher comes first, and 0 is no outcome. */
int kb_claim_rerun_weight(const kb_catalog *catalog, const kb_bundle *attestation, size_t claim);

#endif
