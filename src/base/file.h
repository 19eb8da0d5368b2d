/* Paths, files and folders. Errors name the path. */
#ifndef KB_BASE_FILE_H
#define KB_BASE_FILE_H

#include "base/buf.h"

#include <limits.h>
#include <sys/types.h>

#define KB_MIB ((size_t)1 << 20)

/* Write "folder/name", or `name` alone if `folder` is empty. `out` is neither of them. */
kb_status kb_path_join(char out[PATH_MAX], const char *folder, const char *name, kb_error *err);
/* The same for a place to look in: false if the path would be too long. */
bool kb_path_try_join(char out[PATH_MAX], const char *folder, const char *name);
/* Join, and resolve "." and ".." by name. False if `name` is absolute or the result leaves the root. */
bool kb_path_resolve(char out[PATH_MAX], const char *folder, const char *name);
/* The folder that holds `path`, which is "." for a bare name. `out` may be `path`. */
char *kb_path_parent(char out[PATH_MAX], const char *path);
const char *kb_path_name(const char *path);
/* Whether `path` is `folder` or lies below it, going by name. */
bool kb_path_within(const char *path, const char *folder);
bool kb_path_is_folder(const char *path);
bool kb_path_exists(const char *path);

/* Open a regular file without following a link anywhere in `relative`, whose author may be hostile. */
kb_status kb_file_open_beneath(int *fd, uint64_t *size, const char *folder, const char *relative, kb_error *err);
/* Create a file that must not exist, and the folders on the way. */
kb_status kb_file_create(int *fd, const char *path, bool executable, kb_error *err);
/* Close a descriptor unless it is -1. A failure to close replaces `rc` only if that is KB_OK. */
kb_status kb_file_close(int fd, kb_status rc, kb_error *err);

kb_status kb_file_read(kb_buf *out, const char *path, size_t limit, kb_error *err);
kb_status kb_file_read_beneath(kb_buf *out, const char *folder, const char *relative, size_t limit, kb_error *err);
bool kb_file_is_elf(const char *folder, const char *relative);
/* Read a file that a person saved, through kb_text_decode. */
kb_status kb_text_load(kb_buf *out, const char *path, size_t limit, kb_error *err);
kb_status kb_file_write(const char *folder, const char *relative, const void *data, size_t len, bool executable,
                        kb_error *err);

kb_status kb_folder_make(const char *path, kb_error *err);                 /* like mkdir -p */
kb_status kb_scratch_make(char out[PATH_MAX], kb_error *err);              /* a private folder under TMPDIR */
kb_status kb_folder_list(kb_list *names, const char *path, kb_error *err); /* sorted bytewise */
void kb_folder_remove(const char *path); /* with all that it holds, following no link */

#endif
