#include "pack/store.h"

#include "archive/layout.h"
#include "model/paths.h"
#include "verify/bundle.h"
#include "verify/store.h"

#include <stdio.h>
#include <stdlib.h>

/* What a reader must parse goes with the metadata, even if the same bytes were first met as an ordinary file. */
static kb_status keep(kb_store *store, const kb_file *file, bool is_metadata, kb_error *err)
{
	size_t place = kb_index_get(&store->places, file->sha256);
	bool is_known = kb_index_has(&store->places, file->sha256);
	char path[KB_STORE_PATH_SIZE];
	kb_file *kept, older;

	if (is_known && (!is_metadata || kb_text_starts(store->files.files[place].path, KB_METADATA_STORE)))
		return KB_OK;
	snprintf(path, sizeof path, "%s%s", is_metadata ? KB_METADATA_STORE : KB_FILE_STORE, file->sha256);
	KB_PASS(kb_fileset_append(&store->files, path, file, err));
	kept = &store->files.files[store->files.count - 1];
	kept->executable = false;
	if (is_metadata)
		KB_PASS(kb_git_id(kept->git_blob, "blob", kept->data, kept->size, err));
	if (!is_known)
		return kb_index_set(&store->places, file->sha256, store->files.count - 1, err);
	older = store->files.files[place];
	store->files.files[place] = *kept;
	store->files.count--;
	free(older.path);
	free(older.data);
	free(older.disk_path);
	return KB_OK;
}

/* An ordinary file may be another member's source, whose git id, and if it is a spec whose bytes, the check before
 * signing needs. */
static kb_status share_findings(kb_store *store, const kb_file *file, kb_error *err)
{
	size_t place = kb_index_get(&store->places, file->sha256);

	if (file->git_blob[0] != '\0')
		memcpy(store->files.files[place].git_blob, file->git_blob, sizeof file->git_blob);
	if (file->data == NULL || store->files.files[place].data != NULL)
		return KB_OK;
	if ((store->files.files[place].data = malloc(file->size + 1)) == NULL)
		return kb_fail_memory(err);
	memcpy(store->files.files[place].data, file->data, file->size + 1);
	return KB_OK;
}

static int section_of(const char *line)
{
	const char *path = line + KB_SHA256_HEX + 2;

	return kb_text_starts(path, KB_SOURCES) ? 1 : kb_text_starts(path, KB_GIT_OBJECTS) ? 2 : 0;
}

/*
 * Members of one paper list mostly the same sources, so a manifest is cut where its content says: around the sources
 * and the git objects, and after about one line in 256.
 */
static const char *end_of_piece(const char *start)
{
	for (const char *line = start;;) {
		const char *next = line + strcspn(line, "\n");

		next += *next == '\n';
		if (*next == '\0' || kb_text_starts(line, "00") || section_of(next) != section_of(line))
			return next;
		line = next;
	}
}

static kb_status keep_manifest(kb_texts *pieces, kb_store *store, const kb_file *manifest, kb_arena *arena,
                               kb_error *err)
{
	kb_status rc = KB_OK;

	for (const char *start = manifest->data, *end; rc == KB_OK && *start != '\0'; start = end) {
		kb_fileset piece = {0};

		end = end_of_piece(start);
		rc = kb_fileset_put(&piece, "piece", start, (size_t)(end - start), err);
		if (rc == KB_OK) {
			KB_PUSH(arena, pieces, kb_arena_copy(arena, piece.files->sha256));
			rc = keep(store, piece.files, true, err);
		}
		kb_fileset_dispose(&piece);
	}
	return rc;
}

kb_status kb_store_add(kb_store *store, kb_collection *listing, const kb_bundle *bundle, const kb_fileset *files,
                       kb_error *err)
{
	kb_member_entry entry = {.name = bundle->info.name,
	                         .id = bundle->id,
	                         .signature =
	                                 kb_arena_copy(&listing->arena, kb_fileset_find(files, KB_SIGNATURE)->sha256)};

	store->files.want = kb_bundle_want;
	for (const kb_file *file = files->files; file < files->files + files->count; file++) {
		if (kb_text_equal(file->path, KB_MANIFEST)) {
			KB_PASS(keep_manifest(&entry.manifest, store, file, &listing->arena, err));
			continue;
		}
		KB_PASS(keep(store, file,
		             kb_tag_index(file->path) < KB_TAG_COUNT || kb_bundle_want(file->path, NULL) & KB_WANT_DATA,
		             err));
		KB_PASS(share_findings(store, file, err));
	}
	KB_PUSH(&listing->arena, &listing->members, entry);
	return KB_OK;
}

void kb_store_dispose(kb_store *store)
{
	kb_fileset_dispose(&store->files);
	kb_index_dispose(&store->places);
}
