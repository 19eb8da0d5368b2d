/* The inside of a kb_catalog. */
#ifndef KB_PUBLISH_CATALOG_H
#define KB_PUBLISH_CATALOG_H

#include "base/arena.h"

struct kb_catalog {
	const kb_bundle **bundles; /* as they were given, each once */
	size_t bundle_count;
	const kb_bundle **attestations; /* of runs and of collections, by subject and then by date */
	size_t attestation_count;
	kb_listed *runs; /* an attestation counts as one only if its subject is absent */
	size_t count;
	kb_arena arena; /* of all those */
	kb_list remarks;
};

/* Such as "5 reproduced, 1 slower", by each run's last attestation. */
void kb_catalog_count_verdicts(kb_buf *out, const kb_catalog *catalog);

/* Its latest attestation, or the run itself if that is one whose subject is not there; else NULL. */
const kb_bundle *kb_listed_rerun(const kb_listed *run);

#endif
