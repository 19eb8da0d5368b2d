/* Named files with their digests: what was read from a bundle, or what is about to become one. */
#ifndef KB_ARCHIVE_FILESET_H
#define KB_ARCHIVE_FILESET_H

#include "archive/members.h"
#include "base/digest.h"

#define KB_KEEP_FILE_MAX (64 * KB_MIB)
#define KB_PEEK_FILE_MAX (16 * KB_MIB)
#define KB_KEEP_TOTAL_MAX (256 * KB_MIB)
/* From this size a file is worth a thread of its own. */
#define KB_LARGE_FILE (KB_MIB / 4)

typedef struct {
	char *path;
	uint64_t size;
	char *data;      /* NUL-terminated, or NULL if not kept */
	char *disk_path; /* NULL unless it came from a file on disk */
	char sha256[KB_SHA256_HEX + 1];
	char git_blob[KB_SHA1_HEX + 1]; /* empty unless asked for */
	bool executable;                /* used when writing a folder */
	bool is_presumed;               /* its digest is the manifest's, and only kb_file_send will check it */
} kb_file;

/* Besides its SHA-256, what to take from a file as it passes. Tag files are always kept. */
enum { KB_WANT_DATA = 1, KB_WANT_GIT_BLOB = 2, KB_WANT_PEEK = 4 };
/*
 * It is first asked with a NULL `start`. If it answers KB_WANT_PEEK and the file has at most KB_PEEK_FILE_MAX bytes, it
 * is asked again with the first of them, and may then want the data.
 */
typedef unsigned (*kb_want_fn)(const char *path, const kb_buf *start);

/* Starts as {0}, or with `want` set. */
typedef struct {
	kb_want_fn want;
	bool presumes;  /* a folder's large files need not be hashed now, since all will be sent */
	kb_file *files; /* sorted bytewise by path */
	size_t count, capacity;
	uint64_t kept;
	size_t ignored;
	char first_ignored[256];
} kb_fileset;

/* Add every file of a tar file or folder, in one pass. */
kb_status kb_fileset_read(kb_fileset *set, const char *path, kb_error *err);

/* Add one file at the end. If `is_deferred` it is not read, and has no digest until kb_file_hash. */
kb_status kb_fileset_take(kb_fileset *set, const kb_member *member, bool is_deferred, kb_error *err);
unsigned kb_fileset_wants(const kb_fileset *set, const char *path);
kb_status kb_file_hash(kb_file *file, const kb_fileset *set, unsigned want, kb_source source, kb_error *err);
/* Count the bytes that are kept of a file against the limit. */
kb_status kb_fileset_reserve(kb_fileset *set, const char *path, uint64_t size, kb_error *err);

/* These add one file, or replace the one of that name. */
kb_status kb_fileset_put(kb_fileset *set, const char *path, const void *data, size_t len, kb_error *err);
kb_status kb_fileset_put_buf(kb_fileset *set, const char *path, const kb_buf *buf, kb_error *err);
/* No link in `relative` is followed. The file must stay on disk until the set is written. */
kb_status kb_fileset_put_file(kb_fileset *set, const char *path, const char *folder, const char *relative,
                              kb_error *err);

/* Add what is known of `like` under another name, with its bytes if the set wants them. Sort the set afterwards. */
kb_status kb_fileset_append(kb_fileset *set, const char *path, const kb_file *like, kb_error *err);
void kb_fileset_sort(kb_fileset *set);

void kb_fileset_remove(kb_fileset *set, const char *path); /* if it is there */

kb_file *kb_fileset_find(const kb_fileset *set, const char *path); /* NULL if absent */
/* The files whose paths start with `prefix`, which are adjacent. */
kb_file *kb_fileset_range(size_t *count, const kb_fileset *set, const char *prefix);

/* KB_EINPUT if two names clash. */
kb_status kb_fileset_check_names(const kb_fileset *set, kb_error *err);

/* Both return KB_ECONTENTS. */
kb_status kb_file_altered(const char *path, kb_error *err);
kb_status kb_file_changed(const char *path, kb_error *err);

/* Pass on a file that is kept or on disk. KB_ECONTENTS if it no longer has its digest. */
kb_status kb_file_send(const kb_file *file, kb_sink sink, kb_error *err);
/* The same, to a new file at `relative` below `folder`. */
kb_status kb_file_save(const kb_file *file, const char *folder, const char *relative, kb_error *err);

/* The same from `source`, which must yield those bytes. */
kb_status kb_file_save_from(const kb_file *file, kb_source source, const char *folder, const char *relative,
                            kb_error *err);

/* Read `origin` again and write the files that `pick` accepts below `folder`, checking each digest. */
kb_status kb_fileset_extract(const kb_fileset *set, const char *origin, const char *folder,
                             bool (*pick)(const char *path), kb_error *err);

/*
 * Make the bytes of each file of `set` that `pick` accepts available to kb_file_send, as long as `pool` exists. Those
 * that are not in memory or in that folder yet are read from `origin`, whose own files are `source`, by their digests.
 */
kb_status kb_fileset_pool(kb_fileset *set, const kb_fileset *source, const char *origin, const char *pool,
                          bool (*pick)(const char *path), kb_error *err);

/* The same for those of `files` that have at most `most` bytes. */
kb_status kb_files_pool(kb_file *files, size_t count, uint64_t most, const kb_fileset *source, const char *origin,
                        const char *pool, kb_error *err);

void kb_file_dispose(kb_file *file);
void kb_fileset_dispose(kb_fileset *set);

#endif
