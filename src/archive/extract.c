/* The second pass over a bundle, for the bytes that the first did not keep. */
#include "archive/fileset.h"
#include "archive/name.h"
#include "archive/walk.h"
#include "base/error.h"
#include "base/json.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
	const kb_fileset *set;
	const char *folder;
	bool (*pick)(const char *path);
	json_t *digests; /* if not NULL, these are picked instead, once each, and saved under the digest */
	size_t missing;
} extraction;

static kb_status extract_member(const kb_member *member, void *context, kb_error *err)
{
	extraction *job = context;
	const kb_file *file = kb_fileset_find(job->set, member->path);

	if (file == NULL)
		return kb_name_is_of_windows(member->path) ? KB_OK : kb_file_changed(member->path, err);
	if (job->digests != NULL ? json_object_del(job->digests, file->sha256) != 0
	                         : job->pick != NULL && !job->pick(file->path))
		return KB_OK;
	job->missing--;
	return kb_file_save_from(file, member->source, job->folder, job->digests != NULL ? file->sha256 : file->path,
	                         err);
}

static kb_status extract(extraction *job, const char *origin, kb_error *err)
{
	kb_visitor visitor = {.visit = extract_member, .context = job};
	kb_status rc = kb_members_walk(&visitor, origin, err);

	if (rc == KB_EINPUT)
		return kb_fail(err, KB_EINPUT, "cannot be read a second time; if it is a pipe, save it to a file");
	KB_PASS(rc);
	return job->missing == 0 ? KB_OK : kb_file_changed("the bundle", err);
}

kb_status kb_fileset_extract(const kb_fileset *set, const char *origin, const char *folder,
                             bool (*pick)(const char *path), kb_error *err)
{
	extraction job = {.set = set, .folder = folder, .pick = pick};

	for (size_t i = 0; i < set->count; i++)
		job.missing += pick == NULL || pick(set->files[i].path);
	return extract(&job, origin, err);
}

static kb_status pool_files(extraction job, kb_file *files, size_t count, uint64_t most, const char *origin,
                            kb_error *err)
{
	char path[PATH_MAX];
	kb_status rc = KB_OK;

	if ((job.digests = json_object()) == NULL)
		return kb_fail_memory(err);
	for (size_t i = 0; i < count; i++) {
		kb_file *file = &files[i];

		if (file->data != NULL || file->size > most || (job.pick != NULL && !job.pick(file->path)))
			continue;
		KB_TRY(kb_path_join(path, job.folder, file->sha256, err));
		free(file->disk_path);
		if ((file->disk_path = strdup(path)) == NULL)
			KB_TRY(kb_fail_memory(err));
		if (!kb_path_exists(path))
			KB_TRY(kb_json_set(job.digests, file->sha256, json_true(), err));
	}
	if ((job.missing = json_object_size(job.digests)) > 0)
		rc = extract(&job, origin, err);
done:
	json_decref(job.digests);
	return rc;
}

kb_status kb_fileset_pool(kb_fileset *set, const kb_fileset *source, const char *origin, const char *pool,
                          bool (*pick)(const char *path), kb_error *err)
{
	return pool_files((extraction){.set = source, .folder = pool, .pick = pick}, set->files, set->count, UINT64_MAX,
	                  origin, err);
}

kb_status kb_files_pool(kb_file *files, size_t count, uint64_t most, const kb_fileset *source, const char *origin,
                        const char *pool, kb_error *err)
{
	return pool_files((extraction){.set = source, .folder = pool}, files, count, most, origin, err);
}
