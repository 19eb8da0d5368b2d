#include "archive/bag.h"
#include "archive/key.h"
#include "archive/layout.h"
#include "archive/manifest.h"
#include "archive/signature.h"
#include "base/error.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

void kb_bag_id(char out[KB_ID_SIZE], const kb_fileset *files)
{
	const kb_file *tags = kb_fileset_find(files, KB_TAG_MANIFEST);

	out[0] = '\0';
	if (tags != NULL)
		snprintf(out, KB_ID_SIZE, "sha256:%s", tags->sha256);
}

void kb_bag_comment(char out[KB_COMMENT_SIZE], const kb_fileset *files)
{
	char id[KB_ID_SIZE];

	kb_bag_id(id, files);
	snprintf(out, KB_COMMENT_SIZE, "kbundle/%d %s", KB_FORMAT, id);
}

void kb_bag_oxum(char out[KB_OXUM_SIZE], const kb_fileset *files)
{
	size_t count;
	const kb_file *payload = kb_fileset_range(&count, files, KB_PAYLOAD);
	uint64_t bytes = 0;

	for (size_t i = 0; i < count; i++)
		bytes += payload[i].size;
	snprintf(out, KB_OXUM_SIZE, "%" PRIu64 ".%zu", bytes, count);
}

bool kb_bag_is_signed(const kb_fileset *files)
{
	return kb_fileset_find(files, KB_TAG_MANIFEST) != NULL || kb_fileset_find(files, KB_SIGNATURE) != NULL;
}

static kb_status require(const kb_file **out, const kb_fileset *files, const char *path, kb_error *err)
{
	*out = kb_fileset_find(files, path);
	return *out != NULL ? KB_OK : kb_fail(err, KB_ECONTENTS, "%s: is missing", path);
}

static kb_status check_listed(const kb_file *file, const kb_manifest *manifest, kb_error *err)
{
	const char *listed = kb_manifest_find(manifest, file->path);

	if (listed == NULL)
		return kb_fail(err, KB_ECONTENTS, "%s: is not listed in the manifest", file->path);
	if (!kb_text_equal(listed, file->sha256))
		return kb_file_altered(file->path, err);
	return KB_OK;
}

/* Copy the value of the one line of bag-info.txt with this label, or nothing if there are more or none. */
static void info_value(char out[KB_OXUM_SIZE], const kb_file *info, const char *label)
{
	size_t found = 0;

	for (const char *line = info->data; *line != '\0'; line += strspn(line, "\n")) {
		size_t len = strcspn(line, "\n");

		if (kb_text_starts(line, label) && found++ == 0)
			snprintf(out, KB_OXUM_SIZE, "%.*s", (int)(len - strlen(label)), line + strlen(label));
		line += len;
	}
	if (found != 1)
		out[0] = '\0';
}

/* A newer format may have other tag files, so this comes first; but an altered number is no newer format. */
static kb_status check_format(const kb_fileset *files, kb_error *err)
{
	const kb_file *info, *tags = kb_fileset_find(files, KB_TAG_MANIFEST);
	kb_manifest manifest = {0};
	char text[KB_OXUM_SIZE], *end;
	kb_status rc = KB_OK;
	long format;

	KB_PASS(require(&info, files, KB_BAG_INFO, err));
	if (tags != NULL && kb_manifest_parse(&manifest, tags, err) == KB_OK)
		KB_TRY(check_listed(info, &manifest, err));
	info_value(text, info, "Kbundle-Format: ");
	format = strtol(text, &end, 10);
	if (*end != '\0' || format < 1)
		rc = kb_fail(err, KB_ECONTENTS, KB_BAG_INFO ": has no valid Kbundle-Format, so this is not a bundle");
	else if (format > KB_FORMAT)
		rc = kb_fail(err, KB_EVERSION, "is in format %ld, and this kbundle reads format %d; upgrade kbundle",
		             format, KB_FORMAT);
done:
	kb_manifest_dispose(&manifest);
	return rc;
}

