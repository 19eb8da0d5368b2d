/* minisign's prehashed signatures. */
#ifndef KB_ARCHIVE_SIGNATURE_H
#define KB_ARCHIVE_SIGNATURE_H

#include "archive/fileset.h"

/* Write the .minisig file for `file`, whose bytes must be in memory. */
void kb_signature_write(kb_buf *out, const kb_file *file, const char *comment, const kb_seckey *key);

/* KB_ESIGNATURE unless `signature` is `key`'s, over `file`, with exactly this trusted comment. */
kb_status kb_signature_check(const kb_file *signature, const kb_file *file, const char *comment, const kb_pubkey *key,
                             kb_error *err);

#endif
