#include "verify/store.h"

#include "archive/layout.h"
#include "archive/manifest.h"
#include "archive/name.h"
#include "base/error.h"
#include "base/text.h"
#include "model/paths.h"

#include <stdio.h>

kb_status kb_store_find(const kb_file **out, const kb_fileset *collection, const char *sha256, const char *name,
                        kb_error *err)
{
	static const char *const stores[] = {KB_METADATA_STORE, KB_FILE_STORE};
	char path[KB_STORE_PATH_SIZE];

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
	KB_PASS(kb_store_find(&stored, collection, sha256, path, err));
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

static kb_status join_manifest(kb_fileset *out, const kb_fileset *collection, const kb_texts *pieces, kb_error *err)
{
	const kb_file *piece;
	kb_buf text = {0};
	kb_status rc;

	KB_EACH (sha256, *pieces) {
		KB_TRY(kb_store_find(&piece, collection, *sha256, "a part of " KB_MANIFEST, err));
		if (piece->data == NULL)
			KB_TRY(kb_fail(err, KB_ECONTENTS, KB_MANIFEST ": is not stored among the metadata"));
		if (text.len + piece->size > KB_KEEP_FILE_MAX)
			KB_TRY(kb_fail(err, KB_ELIMIT, KB_MANIFEST ": is over the limit of %zu MiB",
			               KB_KEEP_FILE_MAX / KB_MIB));
		kb_buf_add(&text, piece->data, piece->size);
	}
	rc = kb_fileset_put_buf(out, KB_MANIFEST, &text, err);
done:
	kb_buf_dispose(&text);
	return rc;
}

kb_status kb_store_read(kb_fileset *out, const kb_fileset *collection, const kb_member_entry *entry, kb_error *err)
{
	const char *id = entry->id;

	out->want = kb_bundle_want;
	KB_PASS(take(out, collection, KB_TAG_MANIFEST, kb_text_starts(id, "sha256:") ? id + 7 : "", err));
	KB_PASS(take(out, collection, KB_SIGNATURE, entry->signature, err));
	KB_PASS(take_listed(out, collection, KB_TAG_MANIFEST, err));
	KB_PASS(join_manifest(out, collection, &entry->manifest, err));
	return take_listed(out, collection, KB_MANIFEST, err);
}
