/* Filling a collection's store, which verify/store.h reads. */
#ifndef KB_PACK_STORE_H
#define KB_PACK_STORE_H

#include "base/index.h"
#include "model/collection.h"

/* Starts as {0}. */
typedef struct {
	kb_fileset files; /* unsorted */
	kb_index places;  /* of each digest in `files` */
} kb_store;

/* Add a bundle's files, whose bytes must stay within reach, and enter it among the listing's members. */
kb_status kb_store_add(kb_store *store, kb_collection *listing, const kb_bundle *bundle, const kb_fileset *files,
                       kb_error *err);
void kb_store_dispose(kb_store *store);

#endif
