/* The two BagIt manifests: lines of a SHA-256, two spaces and a path. */
#ifndef KB_ARCHIVE_MANIFEST_H
#define KB_ARCHIVE_MANIFEST_H

#include "archive/fileset.h"

typedef struct {
	const char *sha256, *path;
} kb_listing;

/* Starts as {0}. */
typedef struct {
	char *text;
	kb_listing *entries; /* sorted bytewise by path, each path once */
	size_t count, capacity;
} kb_manifest;

/* Faults are KB_ECONTENTS. The caller disposes of `out` either way. */
kb_status kb_manifest_parse(kb_manifest *out, const kb_file *file, kb_error *err);
const char *kb_manifest_find(const kb_manifest *manifest, const char *path); /* its digest, or NULL */
void kb_manifest_dispose(kb_manifest *manifest);

void kb_manifest_write_line(kb_buf *out, const kb_file *file);

#endif
