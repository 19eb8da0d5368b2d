#include "base/file.h"

#include "base/error.h"
#include "base/stream.h"
#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

kb_status kb_path_join(char out[PATH_MAX], const char *folder, const char *name, kb_error *err)
{
	const char *slash = folder[0] == '\0' || kb_text_ends(folder, "/") ? "" : "/";

	if (snprintf(out, PATH_MAX, "%s%s%s", folder, slash, name) >= PATH_MAX)
		return kb_fail(err, KB_ELIMIT, "%s: the path is too long", name);
	return KB_OK;
}

bool kb_path_try_join(char out[PATH_MAX], const char *folder, const char *name)
{
	kb_error ignored;

	return kb_path_join(out, folder, name, &ignored) == KB_OK;
}

bool kb_path_resolve(char out[PATH_MAX], const char *folder, const char *name)
{
	char joined[PATH_MAX], *rest = joined, *part;
	size_t len = 0;

	if (name[0] == '/' || snprintf(joined, sizeof joined, "%s/%s", folder, name) >= PATH_MAX)
		return false;
	while ((part = strsep(&rest, "/")) != NULL) {
		if (kb_text_equal(part, "..")) {
			if (len == 0)
				return false;
			while (len > 0 && out[--len] != '/')
				continue;
		} else if (part[0] != '\0' && !kb_text_equal(part, ".")) {
			len += (size_t)snprintf(out + len, PATH_MAX - len, "%s%s", len > 0 ? "/" : "", part);
		}
	}
	out[len] = '\0';
	return true;
}

char *kb_path_parent(char out[PATH_MAX], const char *path)
{
	const char *slash = strrchr(path, '/');
	size_t len = slash == NULL || slash == path ? 1 : (size_t)(slash - path);

	if (len >= PATH_MAX)
		len = PATH_MAX - 1;
	memmove(out, slash == NULL ? "." : path, len);
	out[len] = '\0';
	return out;
}

const char *kb_path_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash != NULL ? slash + 1 : path;
}

bool kb_path_within(const char *path, const char *folder)
{
	size_t len = strlen(folder);

	return kb_text_starts(path, folder) && (path[len] == '\0' || path[len] == '/' || kb_text_ends(folder, "/"));
}

bool kb_path_is_folder(const char *path)
{
	struct stat info;

	return stat(path, &info) == 0 && S_ISDIR(info.st_mode);
}

bool kb_path_exists(const char *path)
{
	struct stat info;

	return lstat(path, &info) == 0;
}

kb_status kb_file_open_beneath(int *fd, uint64_t *size, const char *folder, const char *relative, kb_error *err)
{
	char parts[PATH_MAX], *rest = parts, *part;
	struct stat info;
	kb_status rc = KB_OK;

	*fd = -1;
	if (!kb_path_resolve(parts, "", relative))
		return kb_fail(err, KB_EINPUT, "%s: the path leaves its folder", relative);
	if ((*fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
		return kb_fail_errno(err, folder);
	while (rc == KB_OK && (part = strsep(&rest, "/")) != NULL) {
		/* O_NONBLOCK keeps a named pipe from holding the open. */
		int next = openat(*fd, part, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);

		if (next < 0 && errno == ELOOP)
			rc = kb_fail(err, KB_EINPUT, "%s: is a link or lies behind one", relative);
		else if (next < 0)
			rc = kb_fail_errno(err, relative);
		close(*fd);
		*fd = next;
	}
	if (rc != KB_OK)
		return rc;
	if (fstat(*fd, &info) != 0 || !S_ISREG(info.st_mode)) {
		close(*fd);
		*fd = -1;
		return kb_fail(err, KB_EINPUT, "%s: is not a regular file", relative);
	}
	*size = (uint64_t)info.st_size;
	return KB_OK;
}

kb_status kb_file_create(int *fd, const char *path, bool executable, kb_error *err)
{
	char parent[PATH_MAX];

	*fd = -1;
	KB_PASS(kb_folder_make(kb_path_parent(parent, path), err));
	*fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, executable ? 0777 : 0666);
	return *fd < 0 ? kb_fail_errno(err, path) : KB_OK;
}

kb_status kb_file_close(int fd, kb_status rc, kb_error *err)
{
	if (fd >= 0 && close(fd) != 0 && rc == KB_OK)
		return kb_fail_errno(err, "cannot write");
	return rc;
}

static kb_status read_and_close(kb_buf *out, int fd, const char *path, size_t limit, kb_error *err)
{
	char chunk[KB_CHUNK];
	size_t got;
	kb_status rc;

	do {
		KB_TRY(kb_source_fill(chunk, &got, sizeof chunk, kb_source_fd(&fd), err));
		kb_buf_add(out, chunk, got);
		explicit_bzero(chunk, got);
		if (out->len > limit)
			KB_TRY(kb_fail(err, KB_ELIMIT, "is larger than the limit of %zu bytes", limit));
	} while (got == sizeof chunk);
	rc = kb_buf_check(out, err);
done:
	close(fd);
	return kb_within(rc, err, "%s", path);
}

kb_status kb_file_read(kb_buf *out, const char *path, size_t limit, kb_error *err)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	return fd < 0 ? kb_fail_errno(err, path) : read_and_close(out, fd, path, limit, err);
}

