#include "archive/bag.h"
#include "archive/compress.h"
#include "archive/fileset.h"
#include "archive/key.h"
#include "archive/layout.h"
#include "archive/name.h"
#include "base/digest.h"
#include "base/error.h"
#include "base/file.h"
#include "base/json.h"
#include "base/options.h"
#include "base/output.h"
#include "base/text.h"
#include "model/result.h"
#include "verify/bundle.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void kb_payload_mark_executable(kb_fileset *files, const json_t *meta)
{
	const json_t *paths = json_object_get(meta, "executable");
	char path[PATH_MAX];

	for (size_t i = 0; i < json_array_size(paths); i++) {
		kb_file *file;

		snprintf(path, sizeof path, KB_PAYLOAD "%s", kb_json_item(paths, i));
		if ((file = kb_fileset_find(files, path)) != NULL)
			file->executable = true;
	}
}

static const char *output_folder(const kb_options *options)
{
	return options->output_folder != NULL ? options->output_folder : "";
}

kb_status kb_payload_prepare(const kb_options *options, kb_error *err)
{
	kb_output probe = KB_OUTPUT_INIT;
	const char *folder = output_folder(options)[0] != '\0' ? options->output_folder : ".";
	kb_status rc;

	if (options->stage_folder != NULL) {
		rc = kb_output_folder(&probe, options->stage_folder, err);
		kb_output_dispose(&probe);
		return rc;
	}
	if (options->key == NULL)
		return kb_fail(err, KB_EINPUT, "there is no key to sign with");
	KB_PASS(kb_folder_make(folder, err));
	return access(folder, W_OK | X_OK) == 0 ? KB_OK : kb_fail_errno(err, folder);
}

kb_status kb_payload_write(kb_written *out, kb_fileset *files, const kb_options *options, kb_error *err)
{
	kb_result result = {0};
	kb_codec codec;
	kb_status rc;

	KB_TRY(kb_codec_parse(&codec, options->compression, err));
	KB_TRY(kb_payload_check(&result, files, err));
	KB_TRY(kb_payload_prepare(options, err));
	kb_payload_mark_executable(files, result.meta);
	if (options->stage_folder != NULL)
		rc = kb_bag_stage(out, files, options->stage_folder, err);
	else
		rc = kb_bag_seal(out, files, kb_json_text(result.meta, "name"), options->key, output_folder(options),
		                 codec, err);
done:
	kb_result_dispose(&result);
	return rc;
}

static kb_status attach(kb_fileset *files, const char *given, const kb_options *options, kb_error *err)
{
	char real[PATH_MAX], folder[PATH_MAX], path[PATH_MAX], before[KB_SHA256_HEX + 1] = "";
	const kb_file *file;

	if (realpath(given, real) == NULL)
		return kb_fail_errno(err, given);
	if (kb_name_is_ignored(given)) {
		kb_notify(options, KB_NOTICE_WARNING, "%s: left out, as a macOS file", given);
		return KB_OK;
	}
	KB_PASS(kb_path_join(path, KB_ARTIFACTS, kb_path_name(given), err));
	if ((file = kb_fileset_find(files, path)) != NULL)
		memcpy(before, file->sha256, sizeof before);
	if (kb_path_is_folder(real))
		return kb_fail(err, KB_EINPUT, "%s: is a folder; attach its files one by one", given);
	KB_PASS(kb_fileset_put_file(files, path, kb_path_parent(folder, real), kb_path_name(real), err));
	if (before[0] != '\0' && !kb_text_equal(before, kb_fileset_find(files, path)->sha256))
		return kb_fail(err, KB_EINPUT, "%s: the bundle has another %s; rename the file", given, path);
	return KB_OK;
}

kb_status kb_pack(kb_written *out, const char *folder, const kb_options *given, kb_error *err)
{
	const kb_options options = kb_options_complete(given);
	kb_fileset files = {.want = kb_result_want, .presumes = true};
	kb_pubkey signer;
	kb_status rc;

	*out = (kb_written){0};
	if (kb_path_exists(folder) && !kb_path_is_folder(folder))
		KB_TRY(kb_fail(err, KB_EINPUT, "is not a folder; use kbundle unpack first"));
	KB_TRY(kb_fileset_read(&files, folder, err));
	KB_TRY(kb_bag_check_contents(&files, !kb_bag_is_signed(&files), err));
	if (kb_bag_is_signed(&files))
		KB_TRY(kb_bag_check_signature(&signer, &files, err));
	if (files.ignored > 0)
		kb_notify(&options, KB_NOTICE_WARNING, "%s: left out %zu macOS file%s, such as %s", folder,
		          files.ignored, kb_plural(files.ignored), files.first_ignored);
	for (const char *const *file = options.attach; file != NULL && *file != NULL; file++)
		KB_TRY(attach(&files, *file, &options, err));
	rc = kb_payload_write(out, &files, &options, err);
done:
	kb_fileset_dispose(&files);
	return kb_within(rc, err, "%s", folder);
}
