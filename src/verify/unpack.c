#include "archive/bag.h"
#include "base/error.h"
#include "base/output.h"
#include "verify/bundle.h"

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
	rc = kb_bundle_extract(bundle, output.temporary, NULL, err);
	KB_TRY(kb_within(rc, err, "%s", bundle->path));
	rc = kb_output_commit(&output, false, err);
done:
	kb_output_dispose(&output);
	return rc;
}

static kb_status write_member(kb_written *out, const kb_bundle *member, const char *pool, const char *folder,
                              kb_error *err)
{
	kb_fileset files = {0};
	kb_status rc;

	KB_TRY(kb_bundle_fetch(&files, member, pool, NULL, err));
	rc = kb_bag_write(out, &files, member->info.name, folder, KB_PLAIN, err);
done:
	kb_fileset_dispose(&files);
	return rc;
}

kb_status kb_bundle_unpack_members(const kb_bundle *bundle, const char *folder, kb_written_fn each, void *context,
                                   kb_error *err)
{
	kb_fileset all = {0};
	char pool[PATH_MAX];
	kb_written written;
	kb_status rc;

	if (!kb_bundle_is_collection(bundle))
		return kb_fail(err, KB_EINPUT, "%s: is one run, not a collection; leave out --members", bundle->path);
	KB_PASS(kb_scratch_make(pool, err));
	/* In one pass, where each member would make its own. */
	KB_TRY(kb_bundle_fetch(&all, bundle, pool, NULL, err));
	for (size_t i = 0; i < bundle->member_count; i++) {
		KB_TRY(write_member(&written, &bundle->members[i], pool, folder, err));
		each(&written, NULL, context);
	}
done:
	kb_fileset_dispose(&all);
	kb_folder_remove(pool);
	return kb_within(rc, err, "%s", bundle->path);
}
