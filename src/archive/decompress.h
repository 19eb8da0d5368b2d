/*
 * Undoing gzip, zstd and xz, recognised by content. libarchive's filters are not used, because they accept
 * a wrong checksum and bytes after the end, and put no limit on nesting or memory.
 */
#ifndef KB_ARCHIVE_DECOMPRESS_H
#define KB_ARCHIVE_DECOMPRESS_H

#include "base/stream.h"

typedef struct kb_decoder kb_decoder;

/* `*plain` yields the bytes inside at most two layers, until `*out` is freed. Damage is KB_ECONTENTS. */
kb_status kb_decoder_open(kb_decoder **out, kb_source *plain, kb_source input, kb_error *err);
void kb_decoder_free(kb_decoder *decoder);

/* Whether a file that starts with these bytes is compressed. */
bool kb_is_compressed(const void *data, size_t len);

#endif
