/*
 * A collection's store, which has each distinct file of its members once, under its digest. A member's id leads
 * through it to all of that member's files. pack/store.h fills it.
 */
#ifndef KB_VERIFY_STORE_H
#define KB_VERIFY_STORE_H

#include "model/collection.h"

#define KB_STORE_PATH_SIZE 96

/* A member's files. One that is missing is KB_ECONTENTS. The caller disposes of `out` either way. */
kb_status kb_store_read(kb_fileset *out, const kb_fileset *collection, const kb_member_entry *entry, kb_error *err);

/* The collection's file with this digest. `name` is what to call it if it is missing. */
kb_status kb_store_find(const kb_file **out, const kb_fileset *collection, const char *sha256, const char *name,
                        kb_error *err);

#endif