kb_status kb_file_read_beneath(kb_buf *out, const char *folder, const char *relative, size_t limit, kb_error *err)
{
	uint64_t size;
	int fd;

	KB_PASS(kb_file_open_beneath(&fd, &size, folder, relative, err));
	return read_and_close(out, fd, relative, limit, err);
}

kb_status kb_file_write(const char *folder, const char *relative, const void *data, size_t len, bool executable,
                        kb_error *err)
{
	char path[PATH_MAX];
	kb_status rc;
	int fd;

	KB_PASS(kb_path_join(path, folder, relative, err));
	KB_PASS(kb_file_create(&fd, path, executable, err));
	rc = kb_file_close(fd, kb_fd_write(fd, data, len, err), err);
	return kb_within(rc, err, "%s", path);
}

kb_status kb_folder_make(const char *path, kb_error *err)
{
	char partial[PATH_MAX];

	if (kb_path_is_folder(path))
		return KB_OK;
	if (path[0] == '\0')
		return kb_fail(err, KB_EINPUT, "a folder's name is empty");
	KB_PASS(kb_path_join(partial, path, "", err));
	for (char *slash = strchr(partial + 1, '/'); slash != NULL; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		if (mkdir(partial, 0777) != 0) {
			int cause = errno;

			if (!kb_path_is_folder(partial)) {
				errno = cause == EEXIST ? ENOTDIR : cause;
				return kb_fail_errno(err, partial);
			}
		}
		*slash = '/';
	}
	return KB_OK;
}

kb_status kb_scratch_make(char out[PATH_MAX], kb_error *err)
{
	const char *temporary = getenv("TMPDIR");
	char real[PATH_MAX], path[PATH_MAX];

	if (temporary == NULL || temporary[0] == '\0')
		temporary = "/tmp";
	if (realpath(temporary, real) == NULL)
		return kb_fail_errno(err, temporary);
	KB_PASS(kb_path_join(path, real, "kbundle-XXXXXX", err));
	if (mkdtemp(path) == NULL)
		return kb_fail_errno(err, temporary);
	memcpy(out, path, sizeof path);
	return KB_OK;
}

static struct dirent *next_entry(DIR *folder)
{
	struct dirent *entry;

	do {
		errno = 0;
		entry = readdir(folder);
	} while (entry != NULL && (kb_text_equal(entry->d_name, ".") || kb_text_equal(entry->d_name, "..")));
	return entry;
}

kb_status kb_folder_list(kb_list *names, const char *path, kb_error *err)
{
	DIR *folder = opendir(path);
	struct dirent *entry;
	kb_status rc;

	if (folder == NULL)
		return kb_fail_errno(err, path);
	while ((entry = next_entry(folder)) != NULL)
		kb_list_add(names, entry->d_name);
	rc = errno != 0 ? kb_fail_errno(err, path) : kb_list_check(names, err);
	closedir(folder);
	kb_list_sort(names);
	return rc;
}

static void remove_at(int parent, const char *name)
{
	struct dirent *entry;
	struct stat info;
	DIR *folder;
	int fd;

	if (fstatat(parent, name, &info, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISDIR(info.st_mode)) {
		unlinkat(parent, name, 0);
		return;
	}
	/* A build may leave read-only folders behind. */
	(void)!fchmodat(parent, name, 0700, 0);
	if ((fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)) < 0)
		return;
	if ((folder = fdopendir(fd)) == NULL) {
		close(fd);
		return;
	}
	while ((entry = next_entry(folder)) != NULL)
		remove_at(fd, entry->d_name);
	closedir(folder);
	unlinkat(parent, name, AT_REMOVEDIR);
}

void kb_folder_remove(const char *path)
{
	remove_at(AT_FDCWD, path);
}

kb_status kb_text_load(kb_buf *out, const char *path, size_t limit, kb_error *err)
{
	kb_buf raw = {0};
	kb_status rc;

	KB_TRY(kb_file_read(&raw, path, limit, err));
	rc = kb_text_decode(out, &raw, err);
	rc = kb_within(rc, err, "%s", path);
done:
	kb_buf_dispose(&raw);
	return rc;
}

bool kb_file_is_elf(const char *folder, const char *relative)
{
	char magic[4] = "";
	kb_error ignored;
	uint64_t size;
	int fd;

	if (kb_file_open_beneath(&fd, &size, folder, relative, &ignored) != KB_OK)
		return false;
	size = (uint64_t)read(fd, magic, sizeof magic);
	close(fd);
	return size == sizeof magic && memcmp(magic, "\177ELF", sizeof magic) == 0;
}
