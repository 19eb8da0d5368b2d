/*
 * A collection's store, which has each distinct file of its members once, under its digest. A member's id leads
 * through it to all of that member's files.
 */
#ifndef KB_VERIFY_STORE_H
#define KB_VERIFY_STORE_H

#include "archive/fileset.h"
#include "base/fields.h"
#include "base/json.h"

/* An entry of bundle.json's "members". */
extern const kb_field kb_member_fields[];

/* A member's files. A part that is missing is KB_ECONTENTS. The caller disposes of `out` either way. */
kb_status kb_store_read(kb_fileset *out, const kb_fileset *collection, const json_t *entry, kb_error *err);

/* Starts as {0}. */
typedef struct {
	kb_fileset files; /* unsorted */
	json_t *places;   /* of each digest in `files` */
} kb_store;

/* Add a bundle's files, whose bytes must stay within reach, and give its entry. */
kb_status kb_store_add(json_t **entry, kb_store *store, const kb_bundle *bundle, const kb_fileset *files,
                       kb_error *err);
void kb_store_dispose(kb_store *store);

#endif
