#include "bundle/bundle.h"

#include "base/output.h"

static bool holds_bundle(const char *folder, const kb_bundle *bundle)
{
	kb_trust trust = {.id = bundle->id};
	kb_bundle *there = NULL;
	kb_error ignored;
	bool same = kb_path_is_folder(folder) && kb_bundle_open(&there, NULL, folder, &trust, &ignored) == KB_OK;

	kb_bundle_free(there);
	return same;
}

kb_status kb_bundle_unpack(const kb_bundle *bundle, const char *folder, kb_error *err)
{
	kb_output output = KB_OUTPUT_INIT;
	kb_status rc;

	if (holds_bundle(folder, bundle))
		return KB_OK;
	KB_TRY(kb_output_folder(&output, folder, err));
	rc = kb_fileset_extract(&bundle->files, bundle->path, output.temporary, NULL, err);
	KB_TRY(kb_within(rc, err, "%s", bundle->path));
	rc = kb_output_commit(&output, false, err);
done:
	kb_output_dispose(&output);
	return rc;
}
