/* A folder of generated candidates, with the eval_results.json that KernelBench wrote for them. */
#include "archive/fileset.h"
#include "base/buf.h"
#include "base/error.h"
#include "base/fields.h"
#include "base/file.h"
#include "base/json.h"
#include "base/text.h"
#include "checkout/commit.h"
#include "checkout/repository.h"
#include "import/importer.h"
#include "import/problem.h"
#include "import/reported.h"
#include "model/record.h"
#include "proof/proof.h"
#include "spec/kernelbench.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
	kb_importer *importer;
	kb_candidates generation;
	bool has_problems;
	char folder[PATH_MAX]; /* of the clone, that holds KernelBench/ */
	json_t *evaluated;     /* the set of candidates' files that have a result */
} reader;

static const kb_field result_fields[] = {
        {.key = "sample_id", .type = KB_FIELD_WHOLE, .fallback = "0", .high = 999999999},
        {.key = "compiled", .type = KB_FIELD_BOOLEAN, .required = true},
        {.key = "correctness", .type = KB_FIELD_BOOLEAN, .required = true},
        {.key = "metadata", .type = KB_FIELD_ANY},
        {.key = "runtime", .type = KB_FIELD_NUMBER, .fallback = "-1", .low = -1, .high = 1e9},
        {.key = "runtime_stats", .type = KB_FIELD_OBJECT},
        {0},
};

static const char *status_of(const json_t *result)
{
	const json_t *metadata = json_object_get(result, "metadata");

	if (json_is_true(json_object_get(result, "compiled")) && json_is_true(json_object_get(result, "correctness")))
		return "passed";
	if (strcasestr(kb_json_text(metadata, "error"), "timed out") != NULL)
		return "timeout";
	/* KernelBench also says "not compiled" when the evaluation itself crashed. */
	if (json_object_get(metadata, "runtime_error") != NULL || json_object_get(metadata, "cuda_error") != NULL)
		return "runtime_error";
	if (json_is_false(json_object_get(result, "compiled")))
		return "compile_error";
	return strcasestr(kb_json_text(metadata, "correctness_issue"), "shape") != NULL ? "incorrect_shape"
	                                                                                : "incorrect_numerical";
}

/* The errors' own text is left out, because it is full of the paths of the machine that evaluated. */
static json_t *failure_of(const json_t *result)
{
	static const char *const keys[] = {"correctness_issue", "compilation_error_name", "runtime_error_name",
	                                   "cuda_error_name", "other_error_name"};
	json_t *failure = NULL;

	for (size_t i = 0; failure == NULL && i < KB_COUNT(keys); i++)
		failure = kb_json_clipped(kb_json_text(json_object_get(result, "metadata"), keys[i]), 200);
	return failure;
}

static kb_status read_entry(kb_entry *entry, const json_t *result, kb_error *err)
{
	const json_t *stats = json_object_get(result, "runtime_stats"), *metadata = json_object_get(result, "metadata");
	double runtime_ns = round(kb_json_number(result, "runtime") * 1e6);
	kb_status rc;

	entry->figures = kb_record_figures(NULL);
	entry->device = "";
	if (kb_text_equal(status_of(result), "passed") && json_object_size(stats) > 0) {
		rc = kb_entry_read(entry, stats, err);
		KB_PASS(kb_within(rc, err, "runtime_stats"));
		if (runtime_ns > 0 && entry->figures.mean_ns != runtime_ns)
			return kb_fail(err, KB_ECLAIM, "runtime is not the mean of runtime_stats");
	} else if (kb_text_equal(status_of(result), "passed") && runtime_ns > 0) {
		entry->figures.mean_ns = runtime_ns;
	}
	if (entry->device[0] == '\0')
		entry->device = kb_json_text(metadata, "hardware");
	entry->on_cpu |= kb_json_is(metadata, "device", "cpu");
	return KB_OK;
}

/* The results name no level, so the files must. `*exists` says whether this candidate's own is there. */
static kb_status find_level(kb_candidate *candidate, bool *exists, const kb_candidates *generation, kb_error *err)
{
	size_t matches = 0;

	for (size_t i = 0; i < generation->count; i++)
		if (generation->candidates[i].problem == candidate->problem &&
		    generation->candidates[i].sample == candidate->sample) {
			candidate->level = generation->candidates[i].level;
			matches++;
		}
	if ((*exists = matches == 1))
		return KB_OK;
	if (generation->candidates[0].level != generation->candidates[generation->count - 1].level)
		return kb_fail(err, KB_EINPUT, "its level is unclear; keep the candidates of one level in a folder");
	candidate->level = generation->candidates[0].level;
	return KB_OK;
}

static kb_status add_candidate(kb_draft *draft, const reader *self, const char *file, kb_error *err)
{
	json_t *meta = draft->result.meta, *torch = kb_json_at(meta, "recipe.torch");
	json_t *pin = kb_repository_pin(NULL, NULL, KB_CANDIDATE_REPOSITORY);
	char member[PATH_MAX];

	KB_PASS(kb_json_append(json_object_get(meta, "pins"), pin, err));
	KB_PASS(kb_json_append(json_object_get(pin, "unproven"), json_string(file), err));
	KB_PASS(kb_path_join(member, KB_SOURCES KB_CANDIDATE_REPOSITORY, file, err));
	KB_PASS(kb_fileset_put_file(&draft->files, member, self->generation.path, file, err));
	if (torch == NULL)
		return KB_OK;
	KB_PASS(kb_json_set(torch, "check", json_true(), err));
	return kb_json_set(torch, "candidate", json_string(member + strlen(KB_SOURCES)), err);
}

