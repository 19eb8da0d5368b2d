/* A folder of generated candidates, with the eval_results.json that KernelBench wrote for them. */
#include "checkout/commit.h"
#include "import/evaluation.h"
#include "import/input.h"
#include "import/problem.h"
#include "model/paths.h"
#include "spec/kernelbench.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

typedef struct {
	kb_importer *importer;
	kb_candidates candidates;
	bool has_problems;
	char folder[PATH_MAX]; /* of the clone, that holds KernelBench/ */
	kb_index evaluated;    /* the set of candidates' files that have a result */
} reader;

/* The results name no level, so the files must. `*exists` says whether this candidate's own is there. */
static kb_status find_level(kb_candidate *candidate, bool *exists, const kb_candidates *candidates, kb_error *err)
{
	size_t matches = 0;

	for (size_t i = 0; i < candidates->count; i++)
		if (candidates->items[i].problem == candidate->problem &&
		    candidates->items[i].sample == candidate->sample) {
			candidate->level = candidates->items[i].level;
			matches++;
		}
	if ((*exists = matches == 1))
		return KB_OK;
	if (candidates->items[0].level != candidates->items[candidates->count - 1].level)
		return kb_fail(err, KB_EINPUT, "its level is unclear; keep the candidates of one level in a folder");
	candidate->level = candidates->items[0].level;
	return KB_OK;
}

static kb_status add_candidate(kb_draft *draft, const reader *self, const char *file, kb_error *err)
{
	kb_arena *arena = &draft->result.arena;
	kb_plan *plan = &draft->result.plan;
	kb_pin pin = kb_repository_pin(NULL, NULL, KB_CANDIDATE_REPOSITORY, arena);
	const char *member = kb_arena_printf(arena, KB_SOURCES KB_CANDIDATE_REPOSITORY "/%s", file);
	char real[PATH_MAX], folder[PATH_MAX];

	KB_PUSH(arena, &pin.unproven, file);
	KB_PUSH(arena, &plan->pins, pin);
	KB_PASS(kb_arena_check(arena, err));
	if (kb_recipe_kind(&plan->recipe)->take_candidate != NULL)
		kb_recipe_kind(&plan->recipe)->take_candidate(&plan->recipe, member + strlen(KB_SOURCES));
	KB_PASS(kb_candidate_locate(real, &self->candidates, file, err));
	return kb_fileset_put_file(&draft->files, member, kb_path_parent(folder, real), kb_path_name(real), err);
}

static kb_status add_problem(kb_draft *draft, reader *self, const kb_entry *entry, kb_error *err)
{
	kb_problem problem = {self->importer->clone.head,
	                      self->folder,
	                      entry->level,
	                      entry->file,
	                      "the clone's HEAD at import",
	                      .known.dtype = kb_text_or(self->candidates.dtype, NULL)};

	return kb_draft_add_problem(draft, self->importer, &problem, err);
}

/* The problem's file name, or its bare number where there is no clone to tell. */
static kb_status find_problem(char out[NAME_MAX + 1], const reader *self, kb_candidate candidate, kb_error *err)
{
	char folder[PATH_MAX + 64];
	kb_list names = {0};
	const char *file;
	kb_status rc;

	snprintf(out, NAME_MAX + 1, "%d", candidate.problem);
	if (!self->has_problems)
		return KB_OK;
	snprintf(folder, sizeof folder, "%s%s" KB_PROBLEMS "/level%d", self->folder, self->folder[0] != '\0' ? "/" : "",
	         candidate.level);
	KB_TRY(kb_commit_list(&names, self->importer->clone.head, folder, err));
	KB_TRY(kb_problem_pick(&file, &names, candidate, err));
	snprintf(out, NAME_MAX + 1, "%s", file);
done:
	kb_list_dispose(&names);
	return rc;
}

static kb_status draft_result(kb_draft *draft, reader *self, kb_candidate candidate, kb_entry *entry,
                              const kb_evaluation *result, kb_error *err)
{
	const char *run = kb_path_name(self->candidates.path);
	char name[NAME_MAX + 1], stem[PATH_MAX], title[3 * PATH_MAX], id[PATH_MAX], workload[64];
	kb_reported reported = {.entry = entry,
	                        .name = name,
	                        .title = title,
	                        .benchmark = run,
	                        .id = id,
	                        .workload = kb_entry_workload(workload, entry),
	                        .status = kb_run_status_names[result->status]};
	kb_arena *arena = &draft->result.arena;

	kb_candidate_name(name, run, candidate);
	kb_problem_name(stem, entry->file);
	snprintf(title, sizeof title, "%s/%s, sample %d of %s", entry->level, stem, candidate.sample, run);
	snprintf(id, sizeof id, "%s/sample%d/%s/%s", run, candidate.sample, entry->level, entry->file);
	KB_PASS(kb_evaluation_entry(entry, result, err));
	if (result->is_correct)
		reported.correctness = kb_arena_keep(arena, json_pack("{ss}", "comparator", "allclose"));
	if (result->has_excessive_speedup)
		reported.metrics = kb_arena_keep(arena, json_pack("{si}", KB_METRIC_EXCESSIVE_SPEEDUP, 1));
	draft->result.failure = result->failure;
	return kb_draft_report(draft, self->importer, &reported, err);
}

