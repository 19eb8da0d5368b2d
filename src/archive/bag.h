/* A signed BagIt bag: files in, bundle out, and back. Nothing here knows of benchmarks. */
#ifndef KB_ARCHIVE_BAG_H
#define KB_ARCHIVE_BAG_H

#include "archive/compress.h"
#include "archive/fileset.h"

/* The id, or "" if there is no tag manifest. */
void kb_bag_id(char out[KB_ID_SIZE], const kb_fileset *files);

/* Whether the bag has a tag manifest or a signature. A staged folder has neither. */
bool kb_bag_is_signed(const kb_fileset *files);

/* Check that the files are exactly those listed. A `staged` bag needs no tag manifest. */
kb_status kb_bag_check_contents(const kb_fileset *files, bool staged, kb_error *err);

/* Check the signature of a bag whose contents hold, and say whose it is. */
kb_status kb_bag_check_signature(kb_pubkey *signer, const kb_fileset *files, kb_error *err);

/* Add the tag files to `files`, and write NAME-<id>.tar in `folder`. */
kb_status kb_bag_seal(kb_written *out, kb_fileset *files, const char *name, const kb_seckey *key, const char *folder,
                      kb_codec codec, kb_error *err);

/* Write a bag that has its signature as NAME-<id>.tar in `folder`. */
kb_status kb_bag_write(kb_written *out, const kb_fileset *files, const char *name, const char *folder, kb_codec codec,
                       kb_error *err);

/* Add the tag files that need no key to `files`, and write the bag as `folder`. */
kb_status kb_bag_stage(kb_written *out, kb_fileset *files, const char *folder, kb_error *err);

/* The signature's trusted comment. */
#define KB_COMMENT_SIZE (KB_ID_SIZE + 16)
void kb_bag_comment(char out[KB_COMMENT_SIZE], const kb_fileset *files);

/* The value of Payload-Oxum. */
#define KB_OXUM_SIZE 48
void kb_bag_oxum(char out[KB_OXUM_SIZE], const kb_fileset *files);

#endif
