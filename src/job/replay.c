#include "job/replay.h"

#include "archive/fileset.h"
#include "base/error.h"
#include "base/text.h"
#include "process/limits.h"
#include "proof/proof.h"
#include "verify/bundle.h"

#include <math.h>

/* The most that a bundle can give itself for a step. */
enum { GRANTED_TIMEOUT_S = 3600 };

kb_status kb_replay_check_vouched(const kb_bundle *bundle, kb_error *err)
{
	if (bundle->vouched)
		return KB_OK;
	return kb_fail(err, KB_EUNVOUCHED,
	               "is intact, but nothing vouches for it, so its code was not run; "
	               "give the cited id with --id, or the author's key with -p or -P");
}

static bool is_source_or_proof(const char *path)
{
	return kb_text_starts(path, KB_SOURCES) || kb_text_starts(path, KB_GIT_OBJECTS);
}

static kb_status check_room(const kb_job *job, const kb_bundle *bundle, kb_error *err)
{
	kb_fileset files = {0};
	kb_status rc = kb_bundle_files(&files, bundle, err);
	double bytes = 0;

	for (size_t i = 0; i < files.count; i++)
		if (is_source_or_proof(files.files[i].path))
			bytes += (double)files.files[i].size;
	kb_fileset_dispose(&files);
	return rc == KB_OK ? kb_limits_check_room(&job->sandbox.limits, 2 * bytes, "two copies of the sources", err)
	                   : rc;
}

kb_status kb_replay_open(kb_job *job, const kb_bundle *bundle, const json_t *settings, kb_error *err)
{
	/* The authors stay behind: they did not make this run. */
	static const char *const kept[] = {"name",     "title",  "implementation", "license", "seed",
	                                   "workload", "recipe", "protocol",       "pins",    "executable"};
	const json_t *stored = bundle->result.meta, *mounts = json_object_get(stored, "mounts");

	job->result.meta = json_object();
	for (size_t i = 0; i < KB_COUNT(kept); i++)
		if (json_object_get(stored, kept[i]) != NULL)
			KB_PASS(kb_json_set(job->result.meta, kept[i], json_deep_copy(json_object_get(stored, kept[i])),
			                    err));
	if (json_array_size(mounts) > 0 && (job->options->mounts == NULL || *job->options->mounts == NULL))
		kb_notify(
		        job->options, KB_NOTICE_WARNING,
		        "%s: its author granted a folder called %s, which it may need; only --mount can grant one here",
		        bundle->path, kb_json_item(mounts, 0));
	job->origin = (bundle->collection != NULL ? bundle->collection : bundle)->path;
	job->timeout_s = json_object_get(settings, "timeout") != NULL
	                         ? kb_json_number(settings, "timeout")
	                         : fmin(kb_json_number(stored, "recipe.timeout"), GRANTED_TIMEOUT_S);
	KB_PASS(kb_job_open(job, err));
	KB_PASS(check_room(job, bundle, err));
	KB_PASS(kb_bundle_extract(bundle, job->bag, is_source_or_proof, err));
	return kb_job_stage(job, job->options->clones, err);
}
