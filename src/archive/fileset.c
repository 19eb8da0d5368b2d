#include "archive/fileset.h"

#include "archive/layout.h"
#include "archive/name.h"
#include "base/error.h"
#include "base/meter.h"
#include "base/text.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

kb_status kb_file_changed(const char *path, kb_error *err)
{
	return kb_fail(err, KB_ECONTENTS, "%s: changed while it was being read; try again", path);
}

kb_status kb_file_altered(const char *path, kb_error *err)
{
	return kb_fail(err, KB_ECONTENTS, "%s: digest mismatch: the file was altered", path);
}

/* Hash exactly `file->size` bytes into `file`, passing them to `sink` if that has a function. */
static kb_status pump(kb_file *file, bool git_blob, kb_source source, kb_sink sink, kb_error *err)
{
	char chunk[KB_CHUNK];
	kb_hash sha256, blob = {0};
	uint64_t left = file->size;
	size_t got;

	kb_hash_begin_sha256(&sha256);
	if (git_blob)
		kb_hash_begin_git(&blob, "blob", file->size);
	do {
		KB_PASS(kb_cancel_check(err));
		KB_PASS(kb_source_fill(chunk, &got, sizeof chunk, source, err));
		if (got > left || (got < sizeof chunk && got != left))
			KB_PASS(kb_file_changed(file->path, err));
		left -= got;
		kb_meter_add(got);
		kb_hash_add(&sha256, chunk, got);
		kb_hash_add(&blob, chunk, got);
		if (sink.write != NULL)
			KB_PASS(sink.write(chunk, got, sink.context, err));
	} while (got == sizeof chunk);
	KB_PASS(kb_hash_end(file->sha256, &sha256, err));
	return git_blob ? kb_hash_end(file->git_blob, &blob, err) : KB_OK;
}

typedef struct {
	const char *path;
	kb_want_fn decide; /* NULL once it is known whether the data is kept */
	bool keeps;
	kb_buf data;
} keeper;

static kb_status keep(const void *data, size_t len, void *context, kb_error *err)
{
	keeper *self = context;

	if (self->decide != NULL)
		self->keeps = self->decide(self->path, &(kb_buf){.data = (char *)data, .len = len}) & KB_WANT_DATA;
	self->decide = NULL;
	if (self->keeps)
		kb_buf_add(&self->data, data, len);
	return kb_buf_check(&self->data, err);
}

kb_status kb_file_hash(kb_file *file, const kb_fileset *set, unsigned want, kb_source source, kb_error *err)
{
	bool peeks = (want & (KB_WANT_PEEK | KB_WANT_DATA)) == KB_WANT_PEEK && file->size <= KB_PEEK_FILE_MAX;
	keeper kept = {file->path, peeks ? set->want : NULL, want & KB_WANT_DATA, {0}};
	kb_status rc = pump(file, want & KB_WANT_GIT_BLOB, source, (kb_sink){keep, &kept}, err);

	file->data = kept.data.data;
	return rc;
}

void kb_file_dispose(kb_file *file)
{
	free(file->path);
	free(file->data);
	free(file->disk_path);
}

unsigned kb_fileset_wants(const kb_fileset *set, const char *path)
{
	return (set->want != NULL ? set->want(path, NULL) : 0) | (kb_tag_index(path) < KB_TAG_COUNT ? KB_WANT_DATA : 0);
}

kb_status kb_fileset_reserve(kb_fileset *set, const char *path, uint64_t size, kb_error *err)
{
	if (size > KB_KEEP_FILE_MAX || (set->kept += size) > KB_KEEP_TOTAL_MAX)
		return kb_fail(err, KB_ELIMIT, "%s: is over the limit for metadata (%zu MiB a file, %zu MiB in all)",
		               path, KB_KEEP_FILE_MAX / KB_MIB, KB_KEEP_TOTAL_MAX / KB_MIB);
	return KB_OK;
}

