/* The tar container. */
#ifndef KB_ARCHIVE_TAR_H
#define KB_ARCHIVE_TAR_H

#include "archive/compress.h"
#include "archive/fileset.h"

/* Headers and padding come in blocks, and two blocks of zeros end the file. */
enum { KB_TAR_BLOCK = 512, KB_TAR_END = 2 * KB_TAR_BLOCK };

static inline uint64_t kb_tar_padded(uint64_t size)
{
	return (size + KB_TAR_BLOCK - 1) / KB_TAR_BLOCK * KB_TAR_BLOCK;
}

/* Read a tar file with one top folder, compressed or not, to its very last byte. */
kb_status kb_tar_walk(kb_visitor *visitor, int fd, kb_error *err);

/* Write the canonical tar file of a bag, through `codec`. */
kb_status kb_tar_write(int fd, const char *top, const kb_fileset *files, kb_codec codec, kb_error *err);

/* Whether a file that starts with these bytes looks like a tar file, compressed or not. */
bool kb_tar_sniff(const void *data, size_t len);

#endif
