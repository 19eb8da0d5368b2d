#include "job/replay.h"

#include "model/paths.h"
#include "verify/bundle.h"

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

static kb_status check_room(const kb_limits *limits, const kb_bundle *bundle, kb_error *err)
{
	kb_fileset files = {0};
	kb_status rc = kb_bundle_files(&files, bundle, err);
	double bytes = 0;

	for (size_t i = 0; i < files.count; i++)
		if (is_source_or_proof(files.files[i].path))
			bytes += (double)files.files[i].size;
	kb_fileset_dispose(&files);
	return rc == KB_OK ? kb_limits_check_room(limits, 2 * bytes, "two copies of the sources", err) : rc;
}

void kb_replay_follow(kb_execution *run, const kb_bundle *bundle)
{
	run->stored = &bundle->result;
	run->result.plan = bundle->result.plan;
	/* The authors stay behind: they did not make this run. */
	run->result.plan.authors = (kb_texts){0};
}

kb_status kb_replay_open(kb_job *job, const kb_bundle *bundle, const kb_settings *settings, kb_error *err)
{
	const kb_result *stored = &bundle->result;
	double timeout_s = settings->given.recipe.timeout_s;
	kb_execution *run = &job->run;
	char folder[PATH_MAX];

	kb_replay_follow(run, bundle);
	run->steps.timeout_s = timeout_s > 0 ? timeout_s : fmin(stored->plan.recipe.timeout_s, GRANTED_TIMEOUT_S);
	if (stored->mounts.count > 0 && (job->options.mounts == NULL || *job->options.mounts == NULL))
		kb_notify(job->options.listener, KB_NOTICE_WARNING,
		          "%s: its author granted a folder called %s, which it may need; "
		          "only --mount can grant one here",
		          bundle->path, stored->mounts.items[0]);
	kb_list_add(&run->space.bundle_folders,
	            kb_path_parent(folder, (bundle->collection != NULL ? bundle->collection : bundle)->path));
	KB_PASS(kb_job_open(job, err));
	KB_PASS(check_room(&run->space.sandbox.limits, bundle, err));
	KB_PASS(kb_bundle_extract(bundle, run->space.bag, is_source_or_proof, err));
	return kb_workspace_stage(&run->space, &run->result.plan, job->options.clones, err);
}