/* Fill the slot after the last file, without counting it yet. */
static kb_status take_member(kb_fileset *set, const kb_member *member, unsigned want, bool is_deferred, kb_error *err)
{
	kb_file *grown = kb_array_reserve(set->files, &set->capacity, set->count + 1, sizeof *grown);
	kb_file file = {.size = member->size};
	kb_status rc;

	if (grown == NULL)
		return kb_fail_memory(err);
	set->files = grown;
	want |= kb_fileset_wants(set, member->path);
	if (want & KB_WANT_DATA)
		KB_PASS(kb_fileset_reserve(set, member->path, file.size, err));
	file.path = strdup(member->path);
	file.disk_path = member->disk_path != NULL ? strdup(member->disk_path) : NULL;
	if (file.path == NULL || (member->disk_path != NULL && file.disk_path == NULL))
		rc = kb_fail_memory(err);
	else
		rc = is_deferred ? KB_OK : kb_file_hash(&file, set, want, member->source, err);
	if (rc == KB_OK && file.data != NULL && !(want & KB_WANT_DATA))
		rc = kb_fileset_reserve(set, file.path, file.size, err);
	if (rc == KB_OK)
		set->files[set->count] = file;
	else
		kb_file_dispose(&file);
	return rc;
}

kb_status kb_fileset_take(kb_fileset *set, const kb_member *member, bool is_deferred, kb_error *err)
{
	KB_PASS(take_member(set, member, 0, is_deferred, err));
	set->count++;
	return KB_OK;
}

static int by_path(const void *a, const void *b)
{
	return strcmp(((const kb_file *)a)->path, ((const kb_file *)b)->path);
}

void kb_fileset_sort(kb_fileset *set)
{
	if (set->count > 1)
		qsort(set->files, set->count, sizeof *set->files, by_path);
}

kb_status kb_fileset_append(kb_fileset *set, const char *path, const kb_file *like, kb_error *err)
{
	kb_file *grown = kb_array_reserve(set->files, &set->capacity, set->count + 1, sizeof *grown), *file;
	bool keeps = like->data != NULL &&
	             (like->disk_path == NULL || kb_fileset_wants(set, path) & (KB_WANT_DATA | KB_WANT_PEEK));

	if (grown == NULL)
		return kb_fail_memory(err);
	set->files = grown;
	if (kb_fileset_wants(set, path) & KB_WANT_DATA && like->data == NULL)
		return kb_fail(err, KB_ECONTENTS, "%s: is not stored among the metadata", path);
	if (keeps)
		KB_PASS(kb_fileset_reserve(set, path, like->size, err));
	file = &grown[set->count++];
	*file = *like;
	file->path = strdup(path);
	file->data = keeps ? malloc(like->size + 1) : NULL;
	file->disk_path = like->disk_path != NULL ? strdup(like->disk_path) : NULL;
	if (file->path == NULL || (keeps && file->data == NULL) || (like->disk_path != NULL && file->disk_path == NULL))
		return kb_fail_memory(err);
	if (keeps)
		memcpy(file->data, like->data, like->size + 1);
	return KB_OK;
}

