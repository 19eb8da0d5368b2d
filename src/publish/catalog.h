/* The inside of a kb_catalog. */
#ifndef KB_PUBLISH_CATALOG_H
#define KB_PUBLISH_CATALOG_H

#include "base/arena.h"
#include "base/index.h"

struct kb_catalog {
	const kb_bundle **bundles; /* as they were given, each once */
	size_t bundle_count;
	const kb_bundle **attestations; /* of runs and of collections, by subject and then by date */
	size_t attestation_count;
	kb_listed *runs; /* an attestation counts as one only if its subject is absent */
	size_t count;
	kb_arena arena; /* of all those */
	kb_list remarks, left_out;
	kb_index own; /* what tells an author's own attestations from others */
};

#endif
