/* Visiting the files of a tar file or of a folder in the same way. */
#ifndef KB_ARCHIVE_MEMBERS_H
#define KB_ARCHIVE_MEMBERS_H

#include "base/file.h"

#define KB_MEMBERS_MAX 1000000

typedef struct {
	const char *path; /* below the top folder; it has passed kb_name_check */
	uint64_t size;
	kb_source source;
	const char *disk_path; /* NULL inside a tar file */
} kb_member;

typedef struct {
	/* Called for regular files only, and need not read them. */
	kb_status (*visit)(const kb_member *member, void *context, kb_error *err);
	void *context;
	size_t seen, ignored;
	char first_ignored[256];
} kb_visitor;

/* Whatever a bundle cannot hold is KB_ECONTENTS. A file that is no tar file at all is KB_EINPUT. */
kb_status kb_members_walk(kb_visitor *visitor, const char *path, kb_error *err);

/* Count one entry against the limit, and say whether it is a file to ignore. For the two walkers. */
kb_status kb_visitor_admit(bool *ignored, kb_visitor *visitor, const char *path, bool is_file, kb_error *err);

#endif
