#include "archive/tar.h"

#include "archive/layout.h"

#include <archive.h>
#include <archive_entry.h>

static kb_status refused(struct archive *archive, kb_error *err)
{
	const char *cause = archive_error_string(archive);

	if (archive_errno(archive) > 0) {
		errno = archive_errno(archive);
		return kb_fail_errno(err, "cannot write");
	}
	return kb_fail(err, KB_ESYSTEM, "cannot write: %s", cause != NULL ? cause : "libarchive failed");
}

static kb_status write_data(const void *data, size_t len, void *context, kb_error *err)
{
	return archive_write_data(context, data, len) == (la_ssize_t)len ? KB_OK : refused(context, err);
}

static kb_status write_file(struct archive *archive, const char *top, const kb_file *file, kb_error *err)
{
	struct archive_entry *entry;
	char path[PATH_MAX];
	int code;

	KB_PASS(kb_path_join(path, top, file->path, err));
	if ((entry = archive_entry_new()) == NULL)
		return kb_fail_memory(err);
	archive_entry_copy_pathname(entry, path);
	archive_entry_set_mode(entry, AE_IFREG | 0644);
	archive_entry_set_size(entry, (la_int64_t)file->size);
	code = archive_write_header(archive, entry);
	archive_entry_free(entry);
	if (code != ARCHIVE_OK)
		return refused(archive, err);
	return kb_file_send(file, (kb_sink){write_data, archive}, err);
}

/* The tag files in their order, then the files directly in data/, then the rest. */
static int rank(const char *path)
{
	int tag = kb_tag_index(path);

	return tag < KB_TAG_COUNT ? tag : KB_TAG_COUNT + (strchr(path, '/') != strrchr(path, '/'));
}

static kb_status write_files(struct archive *archive, int fd, const char *top, const kb_fileset *files, kb_error *err)
{
	/* Left to itself, libarchive pads differently for a pipe and for a file. */
	if (archive_write_set_format_pax_restricted(archive) != ARCHIVE_OK ||
	    archive_write_set_bytes_per_block(archive, KB_CHUNK) != ARCHIVE_OK ||
	    archive_write_set_bytes_in_last_block(archive, 1) != ARCHIVE_OK ||
	    archive_write_open_fd(archive, fd) != ARCHIVE_OK)
		return refused(archive, err);
	for (int wanted = 0; wanted <= KB_TAG_COUNT + 1; wanted++)
		for (size_t i = 0; i < files->count; i++)
			if (rank(files->files[i].path) == wanted)
				KB_PASS(write_file(archive, top, &files->files[i], err));
	return archive_write_close(archive) == ARCHIVE_OK ? KB_OK : refused(archive, err);
}

kb_status kb_tar_write(int fd, const char *top, const kb_fileset *files, kb_error *err)
{
	struct archive *archive;
	locale_t previous;
	kb_status rc;

	KB_PASS(kb_tar_locale_enter(&previous, err));
	archive = archive_write_new();
	rc = archive != NULL ? write_files(archive, fd, top, files, err) : kb_fail_memory(err);
	/* Otherwise freeing would pad an unfinished member to its full size. */
	if (archive != NULL && rc != KB_OK)
		archive_write_fail(archive);
	archive_write_free(archive);
	kb_tar_locale_leave(previous);
	return rc;
}
