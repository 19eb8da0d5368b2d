/*
 * The headers are written here because libarchive's differ from one of its versions to the next for long
 * names, and the same content must give the same bytes. kbundle(5) spells them out.
 */
#include "archive/layout.h"
#include "archive/tar.h"
#include "base/error.h"
#include "base/meter.h"
#include "base/platform.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define USTAR_SIZE_LIMIT (UINT64_C(1) << 33)

typedef struct {
	char name[100], mode[8], owner[8], group[8], size[12], time[12], checksum[8], type, link[100];
	char magic[6], version[2], owner_name[32], group_name[32], device[16], prefix[155], padding[12];
} header;

_Static_assert(sizeof(header) == KB_TAR_BLOCK, "a header is one block");

/* A large file in a plain tar file gets its room first, and is copied there beside the others. */
typedef struct {
	const kb_file *file;
	kb_cursor place;
} room;

typedef struct {
	kb_cursor output;
	kb_sink sink;
	kb_encoder *encoder;
	room *rooms;
	size_t count, capacity;
} writer;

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

static kb_status put(const writer *self, const void *data, size_t len, kb_error *err)
{
	return self->sink.write(data, len, self->sink.context, err);
}

static kb_status write_header(const writer *self, header *block, char type, uint64_t size, kb_error *err)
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
	return put(self, block, sizeof *block, err);
}

static kb_status write_padding(const writer *self, uint64_t size, kb_error *err)
{
	return put(self, zeros, kb_tar_padded(size) - size, err);
}

/* A record starts with its own length, digits included. */
static void add_record(kb_buf *records, const char *key, const char *value)
{
	size_t rest = strlen(" =\n") + strlen(key) + strlen(value), len = rest;

	while (len != rest + (size_t)snprintf(NULL, 0, "%zu", len))
		len++;
	kb_buf_printf(records, "%zu %s=%s\n", len, key, value);
}

static kb_status write_content(writer *self, const kb_file *file, kb_error *err)
{
	room *grown;

	if (self->encoder != NULL || file->size < KB_LARGE_FILE)
		return kb_file_send(file, self->sink, err);
	if ((grown = kb_array_reserve(self->rooms, &self->capacity, self->count + 1, sizeof *grown)) == NULL)
		return kb_fail_memory(err);
	self->rooms = grown;
	grown[self->count++] = (room){file, self->output};
	self->output.at += file->size;
	return KB_OK;
}

static kb_status fill_room(size_t index, void *context, kb_error *err)
{
	room *own = (room *)context + index;

	return kb_file_send(own->file, kb_sink_at(&own->place), err);
}

static kb_status write_file(writer *self, const char *top, const kb_file *file, kb_error *err)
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
		KB_TRY(write_header(self, &extension, 'x', records.len, err));
		KB_TRY(put(self, records.data, records.len, err));
		KB_TRY(write_padding(self, records.len, err));
	}
	KB_TRY(write_header(self, &block, '0', file->size, err));
	KB_TRY(write_content(self, file, err));
	rc = write_padding(self, file->size, err);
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

kb_status kb_tar_write(int fd, const char *top, const kb_fileset *files, kb_codec codec, kb_error *err)
{
	writer self = {.output.fd = fd, .sink = kb_sink_at(&self.output)};
	kb_status rc;

	if (codec != KB_PLAIN)
		KB_TRY(kb_encoder_open(&self.encoder, &self.sink, codec, self.sink, err));
	for (int wanted = 0; wanted <= KB_TAG_COUNT + 1; wanted++)
		for (size_t i = 0; i < files->count; i++)
			if (rank(files->files[i].path) == wanted)
				KB_TRY(write_file(&self, top, &files->files[i], err));
	KB_TRY(put(&self, zeros, sizeof zeros, err));
	rc = self.encoder != NULL ? kb_encoder_finish(self.encoder, err)
	                          : kb_parallel(self.count, fill_room, self.rooms, err);
done:
	kb_meter_finish();
	kb_encoder_free(self.encoder);
	free(self.rooms);
	return rc;
}
