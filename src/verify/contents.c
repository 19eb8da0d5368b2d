/* Reaching a bundle's files again after it was checked, whether it stands alone or in a collection. */
#include "archive/fileset.h"
#include "base/error.h"
#include "base/file.h"
#include "model/result.h"
#include "verify/bundle.h"
#include "verify/store.h"

kb_status kb_bundle_files(kb_fileset *out, const kb_bundle *bundle, kb_error *err)
{
	out->want = kb_result_want;
	if (bundle->collection != NULL)
		KB_PASS(kb_store_read(out, &bundle->collection->files, bundle->entry, err));
	for (size_t i = 0; i < bundle->files.count; i++)
		KB_PASS(kb_fileset_append(out, bundle->files.files[i].path, &bundle->files.files[i], err));
	kb_payload_mark_executable(out, bundle->result.meta);
	return KB_OK;
}

kb_status kb_bundle_fetch(kb_fileset *out, const kb_bundle *bundle, const char *pool, bool (*pick)(const char *path),
                          kb_error *err)
{
	const kb_bundle *outer = bundle->collection != NULL ? bundle->collection : bundle;

	KB_PASS(kb_bundle_files(out, bundle, err));
	return kb_fileset_pool(out, &outer->files, outer->path, pool, pick, err);
}

kb_status kb_bundle_extract(const kb_bundle *bundle, const char *folder, bool (*pick)(const char *path), kb_error *err)
{
	kb_fileset files = {0};
	char pool[PATH_MAX];
	kb_status rc;

	if (bundle->collection == NULL)
		return kb_fileset_extract(&bundle->files, bundle->path, folder, pick, err);
	KB_PASS(kb_scratch_make(pool, err));
	KB_TRY(kb_bundle_fetch(&files, bundle, pool, pick, err));
	for (size_t i = 0; i < files.count; i++)
		if (pick == NULL || pick(files.files[i].path))
			KB_TRY(kb_file_save(&files.files[i], folder, files.files[i].path, err));
done:
	kb_fileset_dispose(&files);
	kb_folder_remove(pool);
	return rc;
}
