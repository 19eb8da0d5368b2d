#include "archive/bag.h"
#include "archive/key.h"
#include "archive/layout.h"
#include "archive/manifest.h"
#include "archive/signature.h"
#include "archive/tar.h"
#include "base/error.h"
#include "base/output.h"

#include <stdio.h>

/* Add `text` as a file and empty it for the next. */
static kb_status put_text(kb_fileset *files, const char *path, kb_buf *text, kb_error *err)
{
	kb_status rc = kb_fileset_put_buf(files, path, text, err);

	kb_buf_dispose(text);
	return rc;
}

/* Nothing is written that a reader would refuse. */
static kb_status check_limits(const kb_fileset *files, const char *name, kb_error *err)
{
	uint64_t bytes = 0;
	size_t names = 0;

	for (size_t i = 0; i < files->count; i++) {
		bytes += files->files[i].size;
		names += strlen(name) + strlen("/") + strlen(files->files[i].path);
	}
	return kb_members_check_limits(files->count, names, bytes, err);
}

static kb_status add_unsigned_tags(kb_fileset *files, kb_error *err)
{
	char oxum[KB_OXUM_SIZE];
	const kb_file *payload;
	kb_buf text = {0};
	size_t count;

	KB_PASS(kb_fileset_check_names(files, err));
	KB_PASS(kb_fileset_put(files, KB_BAGIT, KB_BAGIT_TEXT, strlen(KB_BAGIT_TEXT), err));
	kb_bag_oxum(oxum, files);
	kb_buf_printf(&text, "Payload-Oxum: %s\nKbundle-Format: %d\n", oxum, KB_FORMAT);
	KB_PASS(put_text(files, KB_BAG_INFO, &text, err));
	payload = kb_fileset_range(&count, files, KB_PAYLOAD);
	for (size_t i = 0; i < count; i++)
		kb_manifest_write_line(&text, &payload[i]);
	return put_text(files, KB_MANIFEST, &text, err);
}

static kb_status add_signature(kb_fileset *files, const kb_seckey *key, kb_error *err)
{
	static const char *const signed_files[] = {KB_SIGNED_FILES};
	char comment[KB_COMMENT_SIZE];
	kb_buf text = {0};

	kb_pubkey_write(&text, &key->public);
	KB_PASS(put_text(files, KB_PUBLIC_KEY, &text, err));
	for (size_t i = 0; i < KB_COUNT(signed_files); i++)
		kb_manifest_write_line(&text, kb_fileset_find(files, signed_files[i]));
	KB_PASS(put_text(files, KB_TAG_MANIFEST, &text, err));
	kb_bag_comment(comment, files);
	kb_signature_write(&text, kb_fileset_find(files, KB_TAG_MANIFEST), comment, key);
	return put_text(files, KB_SIGNATURE, &text, err);
}

kb_status kb_bag_write(kb_written *out, const kb_fileset *files, const char *name, const char *folder, kb_codec codec,
                       kb_error *err)
{
	char file_name[NAME_MAX + 1], path[PATH_MAX];
	kb_output output = KB_OUTPUT_INIT;
	kb_status rc;

	snprintf(file_name, sizeof file_name, "%s-%.12s.tar%s", name, kb_fileset_find(files, KB_TAG_MANIFEST)->sha256,
	         kb_codec_ending(codec));
	KB_TRY(check_limits(files, name, err));
	KB_TRY(kb_path_join(path, folder, file_name, err));
	KB_TRY(kb_output_file(&output, path, 0666, err));
	rc = kb_tar_write(output.fd, name, files, codec, err);
	KB_TRY(kb_within(rc, err, "%s", path));
	KB_TRY(kb_output_commit(&output, false, err));
	snprintf(out->path, sizeof out->path, "%s", path);
	kb_bag_id(out->id, files);
done:
	kb_output_dispose(&output);
	return rc;
}

kb_status kb_bag_seal(kb_written *out, kb_fileset *files, const char *name, const kb_seckey *key, const char *folder,
                      kb_codec codec, kb_error *err)
{
	KB_PASS(add_unsigned_tags(files, err));
	KB_PASS(add_signature(files, key, err));
	return kb_bag_write(out, files, name, folder, codec, err);
}

kb_status kb_bag_stage(kb_written *out, kb_fileset *files, const char *folder, kb_error *err)
{
	kb_output output = KB_OUTPUT_INIT;
	kb_status rc;

	KB_TRY(add_unsigned_tags(files, err));
	KB_TRY(kb_output_folder(&output, folder, err));
	/* The manifest sorts after every other path, so it is written last. */
	for (size_t i = 0; i < files->count; i++)
		KB_TRY(kb_file_save(&files->files[i], output.temporary, files->files[i].path, err));
	KB_TRY(kb_output_commit(&output, false, err));
	snprintf(out->path, sizeof out->path, "%s", output.path);
done:
	kb_output_dispose(&output);
	return rc;
}
