#include "verify/store.h"

#include "archive/layout.h"
#include "archive/manifest.h"
#include "archive/name.h"
#include "base/buf.h"
#include "base/digest.h"
#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "model/result.h"
#include "proof/proof.h"
#include "verify/bundle.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { STORE_PATH_SIZE = 96 };

const kb_field kb_member_fields[] = {
        {.key = "name", .type = KB_FIELD_TEXT, .required = true},
        {.key = "id", .type = KB_FIELD_TEXT, .required = true},
        {.key = "signature", .type = KB_FIELD_TEXT, .required = true},
        {.key = "manifest", .type = KB_FIELD_TEXTS, .required = true},
        {0},
};

static kb_status find(const kb_file **out, const kb_fileset *collection, const char *sha256, const char *name,
                      kb_error *err)
{
	static const char *const stores[] = {KB_METADATA_STORE, KB_FILE_STORE};
	char path[STORE_PATH_SIZE];

	for (size_t i = 0; i < KB_COUNT(stores); i++) {
		snprintf(path, sizeof path, "%s%s", stores[i], sha256);
		if ((*out = kb_fileset_find(collection, path)) != NULL && kb_text_equal((*out)->sha256, sha256))
			return KB_OK;
	}
	return kb_fail(err, KB_ECONTENTS, "%s: is missing", name);
}

static kb_status take(kb_fileset *out, const kb_fileset *collection, const char *path, const char *sha256,
                      kb_error *err)
{
	const kb_file *stored;

	KB_PASS(kb_error_blame(kb_name_check(path, err), KB_ECONTENTS, err));
	if (kb_name_is_ignored(path))
		return kb_fail(err, KB_ECONTENTS, "%s: is a name that no bundle holds", path);
	KB_PASS(find(&stored, collection, sha256, path, err));
	return kb_fileset_append(out, path, stored, err);
}

static kb_status take_listed(kb_fileset *out, const kb_fileset *collection, const char *name, kb_error *err)
{
	kb_manifest manifest = {0};
	kb_status rc;

	kb_fileset_sort(out);
	KB_TRY(kb_manifest_parse(&manifest, kb_fileset_find(out, name), err));
	for (size_t i = 0; i < manifest.count; i++)
		if (!kb_text_equal(manifest.entries[i].path, KB_MANIFEST))
			KB_TRY(take(out, collection, manifest.entries[i].path, manifest.entries[i].sha256, err));
done:
	kb_manifest_dispose(&manifest);
	kb_fileset_sort(out);
	return rc;
}

static kb_status join_manifest(kb_fileset *out, const kb_fileset *collection, const json_t *parts, kb_error *err)
{
	const kb_file *part;
	kb_buf text = {0};
	kb_status rc;

	for (size_t i = 0; i < json_array_size(parts); i++) {
		KB_TRY(find(&part, collection, kb_json_item(parts, i), "a part of " KB_MANIFEST, err));
		if (part->data == NULL)
			KB_TRY(kb_fail(err, KB_ECONTENTS, KB_MANIFEST ": is not stored among the metadata"));
		if (text.len + part->size > KB_KEEP_FILE_MAX)
			KB_TRY(kb_fail(err, KB_ELIMIT, KB_MANIFEST ": is over the limit of %zu MiB",
			               KB_KEEP_FILE_MAX / KB_MIB));
		kb_buf_add(&text, part->data, part->size);
	}
	rc = kb_fileset_put_buf(out, KB_MANIFEST, &text, err);
done:
	kb_buf_dispose(&text);
	return rc;
}

kb_status kb_store_read(kb_fileset *out, const kb_fileset *collection, const json_t *entry, kb_error *err)
{
	const char *id = kb_json_text(entry, "id");

	out->want = kb_result_want;
	KB_PASS(take(out, collection, KB_TAG_MANIFEST, kb_text_starts(id, "sha256:") ? id + 7 : "", err));
	KB_PASS(take(out, collection, KB_SIGNATURE, kb_json_text(entry, "signature"), err));
	KB_PASS(take_listed(out, collection, KB_TAG_MANIFEST, err));
	KB_PASS(join_manifest(out, collection, json_object_get(entry, "manifest"), err));
	return take_listed(out, collection, KB_MANIFEST, err);
}

