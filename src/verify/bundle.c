#include "verify/bundle.h"

#include "archive/layout.h"
#include "base/error.h"
#include "base/options.h"
#include "spec/settings.h"
#include "verify/store.h"

#include <stdio.h>
#include <stdlib.h>

const kb_info *kb_bundle_info(const kb_bundle *bundle)
{
	return &bundle->info;
}

const kb_bundle *kb_bundle_member(const kb_bundle *bundle, size_t index)
{
	return index < bundle->member_count ? &bundle->members[index] : NULL;
}

const kb_claim *kb_bundle_claim(const kb_bundle *bundle, size_t index)
{
	return index < bundle->info.claims ? &bundle->claims[index] : NULL;
}

bool kb_member_attests_another(const kb_bundle *member)
{
	const kb_bundle *collection = member->collection;

	for (size_t i = 0; collection != NULL && member->info.subject[0] != '\0' && i < collection->member_count; i++)
		if (kb_text_equal(collection->members[i].id, member->info.subject))
			return true;
	return false;
}

kb_status kb_bundle_check_single(const kb_bundle *bundle, kb_error *err)
{
	return kb_bundle_is_collection(bundle)
	               ? kb_fail(err, KB_EINPUT, "%s: is a collection; give one of its members", bundle->path)
	               : KB_OK;
}

kb_buf kb_bundle_endorsed_text(const kb_bundle *bundle)
{
	const kb_file *manifest = kb_fileset_find(&bundle->files, KB_TAG_MANIFEST);

	return (kb_buf){.data = manifest->data, .len = manifest->size};
}

bool kb_run_is_picked(const kb_bundle *run, const char *const *only)
{
	return kb_name_is_picked(only, run->info.name) ||
	       kb_name_is_picked(only, kb_text_or(run->identity.implementation, run->info.name));
}

bool kb_bundle_is_picked(const kb_bundle *run, const kb_options *options)
{
	return kb_run_is_picked(run, kb_options_complete(options).only);
}

void kb_files_mark_executable(kb_fileset *files, const kb_plan *plan)
{
	char path[PATH_MAX];
	kb_file *file;

	KB_EACH (relative, plan->executable) {
		snprintf(path, sizeof path, KB_PAYLOAD "%s", *relative);
		if ((file = kb_fileset_find(files, path)) != NULL)
			file->executable = true;
	}
}

kb_status kb_bundle_files(kb_fileset *out, const kb_bundle *bundle, kb_error *err)
{
	out->want = kb_bundle_want;
	if (bundle->collection != NULL)
		KB_PASS(kb_store_read(out, &bundle->collection->files, bundle->entry, err));
	for (size_t i = 0; i < bundle->files.count; i++)
		KB_PASS(kb_fileset_append(out, bundle->files.files[i].path, &bundle->files.files[i], err));
	kb_files_mark_executable(out, &bundle->result.plan);
	return KB_OK;
}

static const kb_bundle *outermost(const kb_bundle *bundle)
{
	return bundle->collection != NULL ? bundle->collection : bundle;
}

kb_status kb_bundle_fetch(kb_fileset *out, const kb_bundle *bundle, const char *pool, bool (*pick)(const char *path),
                          kb_error *err)
{
	const kb_bundle *outer = outermost(bundle);

	KB_PASS(kb_bundle_files(out, bundle, err));
	return kb_fileset_pool(out, &outer->files, outer->path, pool, pick, err);
}

kb_status kb_bundle_fetch_small(kb_file *files, size_t count, uint64_t most, const kb_bundle *bundle, const char *pool,
                                kb_error *err)
{
	const kb_bundle *outer = outermost(bundle);

	return kb_files_pool(files, count, most, &outer->files, outer->path, pool, err);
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

void kb_bundle_dispose(kb_bundle *self)
{
	for (size_t i = 0; i < self->member_count; i++)
		kb_bundle_dispose(&self->members[i]);
	kb_arena_dispose(&self->listing.arena);
	kb_arena_dispose(&self->subject.arena);
	kb_result_dispose(&self->result);
	kb_fileset_dispose(&self->files);
	free(self->path);
}

void kb_bundle_free(kb_bundle *bundle)
{
	if (bundle != NULL)
		kb_bundle_dispose(bundle);
	free(bundle);
}