static kb_status add_problem(kb_draft *draft, reader *self, const kb_entry *entry, kb_error *err)
{
	const char *dtype = self->generation.dtype;
	json_t *torch = json_pack("{ss*}", "dtype", dtype[0] != '\0' ? dtype : NULL);
	kb_problem problem = {self->importer->clone.head,   self->folder, entry->level, entry->file,
	                      "the clone's HEAD at import", torch,        false};
	kb_status rc = kb_draft_add_problem(draft, self->importer, &problem, err);

	json_decref(torch);
	return rc;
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
                              const json_t *result, kb_error *err)
{
	const char *run = kb_path_name(self->generation.path), *status = status_of(result);
	char name[NAME_MAX + 1], stem[PATH_MAX], title[3 * PATH_MAX], id[PATH_MAX], workload[64];
	kb_reported reported = {.entry = entry,
	                        .name = name,
	                        .title = title,
	                        .benchmark = run,
	                        .id = id,
	                        .workload = kb_entry_workload(workload, entry),
	                        .status = status,
	                        .checked = kb_text_equal(status, "passed")};
	json_t *record = NULL, *failure;
	kb_status rc;

	kb_candidate_name(name, run, candidate);
	kb_problem_name(stem, entry->file);
	snprintf(title, sizeof title, "%s/%s, sample %d of %s", entry->level, stem, candidate.sample, run);
	snprintf(id, sizeof id, "%s/sample%d/%s/%s", run, candidate.sample, entry->level, entry->file);
	KB_TRY(read_entry(entry, result, err));
	KB_TRY(kb_reported_record(&record, &reported, err));
	KB_TRY(kb_draft_start(draft, self->importer, record, err));
	if (!reported.checked && (failure = failure_of(result)) != NULL)
		rc = kb_json_set(draft->result.meta, "failure", failure, err);
done:
	json_decref(record);
	return rc;
}

static kb_status import_result(reader *self, kb_candidate candidate, const json_t *written, kb_error *err)
{
	char label[64], level[32], file[NAME_MAX + 1], problem[NAME_MAX + 1];
	kb_entry entry = {.level = level, .file = problem};
	kb_draft draft = {0};
	json_t *result;
	kb_status rc;
	bool exists;

	snprintf(label, sizeof label, "problem %d", candidate.problem);
	KB_TRY(kb_fields_read(&result, written, result_fields, KB_UNKNOWN_IGNORE, err));
	candidate.sample = (int)kb_json_number(result, "sample_id");
	snprintf(label, sizeof label, "problem %d, sample %d", candidate.problem, candidate.sample);
	KB_TRY(find_level(&candidate, &exists, &self->generation, err));
	snprintf(level, sizeof level, "level%d", candidate.level);
	kb_candidate_file(file, candidate);
	if (exists)
		KB_TRY(kb_json_set(self->evaluated, file, json_true(), err));
	rc = find_problem(problem, self, candidate, err);
	if (!kb_importer_picks(self->importer, level, problem)) {
		json_decref(result);
		return KB_OK;
	}
	KB_TRY(rc);
	KB_TRY(draft_result(&draft, self, candidate, &entry, result, err));
	if (!exists)
		kb_importer_warn(self->importer, "%s is missing, so its bundle has no sources", file);
	if (exists && self->has_problems)
		KB_TRY(add_problem(&draft, self, &entry, err));
	if (exists)
		rc = add_candidate(&draft, self, file, err);
done:
	rc = kb_draft_finish(&draft, self->importer, label, rc, err);
	json_decref(result);
	return rc;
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

	KB_PASS(kb_importer_find_clone(self->importer, self->generation.path, err));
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
	kb_notify(self->importer->options, KB_NOTICE_PROGRESS,
	          "%s: is in no clone of KernelBench, so the bundles lack their problems; --repo adds them",
	          self->importer->path);
	kb_importer_lacks_clone(self->importer);
	return KB_OK;
}

kb_status kb_import_candidates(kb_importer *importer, const char *folder, json_t *results, kb_error *err)
{
	reader self = {.importer = importer, .evaluated = json_object()};
	const char *key;
	json_t *value;
	size_t rest;
	kb_status rc;

	KB_TRY(kb_candidates_open(&self.generation, folder, err));
	if (self.generation.count == 0)
		KB_TRY(kb_fail(err, KB_EINPUT,
		               "there is no " KB_CANDIDATE_NAMES
		               " beside the results, and nothing else gives their level"));
	KB_TRY(find_problems(&self, err));
	json_object_foreach (results, key, value)
		KB_TRY(import_problem(&self, key, value, err));
	if ((rest = self.generation.count - json_object_size(self.evaluated)) > 0)
		kb_importer_warn(importer, "skipped %zu candidate%s with no result; kbundle run times them", rest,
		                 kb_plural(rest));
done:
	kb_candidates_dispose(&self.generation);
	json_decref(self.evaluated);
	return rc;
}