/* What a reader must parse goes with the metadata, even if the same bytes were first met as an ordinary file. */
static kb_status keep(kb_store *store, const kb_file *file, bool is_metadata, kb_error *err)
{
	const json_t *place = json_object_get(store->places, file->sha256);
	char path[STORE_PATH_SIZE];
	kb_file *kept, older;

	if (place != NULL &&
	    (!is_metadata || kb_text_starts(store->files.files[json_integer_value(place)].path, KB_METADATA_STORE)))
		return KB_OK;
	snprintf(path, sizeof path, "%s%s", is_metadata ? KB_METADATA_STORE : KB_FILE_STORE, file->sha256);
	KB_PASS(kb_fileset_append(&store->files, path, file, err));
	kept = &store->files.files[store->files.count - 1];
	kept->executable = false;
	if (is_metadata)
		KB_PASS(kb_git_id(kept->git_blob, "blob", kept->data, kept->size, err));
	if (place == NULL)
		return kb_json_set(store->places, file->sha256, json_integer((json_int_t)store->files.count - 1), err);
	older = store->files.files[json_integer_value(place)];
	store->files.files[json_integer_value(place)] = *kept;
	store->files.count--;
	free(older.path);
	free(older.data);
	free(older.disk_path);
	return KB_OK;
}

/* An ordinary file may be another member's source, whose git id the check before signing needs. */
static void share_git_id(kb_store *store, const kb_file *file)
{
	const json_t *place = json_object_get(store->places, file->sha256);

	if (file->git_blob[0] != '\0')
		memcpy(store->files.files[json_integer_value(place)].git_blob, file->git_blob, sizeof file->git_blob);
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
static const char *end_of_part(const char *start)
{
	for (const char *line = start;;) {
		const char *next = line + strcspn(line, "\n");

		next += *next == '\n';
		if (*next == '\0' || kb_text_starts(line, "00") || section_of(next) != section_of(line))
			return next;
		line = next;
	}
}

static kb_status keep_manifest(json_t *parts, kb_store *store, const kb_file *manifest, kb_error *err)
{
	kb_status rc = KB_OK;

	for (const char *start = manifest->data, *end; rc == KB_OK && *start != '\0'; start = end) {
		kb_fileset part = {0};

		end = end_of_part(start);
		rc = kb_fileset_put(&part, "part", start, (size_t)(end - start), err);
		if (rc == KB_OK)
			rc = keep(store, part.files, true, err);
		if (rc == KB_OK)
			rc = kb_json_append(parts, json_string(part.files->sha256), err);
		kb_fileset_dispose(&part);
	}
	return rc;
}

kb_status kb_store_add(json_t **entry, kb_store *store, const kb_bundle *bundle, const kb_fileset *files, kb_error *err)
{
	*entry = json_pack("{ss ss ss s[]}", "name", bundle->info.name, "id", bundle->id, "signature",
	                   kb_fileset_find(files, KB_SIGNATURE)->sha256, "manifest");
	if (store->places == NULL)
		store->places = json_object();
	store->files.want = kb_result_want;
	for (size_t i = 0; i < files->count; i++) {
		const kb_file *file = &files->files[i];

		if (kb_text_equal(file->path, KB_MANIFEST)) {
			KB_PASS(keep_manifest(json_object_get(*entry, "manifest"), store, file, err));
			continue;
		}
		KB_PASS(keep(store, file,
		             kb_tag_index(file->path) < KB_TAG_COUNT || kb_result_want(file->path) & KB_WANT_DATA,
		             err));
		share_git_id(store, file);
	}
	return KB_OK;
}

void kb_store_dispose(kb_store *store)
{
	kb_fileset_dispose(&store->files);
	json_decref(store->places);
}
