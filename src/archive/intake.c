/* The first pass over a bundle. Small files are hashed as they come, and large ones afterwards on all cores. */
#include "archive/layout.h"
#include "archive/manifest.h"
#include "archive/name.h"
#include "archive/walk.h"
#include "base/error.h"
#include "base/platform.h"

#include <fcntl.h>
#include <stdlib.h>

typedef struct {
	size_t index;
	uint64_t size;
	kb_cursor place; /* unless the file has a path on disk */
} deferred;

typedef struct {
	kb_fileset *set;
	deferred *large;
	size_t count, capacity;
	kb_manifest manifest;
} intake;

static kb_status take(const kb_member *member, void *context, kb_error *err)
{
	intake *self = context;
	deferred *grown;

	if (member->size < KB_LARGE_FILE || (member->place == NULL && member->disk_path == NULL) ||
	    kb_fileset_wants(self->set, member->path) & KB_WANT_DATA)
		return kb_fileset_take(self->set, member, false, err);
	if ((grown = kb_array_reserve(self->large, &self->capacity, self->count + 1, sizeof *grown)) == NULL)
		return kb_fail_memory(err);
	self->large = grown;
	grown[self->count++] =
	        (deferred){self->set->count, member->size, member->place != NULL ? *member->place : (kb_cursor){0}};
	return kb_fileset_take(self->set, member, true, err);
}

static kb_status hash_large(size_t index, void *context, kb_error *err)
{
	intake *self = context;
	kb_file *file = &self->set->files[self->large[index].index];
	unsigned want = kb_fileset_wants(self->set, file->path);
	const char *listed = want == 0 ? kb_manifest_find(&self->manifest, file->path) : NULL;
	int fd;

	if (file->disk_path == NULL)
		return kb_file_hash(file, self->set, want, kb_source_at(&self->large[index].place), err);
	if ((file->is_presumed = listed != NULL)) {
		memcpy(file->sha256, listed, sizeof file->sha256);
		return KB_OK;
	}
	if ((fd = open(file->disk_path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC)) < 0)
		return kb_fail_errno(err, file->path);
	return kb_file_close(fd, kb_file_hash(file, self->set, want, kb_source_fd(&fd), err), err);
}

static int largest_first(const void *a, const void *b)
{
	const deferred *first = a, *second = b;

	if (first->size != second->size)
		return first->size > second->size ? -1 : 1;
	return first->index < second->index ? -1 : 1;
}

static kb_status finish(void *context, kb_error *err)
{
	intake *self = context;

	if (self->count == 0)
		return KB_OK;
	for (size_t i = 0; self->set->presumes && i < self->set->count; i++)
		if (strcmp(self->set->files[i].path, KB_MANIFEST) == 0)
			KB_PASS(kb_manifest_parse(&self->manifest, &self->set->files[i], err));
	qsort(self->large, self->count, sizeof *self->large, largest_first);
	KB_PASS(kb_parallel(self->count, hash_large, self, err));
	for (size_t i = 0; i < self->count; i++) {
		const kb_file *file = &self->set->files[self->large[i].index];

		if (file->data != NULL)
			KB_PASS(kb_fileset_reserve(self->set, file->path, file->size, err));
	}
	return KB_OK;
}

/* If the manifest is missing or malformed they stay, and the check of the contents says what is wrong. */
static void ignore_unlisted_of_windows(kb_fileset *set)
{
	const kb_file *listing = kb_fileset_find(set, KB_MANIFEST);
	kb_manifest manifest = {0};
	size_t first = 0, count;
	kb_error ignored;

	while (first < set->count && !kb_name_is_of_windows(set->files[first].path))
		first++;
	if (first < set->count && listing != NULL && kb_manifest_parse(&manifest, listing, &ignored) == KB_OK) {
		count = first;
		for (kb_file *file = &set->files[first]; file < set->files + set->count; file++) {
			if (!kb_name_is_of_windows(file->path) || kb_manifest_find(&manifest, file->path) != NULL) {
				set->files[count++] = *file;
				continue;
			}
			if (set->ignored++ == 0)
				kb_escape(set->first_ignored, sizeof set->first_ignored, file->path);
			kb_file_dispose(file);
		}
		set->count = count;
	}
	kb_manifest_dispose(&manifest);
}

kb_status kb_fileset_read(kb_fileset *set, const char *path, kb_error *err)
{
	intake self = {.set = set};
	kb_visitor visitor = {.visit = take, .finish = finish, .context = &self};
	kb_status rc = kb_members_walk(&visitor, path, err);

	kb_fileset_sort(set);
	set->ignored = visitor.ignored;
	memcpy(set->first_ignored, visitor.first_ignored, sizeof set->first_ignored);
	if (rc == KB_OK)
		ignore_unlisted_of_windows(set);
	kb_manifest_dispose(&self.manifest);
	free(self.large);
	return rc;
}
