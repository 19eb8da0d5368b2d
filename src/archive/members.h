/* One file of a bundle as a walk meets it, and the limits on them all. */
#ifndef KB_ARCHIVE_MEMBERS_H
#define KB_ARCHIVE_MEMBERS_H

#include "base/file.h"
#include "base/stream.h"

#define KB_MEMBERS_MAX 1000000
#define KB_ALL_NAMES_MAX (64 * KB_MIB)
#define KB_ALL_BYTES_MAX (UINT64_C(1) << 40)

typedef struct {
	const char *path; /* below the top folder; it has passed kb_name_check */
	uint64_t size;
	kb_source source;
	const char *disk_path;  /* NULL inside a tar file */
	const kb_cursor *place; /* in a plain tar file, where it can be read until `finish` returns; else NULL */
} kb_member;

typedef struct {
	/* Called for regular files only, and need not read them. */
	kb_status (*visit)(const kb_member *member, void *context, kb_error *err);
	kb_status (*finish)(void *context, kb_error *err); /* after the last, if all is well; may be NULL */
	void *context;
	size_t seen, ignored, name_bytes;
	uint64_t bytes;
	char first_ignored[256];
} kb_visitor;

/* Count one entry against the limits, and say whether it is a file to ignore. For the two walkers. */
kb_status kb_visitor_admit(bool *ignored, kb_visitor *visitor, const char *path, bool is_file, uint64_t size,
                           kb_error *err);

/* KB_ELIMIT if these are too much for a bundle. */
kb_status kb_members_check_limits(size_t count, size_t name_bytes, uint64_t bytes, kb_error *err);

#endif
