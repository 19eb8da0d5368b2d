/*
 * The headers are written here because libarchive's differ from one of its versions to the next for long
 * names, and the same content must give the same bytes. kbundle(5) spells them out.
 */
#include "archive/tar.h"

#include "archive/layout.h"

#include <inttypes.h>
#include <stdio.h>

#define USTAR_SIZE_LIMIT (UINT64_C(1) << 33)

typedef struct {
	char name[100], mode[8], owner[8], group[8], size[12], time[12], checksum[8], type, link[100];
	char magic[6], version[2], owner_name[32], group_name[32], device[16], prefix[155], padding[12];
} header;

_Static_assert(sizeof(header) == KB_TAR_BLOCK, "a header is one block");

static const char zeros[KB_TAR_END];

/* Say whether the path fits ustar's fields, and if so put it there. */
static bool set_path(header *out, const char *path)
{
	size_t len = strlen(path);
	const char *slash = len > sizeof out->name ? strchr(path + len - sizeof out->name - 1, '/') : NULL;
	const char *name = slash != NULL ? slash + 1 : path;

	for (size_t i = 0; i < len; i++)
		if ((unsigned char)path[i] >= 0x80)
			return false;
	if (strlen(name) > sizeof out->name || (size_t)(name - path) > sizeof out->prefix + 1)
		return false;
	memcpy(out->name, name, (size_t)(path + len - name));
	if (slash != NULL)
		memcpy(out->prefix, path, (size_t)(slash - path));
	return true;
}

static kb_status write_header(int fd, header *block, char type, uint64_t size, kb_error *err)
{
	unsigned sum = 0;

	snprintf(block->mode, sizeof block->mode, "%07o", 0644U);
	snprintf(block->owner, sizeof block->owner, "%07o", 0U);
	snprintf(block->group, sizeof block->group, "%07o", 0U);
	snprintf(block->size, sizeof block->size, "%011" PRIo64, size < USTAR_SIZE_LIMIT ? size : 0);
	snprintf(block->time, sizeof block->time, "%011o", 0U);
	snprintf(block->magic, sizeof block->magic, "ustar");
	memset(block->version, '0', sizeof block->version);
	memset(block->checksum, ' ', sizeof block->checksum);
	block->type = type;
	for (size_t i = 0; i < sizeof *block; i++)
		sum += ((const unsigned char *)block)[i];
	snprintf(block->checksum, sizeof block->checksum - 1, "%06o", sum);
	return kb_fd_write(fd, block, sizeof *block, err);
}

static kb_status write_padding(int fd, uint64_t size, kb_error *err)
{
	return kb_fd_write(fd, zeros, (KB_TAR_BLOCK - size % KB_TAR_BLOCK) % KB_TAR_BLOCK, err);
}

/* A record starts with its own length, digits included. */
static void add_record(kb_buf *records, const char *key, const char *value)
{
	size_t rest = strlen(" =\n") + strlen(key) + strlen(value), len = rest;

	while (len != rest + (size_t)snprintf(NULL, 0, "%zu", len))
		len++;
	kb_buf_printf(records, "%zu %s=%s\n", len, key, value);
}

static kb_status write_file(int fd, const char *top, const kb_file *file, kb_error *err)
{
	header block = {0}, extension = {.name = "PaxHeader"};
	char path[PATH_MAX], size[24];
	kb_buf records = {0};
	kb_status rc;

	KB_TRY(kb_path_join(path, top, file->path, err));
	if (!set_path(&block, path)) {
		set_path(&block, "PaxPath");
		add_record(&records, "path", path);
	}
	if (file->size >= USTAR_SIZE_LIMIT) {
		snprintf(size, sizeof size, "%" PRIu64, file->size);
		add_record(&records, "size", size);
	}
	KB_TRY(kb_buf_check(&records, err));
	if (records.len > 0) {
		KB_TRY(write_header(fd, &extension, 'x', records.len, err));
		KB_TRY(kb_fd_write(fd, records.data, records.len, err));
		KB_TRY(write_padding(fd, records.len, err));
	}
	KB_TRY(write_header(fd, &block, '0', file->size, err));
	KB_TRY(kb_file_send(file, kb_sink_fd(&fd), err));
	rc = write_padding(fd, file->size, err);
done:
	kb_buf_dispose(&records);
	return rc;
}

/* The tag files in their order, then the files directly in data/, then the rest. */
static int rank(const char *path)
{
	int tag = kb_tag_index(path);

	return tag < KB_TAG_COUNT ? tag : KB_TAG_COUNT + (strchr(path, '/') != strrchr(path, '/'));
}

kb_status kb_tar_write(int fd, const char *top, const kb_fileset *files, kb_error *err)
{
	for (int wanted = 0; wanted <= KB_TAG_COUNT + 1; wanted++)
		for (size_t i = 0; i < files->count; i++)
			if (rank(files->files[i].path) == wanted)
				KB_PASS(write_file(fd, top, &files->files[i], err));
	return kb_fd_write(fd, zeros, sizeof zeros, err);
}
