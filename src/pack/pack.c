/* Signing a staged or unpacked folder. Its files are taken as they are, so keys that kbundle does not know survive. */
#include "archive/bag.h"
#include "archive/key.h"
#include "archive/name.h"
#include "base/error.h"
#include "base/options.h"
#include "model/paths.h"
#include "pack/payload.h"

#include <stdlib.h>

static kb_status attach(kb_fileset *files, const char *given, kb_listener listener, kb_error *err)
{
	char real[PATH_MAX], folder[PATH_MAX], path[PATH_MAX], before[KB_SHA256_HEX + 1] = "";
	const kb_file *file;

	if (realpath(given, real) == NULL)
		return kb_fail_errno(err, given);
	if (kb_name_is_ignored(given)) {
		kb_notify(listener, KB_NOTICE_WARNING, "%s: left out, as a macOS file", given);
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
	kb_fileset files = {.want = kb_bundle_want, .presumes = true};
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
		kb_notify(kb_listener_of(&options), KB_NOTICE_WARNING,
		          "%s: left out %zu file%s that macOS or Windows left, such as %s", folder, files.ignored,
		          kb_plural(files.ignored), files.first_ignored);
	for (const char *const *file = options.attach; file != NULL && *file != NULL; file++)
		KB_TRY(attach(&files, *file, kb_listener_of(&options), err));
	rc = kb_payload_write(out, &files, kb_destination_of(&options), err);
done:
	kb_fileset_dispose(&files);
	return kb_within(rc, err, "%s", folder);
}