/* The index of the first file that does not sort before `path`. */
static size_t position(const kb_fileset *set, const char *path)
{
	size_t low = 0, high = set->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (strcmp(set->files[middle].path, path) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static kb_status put_member(kb_fileset *set, const kb_member *member, unsigned want, kb_error *err)
{
	size_t at = position(set, member->path);
	kb_file file;

	KB_PASS(kb_name_check(member->path, err));
	kb_fileset_remove(set, member->path);
	KB_PASS(take_member(set, member, want, false, err));
	file = set->files[set->count];
	memmove(set->files + at + 1, set->files + at, (set->count++ - at) * sizeof file);
	set->files[at] = file;
	return KB_OK;
}

typedef struct {
	const char *data;
	size_t left;
} span;

static kb_status read_span(void *data, size_t *got, size_t size, void *context, kb_error *err)
{
	span *rest = context;

	(void)err;
	*got = rest->left < size ? rest->left : size;
	memcpy(data, rest->data, *got);
	rest->data += *got;
	rest->left -= *got;
	return KB_OK;
}

kb_status kb_fileset_put(kb_fileset *set, const char *path, const void *data, size_t len, kb_error *err)
{
	span rest = {data, len};

	return put_member(set, &(kb_member){.path = path, .size = len, .source = {read_span, &rest}}, KB_WANT_DATA,
	                  err);
}

kb_status kb_fileset_put_buf(kb_fileset *set, const char *path, const kb_buf *buf, kb_error *err)
{
	KB_PASS(kb_buf_check(buf, err));
	return kb_fileset_put(set, path, kb_buf_text(buf), buf->len, err);
}

kb_status kb_fileset_put_file(kb_fileset *set, const char *path, const char *folder, const char *relative,
                              kb_error *err)
{
	char disk_path[PATH_MAX];
	int fd = -1;
	kb_member member = {.path = path, .source = kb_source_fd(&fd), .disk_path = disk_path};

	KB_PASS(kb_path_join(disk_path, folder, relative, err));
	KB_PASS(kb_file_open_beneath(&fd, &member.size, folder, relative, err));
	return kb_file_close(fd, put_member(set, &member, 0, err), err);
}

kb_file *kb_fileset_find(const kb_fileset *set, const char *path)
{
	size_t at = position(set, path);

	return at < set->count && kb_text_equal(set->files[at].path, path) ? &set->files[at] : NULL;
}

void kb_fileset_remove(kb_fileset *set, const char *path)
{
	kb_file *file = kb_fileset_find(set, path);

	if (file == NULL)
		return;
	set->kept -= file->data != NULL ? file->size : 0;
	kb_file_dispose(file);
	memmove(file, file + 1, (size_t)(set->files + --set->count - file) * sizeof *file);
}

kb_file *kb_fileset_range(size_t *count, const kb_fileset *set, const char *prefix)
{
	size_t first = position(set, prefix), end = first;

	while (end < set->count && kb_text_starts(set->files[end].path, prefix))
		end++;
	*count = end - first;
	return *count > 0 ? &set->files[first] : NULL;
}

kb_status kb_fileset_check_names(const kb_fileset *set, kb_error *err)
{
	kb_list paths = {0};
	kb_status rc;

	for (size_t i = 0; i < set->count; i++)
		kb_list_add(&paths, set->files[i].path);
	rc = kb_names_check_distinct(&paths, err);
	kb_list_dispose(&paths);
	return rc;
}

static kb_status send_checked(const kb_file *file, kb_source source, kb_sink sink, kb_error *err)
{
	kb_file seen = {.path = file->path, .size = file->size};

	KB_PASS(pump(&seen, false, source, sink, err));
	if (kb_text_equal(seen.sha256, file->sha256))
		return KB_OK;
	return (file->is_presumed ? kb_file_altered : kb_file_changed)(file->path, err);
}

kb_status kb_file_send(const kb_file *file, kb_sink sink, kb_error *err)
{
	int fd;

	if (file->data != NULL)
		return sink.write(file->data, file->size, sink.context, err);
	if ((fd = open(file->disk_path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC)) < 0)
		return kb_fail_errno(err, file->disk_path);
	return kb_file_close(fd, send_checked(file, kb_source_fd(&fd), sink, err), err);
}

/* A NULL `source` means the file's own bytes. */
static kb_status save(const kb_file *file, const kb_source *source, const char *folder, const char *relative,
                      kb_error *err)
{
	char path[PATH_MAX];
	kb_status rc;
	int fd;

	KB_PASS(kb_path_join(path, folder, relative, err));
	KB_PASS(kb_file_create(&fd, path, file->executable, err));
	rc = source != NULL ? send_checked(file, *source, kb_sink_fd(&fd), err)
	                    : kb_file_send(file, kb_sink_fd(&fd), err);
	return kb_file_close(fd, rc, err);
}

kb_status kb_file_save(const kb_file *file, const char *folder, const char *relative, kb_error *err)
{
	return save(file, NULL, folder, relative, err);
}

kb_status kb_file_save_from(const kb_file *file, kb_source source, const char *folder, const char *relative,
                            kb_error *err)
{
	return save(file, &source, folder, relative, err);
}

void kb_fileset_dispose(kb_fileset *set)
{
	for (size_t i = 0; i < set->count; i++)
		kb_file_dispose(&set->files[i]);
	free(set->files);
	*set = (kb_fileset){0};
}