static kb_status check_tags(const kb_fileset *files, kb_error *err)
{
	static const char *const signed_files[] = {KB_SIGNED_FILES};
	kb_manifest manifest = {0};
	const kb_file *file;
	kb_status rc;

	if (!kb_bag_is_signed(files))
		return kb_fail(err, KB_ECONTENTS,
		               "has no signature; if it is a staged folder, sign it with kbundle pack");
	KB_TRY(require(&file, files, KB_SIGNATURE, err));
	KB_TRY(require(&file, files, KB_TAG_MANIFEST, err));
	KB_TRY(kb_manifest_parse(&manifest, file, err));
	for (size_t i = 0; i < KB_COUNT(signed_files); i++) {
		KB_TRY(require(&file, files, signed_files[i], err));
		KB_TRY(check_listed(file, &manifest, err));
	}
	if (manifest.count != KB_COUNT(signed_files))
		rc = kb_fail(err, KB_ECONTENTS, KB_TAG_MANIFEST ": lists more than the four tag files");
done:
	kb_manifest_dispose(&manifest);
	return rc;
}

static kb_status check_payload(const kb_fileset *files, kb_error *err)
{
	kb_manifest manifest = {0};
	const kb_file *file;
	kb_status rc;

	KB_TRY(require(&file, files, KB_MANIFEST, err));
	KB_TRY(kb_manifest_parse(&manifest, file, err));
	for (size_t i = 0; i < manifest.count; i++) {
		if (!kb_text_starts(manifest.entries[i].path, KB_PAYLOAD))
			KB_TRY(kb_fail(err, KB_ECONTENTS, KB_MANIFEST ": lists %s, which is outside " KB_PAYLOAD,
			               manifest.entries[i].path));
		KB_TRY(require(&file, files, manifest.entries[i].path, err));
	}
	for (size_t i = 0; i < files->count; i++)
		if (kb_tag_index(files->files[i].path) == KB_TAG_COUNT)
			KB_TRY(check_listed(&files->files[i], &manifest, err));
done:
	kb_manifest_dispose(&manifest);
	return rc;
}

static kb_status check_declarations(const kb_fileset *files, kb_error *err)
{
	char stated[KB_OXUM_SIZE], actual[KB_OXUM_SIZE];
	const kb_file *file;

	KB_PASS(require(&file, files, KB_BAGIT, err));
	if (file->size != strlen(KB_BAGIT_TEXT) || !kb_text_equal(file->data, KB_BAGIT_TEXT))
		return kb_fail(err, KB_ECONTENTS, KB_BAGIT ": does not declare BagIt 1.0 in UTF-8");
	KB_PASS(require(&file, files, KB_BAG_INFO, err));
	info_value(stated, file, "Payload-Oxum: ");
	kb_bag_oxum(actual, files);
	if (!kb_text_equal(stated, actual))
		return kb_fail(err, KB_ECONTENTS, KB_BAG_INFO ": Payload-Oxum is \"%s\", but the payload is %s", stated,
		               actual);
	return KB_OK;
}

kb_status kb_bag_check_contents(const kb_fileset *files, bool staged, kb_error *err)
{
	size_t tags = 0;

	for (size_t i = 0; i < files->count; i++)
		tags += kb_tag_index(files->files[i].path) < KB_TAG_COUNT;
	if (tags == 0)
		return kb_fail(err, KB_EINPUT, "is not a bundle: it has no " KB_BAGIT " at its top");
	KB_PASS(kb_error_blame(kb_fileset_check_names(files, err), KB_ECONTENTS, err));
	KB_PASS(check_format(files, err));
	if (!staged)
		KB_PASS(check_tags(files, err));
	KB_PASS(check_payload(files, err));
	return check_declarations(files, err);
}

kb_status kb_bag_check_signature(kb_pubkey *signer, const kb_fileset *files, kb_error *err)
{
	const kb_file *key, *signature, *tags;
	char comment[KB_COMMENT_SIZE];
	kb_status rc;

	KB_PASS(require(&key, files, KB_PUBLIC_KEY, err));
	KB_PASS(require(&signature, files, KB_SIGNATURE, err));
	KB_PASS(require(&tags, files, KB_TAG_MANIFEST, err));
	rc = kb_error_blame(kb_pubkey_read(signer, key->data, err), KB_ESIGNATURE, err);
	KB_PASS(kb_within(rc, err, KB_PUBLIC_KEY));
	kb_bag_comment(comment, files);
	return kb_signature_check(signature, tags, comment, signer, err);
}