static kb_status import_result(reader *self, kb_candidate candidate, const json_t *written, kb_error *err)
{
	char label[64], level[32], file[NAME_MAX + 1], problem[NAME_MAX + 1];
	kb_entry entry = {.level = level, .file = problem};
	kb_draft draft = {0};
	kb_evaluation result;
	kb_status rc;
	bool exists;

	snprintf(label, sizeof label, "problem %d", candidate.problem);
	KB_TRY(kb_evaluation_read(&result, written, &draft.result.arena, err));
	candidate.sample = (int)result.sample;
	snprintf(label, sizeof label, "problem %d, sample %d", candidate.problem, candidate.sample);
	KB_TRY(find_level(&candidate, &exists, &self->candidates, err));
	snprintf(level, sizeof level, "level%d", candidate.level);
	kb_candidate_file(file, candidate);
	if (exists)
		KB_TRY(kb_index_set(&self->evaluated, file, 0, err));
	rc = find_problem(problem, self, candidate, err);
	if (!kb_importer_picks(self->importer, level, problem)) {
		kb_result_dispose(&draft.result);
		return KB_OK;
	}
	KB_TRY(rc);
	KB_TRY(draft_result(&draft, self, candidate, &entry, &result, err));
	if (!exists)
		kb_importer_warn(self->importer, "%s is missing, so its bundle has no sources", file);
	if (exists && self->has_problems)
		KB_TRY(add_problem(&draft, self, &entry, err));
	if (exists)
		rc = add_candidate(&draft, self, file, err);
done:
	return kb_draft_finish(&draft, self->importer, label, rc, err);
}

/* Older files have one result for a problem, and newer ones a list. */
static kb_status import_problem(reader *self, const char *key, const json_t *results, kb_error *err)
{
	kb_candidate candidate = {.problem = (int)strtol(key, NULL, 10)};

	if (key[0] == '\0' || strlen(key) > 9 || key[strspn(key, "0123456789")] != '\0')
		return kb_draft_finish(&(kb_draft){0}, self->importer, key,
		                       kb_fail(err, KB_EINPUT, "expected a problem's number"), err);
	if (!json_is_array(results))
		return import_result(self, candidate, results, err);
	for (size_t i = 0; i < json_array_size(results); i++)
		KB_PASS(import_result(self, candidate, json_array_get(results, i), err));
	return KB_OK;
}

/* The problems are in the nearest folder, from the clone's own upwards, whose commit has them. */
static kb_status find_problems(reader *self, kb_error *err)
{
	const kb_repository *clone = &self->importer->clone;
	bool named = clone->git != NULL;
	char path[PATH_MAX];

	KB_PASS(kb_importer_find_clone(self->importer, self->candidates.path, err));
	memcpy(self->folder, clone->folder, sizeof self->folder);
	while (clone->git != NULL) {
		KB_PASS(kb_path_join(path, self->folder, KB_PROBLEMS, err));
		if ((self->has_problems = kb_commit_has(clone->head, path)))
			return KB_OK;
		if (!kb_path_resolve(path, self->folder, ".."))
			break;
		memcpy(self->folder, path, sizeof path);
	}
	if (named)
		return kb_fail(err, KB_EINPUT, "the clone of --repo has no folder " KB_PROBLEMS);
	kb_notify(self->importer->listener, KB_NOTICE_PROGRESS,
	          "%s: is in no clone of KernelBench, so the bundles lack their problems; --repo adds them",
	          self->importer->path);
	kb_importer_lacks_clone(self->importer);
	return KB_OK;
}

static kb_status import_json(kb_importer *importer, json_t *results, const char *file, kb_error *err)
{
	reader self = {.importer = importer};
	char folder[PATH_MAX];
	const char *key;
	json_t *value;
	size_t rest;
	kb_status rc;

	KB_TRY(kb_candidates_open(&self.candidates, kb_path_parent(folder, file), err));
	if (self.candidates.count == 0)
		KB_TRY(kb_fail(err, KB_EINPUT,
		               "there is no " KB_CANDIDATE_NAMES
		               " beside the results, and nothing else gives their level"));
	KB_TRY(find_problems(&self, err));
	json_object_foreach (results, key, value)
		KB_TRY(import_problem(&self, key, value, err));
	if ((rest = self.candidates.count - kb_index_count(&self.evaluated)) > 0)
		kb_importer_warn(importer, "skipped %zu candidate%s with no result; kbundle run times them", rest,
		                 kb_plural(rest));
done:
	kb_candidates_dispose(&self.candidates);
	kb_index_dispose(&self.evaluated);
	return rc;
}

static bool recognises(const char *key, const char *file)
{
	return strcasecmp(kb_path_name(file), KB_EVAL_RESULTS) == 0 ||
	       (key[0] != '\0' && key[strspn(key, "0123456789")] == '\0');
}

const kb_input_kind kb_candidates_input = {.recognises = recognises, .import_json = import_json};
