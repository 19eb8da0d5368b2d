#include "base/output.h"

#include "base/error.h"
#include "base/file.h"
#include "base/platform.h"
#include "base/stream.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static kb_status prepare(kb_output *output, char temporary[PATH_MAX], const char *path, kb_error *err)
{
	char parent[PATH_MAX], name[40];
	uint64_t nonce;

	*output = (kb_output)KB_OUTPUT_INIT;
	KB_PASS(kb_path_join(output->path, "", path, err));
	for (size_t len = strlen(output->path); len > 1 && output->path[len - 1] == '/'; len--)
		output->path[len - 1] = '\0';
	KB_PASS(kb_folder_make(kb_path_parent(parent, output->path), err));
	if (getentropy(&nonce, sizeof nonce) != 0)
		return kb_fail_errno(err, "getentropy");
	snprintf(name, sizeof name, ".kbundle-%016" PRIx64, nonce);
	return kb_path_join(temporary, parent, name, err);
}

kb_status kb_output_file(kb_output *output, const char *path, mode_t mode, kb_error *err)
{
	char temporary[PATH_MAX];

	KB_PASS(prepare(output, temporary, path, err));
	if ((output->fd = open(temporary, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode)) < 0)
		return kb_fail_errno(err, path);
	memcpy(output->temporary, temporary, PATH_MAX);
	return KB_OK;
}

kb_status kb_output_check_vacant(const char *path, kb_error *err)
{
	char here[PATH_MAX], there[PATH_MAX];
	kb_list names = {0};
	kb_status rc;

	if (path[0] == '\0')
		return kb_fail(err, KB_EINPUT, "a folder's name is empty");
	if (!kb_path_exists(path))
		return KB_OK;
	KB_TRY(kb_folder_list(&names, path, err));
	if (names.count > 0)
		rc = kb_fail(err, KB_EINPUT, "%s: is not empty; name a new folder", path);
	else if (realpath(".", here) != NULL && realpath(path, there) != NULL && kb_text_equal(here, there))
		rc = kb_fail(err, KB_EINPUT, "%s: is the current folder; name a new one", path);
done:
	kb_list_dispose(&names);
	return rc;
}

kb_status kb_output_folder(kb_output *output, const char *path, kb_error *err)
{
	char temporary[PATH_MAX];

	KB_PASS(kb_output_check_vacant(path, err));
	KB_PASS(prepare(output, temporary, path, err));
	if (mkdir(temporary, 0777) != 0)
		return kb_fail_errno(err, path);
	memcpy(output->temporary, temporary, PATH_MAX);
	return KB_OK;
}

static bool same_bytes(int fd, const char *path)
{
	char ours[KB_CHUNK], theirs[KB_CHUNK];
	int other = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	bool same = other >= 0 && lseek(fd, 0, SEEK_SET) == 0;
	size_t got = 1, other_got;
	kb_error ignored;

	while (same && got > 0)
		same = kb_source_fill(ours, &got, sizeof ours, kb_source_fd(&fd), &ignored) == KB_OK &&
		       kb_source_fill(theirs, &other_got, sizeof theirs, kb_source_fd(&other), &ignored) == KB_OK &&
		       got == other_got && memcmp(ours, theirs, got) == 0;
	if (other >= 0)
		close(other);
	return same;
}

static kb_status sync_path(const char *path, kb_error *err)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	/* Some file systems cannot sync a folder, and a drop folder cannot be opened. */
	if (fd < 0)
		return errno == EACCES ? KB_OK : kb_fail_errno(err, path);
	return kb_file_close(fd, fsync(fd) != 0 && errno != EINVAL ? kb_fail_errno(err, path) : KB_OK, err);
}

static kb_status sync_tree(const char *path, kb_error *err)
{
	char child[PATH_MAX];
	kb_list names = {0};
	kb_status rc = KB_OK;

	if (kb_path_is_folder(path))
		KB_TRY(kb_folder_list(&names, path, err));
	for (size_t i = 0; i < names.count; i++) {
		KB_TRY(kb_path_join(child, path, names.items[i], err));
		KB_TRY(sync_tree(child, err));
	}
	rc = sync_path(path, err);
done:
	kb_list_dispose(&names);
	return rc;
}

kb_status kb_output_commit(kb_output *output, bool replace, kb_error *err)
{
	bool is_file = output->fd >= 0;
	char parent[PATH_MAX];

	if (!is_file)
		KB_PASS(sync_tree(output->temporary, err));
	else if (fsync(output->fd) != 0)
		return kb_fail_errno(err, output->path);
	KB_PASS(kb_cancel_check(err));
	/* rename itself replaces a folder only if that is empty. */
	if ((is_file && !replace ? kb_rename_new : rename)(output->temporary, output->path) != 0) {
		if (!is_file || errno != EEXIST)
			return kb_fail_errno(err, output->path);
		if (same_bytes(output->fd, output->path))
			return KB_OK;
		return kb_fail(err, KB_EINPUT, "%s: exists with other content; move it or choose another folder",
		               output->path);
	}
	output->temporary[0] = '\0';
	return sync_path(kb_path_parent(parent, output->path), err);
}

kb_status kb_output_save(const char *path, const kb_buf *data, bool replace, kb_error *err)
{
	kb_output output = KB_OUTPUT_INIT;
	kb_status rc;

	KB_TRY(kb_buf_check(data, err));
	KB_TRY(kb_output_file(&output, path, 0666, err));
	rc = kb_fd_write(output.fd, data->data, data->len, err);
	KB_TRY(kb_within(rc, err, "%s", path));
	if ((rc = kb_output_commit(&output, replace, err)) == KB_EINPUT && !replace && kb_path_exists(path))
		rc = kb_fail(err, KB_EINPUT, "%s: exists with other content; -f replaces it", path);
done:
	kb_output_dispose(&output);
	return rc;
}

void kb_output_dispose(kb_output *output)
{
	if (output->fd >= 0)
		close(output->fd);
	if (output->temporary[0] != '\0')
		kb_folder_remove(output->temporary);
	output->fd = -1;
	output->temporary[0] = '\0';
}

kb_status kb_text_save(const char *path, const char *text, bool replace, kb_error *err)
{
	struct stat info;

	/* A device such as /dev/stdout would be replaced, not written to. */
	if (kb_text_ends(path, "/") || (lstat(path, &info) == 0 && !S_ISREG(info.st_mode)))
		return kb_fail(err, KB_EINPUT, "%s: is not a regular file; name the file to write", path);
	return kb_output_save(path, &(kb_buf){.data = (char *)text, .len = strlen(text)}, replace, err);
}
