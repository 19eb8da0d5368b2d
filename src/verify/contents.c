#include "verify/contents.h"

#include "archive/layout.h"
#include "archive/manifest.h"
#include "base/index.h"
#include "base/text.h"
#include "model/paths.h"
#include "verify/store.h"

/* A longer part of a manifest is written out once, since a thousand members may share thousands of sources. */
enum { REPEATED_LINES_MAX = 32 };

static const char opening[] =
        "The files of each member of this collection. On the left is the name under which a file\n"
        "is stored here, and on the right its name in the member's own bundle.\n";

typedef struct {
	const kb_collection *listing;
	const kb_fileset *files;
	kb_index long_parts; /* from the digest of each that is written out to its place in `references` */
	kb_list references;  /* the line that stands for it from then on */
	kb_buf text;
} writer;

/* The two folders' names differ in length, so the right column is padded. */
static kb_status put_file(writer *self, const char *sha256, const char *path, kb_error *err)
{
	const kb_file *stored;

	KB_PASS(kb_store_find(&stored, self->files, sha256, path, err));
	kb_buf_printf(&self->text, "  %-*s  ", (int)strlen(KB_METADATA_STORE) + KB_SHA256_HEX, stored->path);
	kb_text_put_safe(&self->text, path);
	kb_buf_puts(&self->text, "\n");
	return KB_OK;
}

static kb_status remember(writer *self, const char *sha256, const kb_manifest *part, size_t member, kb_error *err)
{
	kb_list_printf(&self->references, "  and, as in member %zu, the %zu files from %s to %s", member + 1,
	               part->count, part->entries[0].path, part->entries[part->count - 1].path);
	KB_PASS(kb_list_check(&self->references, err));
	return kb_index_set(&self->long_parts, sha256, self->references.count - 1, err);
}

/* The files that a tag manifest lists, or one part of a manifest. */
static kb_status put_listed(writer *self, const char *sha256, size_t member, kb_error *err)
{
	kb_manifest part = {0};
	const kb_file *stored;
	kb_status rc;

	if (kb_index_has(&self->long_parts, sha256)) {
		kb_text_put_safe(&self->text, self->references.items[kb_index_get(&self->long_parts, sha256)]);
		kb_buf_puts(&self->text, "\n");
		return KB_OK;
	}
	KB_TRY(kb_store_find(&stored, self->files, sha256, "a manifest", err));
	KB_TRY(kb_manifest_parse(&part, stored, err));
	for (size_t i = 0; i < part.count; i++)
		if (!kb_text_equal(part.entries[i].path, KB_MANIFEST))
			KB_TRY(put_file(self, part.entries[i].sha256, part.entries[i].path, err));
	if (part.count > REPEATED_LINES_MAX)
		rc = remember(self, sha256, &part, member, err);
done:
	kb_manifest_dispose(&part);
	return rc;
}

static kb_status put_member(writer *self, size_t member, kb_error *err)
{
	const kb_member_entry *entry = &self->listing->members.items[member];
	const char *tags = entry->id + strlen("sha256:");
	const kb_file *part;
	char name[64];

	kb_buf_printf(&self->text, "\nMember %zu: ", member + 1);
	kb_text_put_safe(&self->text, entry->name);
	kb_buf_printf(&self->text, "\n%s\n", entry->id);
	for (size_t i = 0; i < entry->manifest.count; i++) {
		KB_PASS(kb_store_find(&part, self->files, entry->manifest.items[i], KB_MANIFEST, err));
		/* Otherwise the rest of a name could pass for another file. */
		if (part->data == NULL || part->size == 0 ||
		    (i + 1 < entry->manifest.count && part->data[part->size - 1] != '\n'))
			return kb_fail(err, KB_ECLAIM, "%s: is not whole lines of a manifest", part->path);
		KB_PASS(put_listed(self, part->sha256, member, err));
	}
	KB_PASS(put_listed(self, tags, member, err));
	for (size_t i = 0; i < entry->manifest.count; i++) {
		kb_format(name, sizeof name, KB_MANIFEST ", part %zu", i + 1);
		KB_PASS(put_file(self, entry->manifest.items[i], name, err));
	}
	KB_PASS(put_file(self, tags, KB_TAG_MANIFEST, err));
	return put_file(self, entry->signature, KB_SIGNATURE, err);
}

kb_status kb_contents_write(kb_sink sink, const kb_collection *listing, const kb_fileset *files, kb_error *err)
{
	writer self = {.listing = listing, .files = files};
	kb_status rc = KB_OK;

	kb_buf_puts(&self.text, opening);
	for (size_t i = 0; i < listing->members.count; i++) {
		KB_TRY(put_member(&self, i, err));
		KB_TRY(kb_buf_check(&self.text, err));
		KB_TRY(sink.write(self.text.data, self.text.len, sink.context, err));
		kb_buf_truncate(&self.text, 0);
	}
done:
	kb_index_dispose(&self.long_parts);
	kb_list_dispose(&self.references);
	kb_buf_dispose(&self.text);
	return rc;
}

static kb_status add_to_hash(const void *data, size_t len, void *context, kb_error *err)
{
	(void)err;
	kb_hash_add(context, data, len);
	return KB_OK;
}

kb_status kb_contents_check(const kb_file *index, const kb_collection *listing, const kb_fileset *files, kb_error *err)
{
	char sha256[KB_SHA256_HEX + 1];
	kb_hash hash;

	kb_hash_begin_sha256(&hash);
	KB_PASS(kb_contents_write((kb_sink){add_to_hash, &hash}, listing, files, err));
	KB_PASS(kb_hash_end(sha256, &hash, err));
	return kb_text_equal(index->sha256, sha256)
	               ? KB_OK
	               : kb_fail(err, KB_ECLAIM, KB_INDEX ": does not follow from the members");
}
