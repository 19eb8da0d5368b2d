/* Files and folders that appear under their final name whole or not at all. */
#ifndef KB_BASE_OUTPUT_H
#define KB_BASE_OUTPUT_H

#include "base/buf.h"

#include <limits.h>
#include <sys/types.h>

typedef struct {
	char path[PATH_MAX];      /* the final name */
	char temporary[PATH_MAX]; /* beside it; empty once committed */
	int fd;                   /* -1 for a folder */
} kb_output;

#define KB_OUTPUT_INIT \
	{ \
		.fd = -1 \
	}

/* Both create the folders on the way. The caller writes to `fd`, or below `temporary`. */
kb_status kb_output_file(kb_output *output, const char *path, mode_t mode, kb_error *err);
kb_status kb_output_folder(kb_output *output, const char *path, kb_error *err);

/* KB_EINPUT unless `path` is missing or an empty folder. */
kb_status kb_output_check_vacant(const char *path, kb_error *err);

/* Sync and rename. Unless `replace` is set, a file of that name must already hold the same bytes. */
kb_status kb_output_commit(kb_output *output, bool replace, kb_error *err);

/* All of that for a file of these bytes. */
kb_status kb_output_save(const char *path, const kb_buf *data, bool replace, kb_error *err);

/* Remove whatever was not committed. */
void kb_output_dispose(kb_output *output);

#endif
