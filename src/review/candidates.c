/* Timing a folder of generated candidates, each against its problem in a clone of KernelBench. */
#include "review/batch.h"
#include "review/many.h"
#include "spec/kernelbench.h"

#include <stdio.h>

typedef struct {
	const char *path;
	const kb_options *options;
	kb_candidates candidates;
	char clone[PATH_MAX];
	kb_settings *settings;
} candidate_folder;

static kb_status find_problem(char out[PATH_MAX], const candidate_folder *self, kb_candidate candidate, kb_error *err)
{
	char folder[PATH_MAX + 64];
	kb_list names = {0};
	const char *file;
	kb_status rc;

	snprintf(folder, sizeof folder, "%s/" KB_PROBLEMS "/level%d", self->clone, candidate.level);
	if (kb_path_is_folder(folder))
		KB_TRY(kb_folder_list(&names, folder, err));
	KB_TRY(kb_problem_pick(&file, &names, candidate, err));
	rc = kb_path_join(out, folder, file, err);
done:
	kb_list_dispose(&names);
	return rc;
}

/* A candidate whose problem is missing can still be picked by its numbers, and then fails with that cause. */
static bool is_picked(const candidate_folder *self, kb_candidate candidate)
{
	char problem[PATH_MAX], level[32];
	kb_error ignored;

	if (find_problem(problem, self, candidate, &ignored) != KB_OK)
		snprintf(problem, sizeof problem, "%d", candidate.problem);
	snprintf(level, sizeof level, "level%d", candidate.level);
	return kb_problem_is_picked(self->options->only, level, kb_path_name(problem));
}

static kb_status run_candidate(kb_outlet *outlet, const candidate_folder *self, kb_batch *batch, kb_candidate candidate,
                               kb_error *err)
{
	char name[NAME_MAX + 1], path[PATH_MAX], problem[PATH_MAX];
	kb_options options = batch->options;

	kb_candidate_name(name, self->candidates.path, candidate);
	kb_batch_announce(batch, name);
	KB_PASS(kb_candidate_locate(path, &self->candidates, outlet->label, err));
	/* The link's own name is what marks a candidate as generated. */
	KB_PASS(kb_path_join(path, self->path, outlet->label, err));
	KB_PASS(find_problem(problem, self, candidate, err));
	options.candidate = path;
	return kb_run_case(outlet, &(kb_case){problem, NULL, self->settings, name, &batch->cache, &batch->reading},
	                   &options, err);
}

/* The clone is the one given, or the nearest folder above the candidates that has problems. */
static kb_status find_clone(candidate_folder *self, kb_error *err)
{
	const char *given = self->options->clones != NULL ? self->options->clones[0] : NULL;
	char problems[PATH_MAX];

	KB_PASS(kb_path_join(self->clone, "", given != NULL ? given : self->candidates.path, err));
	for (;; kb_path_parent(self->clone, self->clone)) {
		KB_PASS(kb_path_join(problems, self->clone, KB_PROBLEMS, err));
		if (kb_is_problem_folder(problems))
			return KB_OK;
		if (given != NULL)
			return kb_fail(err, KB_EINPUT, "--repo %s: has no " KB_PROBLEMS "/level1 or other level",
			               given);
		if (kb_text_equal(self->clone, "/"))
			return kb_fail(err, KB_EINPUT, "is in no clone of KernelBench; name one with --repo");
	}
}

/* What would fail for every candidate is found out once. */
static kb_status prepare(candidate_folder *self, kb_error *err)
{
	kb_candidates *candidates = &self->candidates;
	kb_python python = {0};
	kb_target device = {0};
	size_t picked = 0;
	kb_status rc;

	if (self->options->candidate != NULL)
		return kb_fail(err, KB_EINPUT, "is a folder of candidates, so --candidate has no meaning");
	KB_PASS(find_clone(self, err));
	for (size_t i = 0; i < candidates->count; i++)
		if (is_picked(self, candidates->items[i]))
			candidates->items[picked++] = candidates->items[i];
	if ((candidates->count = picked) == 0)
		return kb_fail(err, KB_EINPUT, "--only picks none of its candidates");
	if (candidates->dtype[0] != '\0' && self->settings->given.workload.dtype == KB_PRECISION_NONE)
		KB_PASS(kb_settings_set(self->settings, "dtype", candidates->dtype, err));
	rc = kb_target_choose(&device, self->options->device, true, NULL, err);
	if (rc == KB_OK && device.insisted && !device.is_gpu && !self->options->build_only)
		rc = kb_fail(err, KB_ETOOL, "%s", device.problem);
	kb_target_dispose(&device);
	if (rc == KB_OK)
		rc = kb_python_locate(&python, self->options->python, NULL, &self->settings->arena, err);
	return rc;
}

kb_status kb_run_candidates(kb_outlet *outlet, const char *path, kb_settings *settings, const kb_options *options,
                            kb_error *err)
{
	candidate_folder self = {.path = path, .options = options, .settings = settings};
	kb_batch batch = {.given = options};
	kb_outlet labelled = *outlet;
	char file[NAME_MAX + 1];
	kb_status rc;

	labelled.label = file;
	KB_TRY(kb_candidates_open(&self.candidates, path, err));
	KB_TRY(prepare(&self, err));
	batch.total = self.candidates.count;
	KB_TRY(kb_batch_open(&batch, err));
	for (size_t i = 0; i < batch.total; i++) {
		kb_candidate_file(file, self.candidates.items[i]);
		KB_TRY(kb_batch_count(&batch, &labelled,
		                      run_candidate(&labelled, &self, &batch, self.candidates.items[i], err), err));
	}
done:
	kb_batch_dispose(&batch);
	kb_candidates_dispose(&self.candidates);
	return rc;
}
