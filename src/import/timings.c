/* KernelBench's timing files, which map a level and a problem's file to a summary. */
#include "checkout/commit.h"
#include "import/input.h"
#include "import/problem.h"
#include "spec/kernelbench.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
	kb_importer *importer;
	char host[NAME_MAX + 1], benchmark[PATH_MAX]; /* the latter is "HOST/FILE.json" */
	char implementation[2 * NAME_MAX];
	bool has_sources;
	kb_history history;
	size_t nulls;
} reader;

/* The host is the file's folder, unless that is the home folder and so the user's name. */
static void name_host(reader *self, const char *real)
{
	const char *home = getenv("HOME");
	char folder[PATH_MAX], real_home[PATH_MAX];
	bool at_home = home != NULL && realpath(home, real_home) != NULL &&
	               kb_text_equal(real_home, kb_path_parent(folder, real));

	snprintf(self->host, sizeof self->host, "%s", at_home ? "unknown" : kb_path_name(kb_path_parent(folder, real)));
}

static void name_implementation(reader *self, const char *file)
{
	kb_compile_settings compile;

	if (kb_timings_implementation(&compile, file))
		snprintf(self->implementation, sizeof self->implementation, "%s%s%s",
		         kb_text_or(compile.backend, "eager"), compile.mode[0] != '\0' ? "-" : "", compile.mode);
	else
		snprintf(self->implementation, sizeof self->implementation, "%.*s", (int)strcspn(file, "."), file);
}

/* With --repo the file may be a copy, which is looked up there by its own and its folder's name. */
static kb_status find_history(reader *self, const char *real, kb_error *err)
{
	kb_repository *clone = &self->importer->clone;
	char folder[PATH_MAX], path[PATH_MAX], *timings;

	if (clone->git != NULL) {
		self->has_sources = true;
		return kb_history_open(&self->history, clone, clone->folder, self->benchmark, err);
	}
	if (strstr(real, "/" KB_TIMINGS) != NULL)
		KB_PASS(kb_importer_find_clone(self->importer, kb_path_parent(folder, real), err));
	KB_PASS(kb_path_join(path, clone->folder, kb_path_name(real), err));
	if (clone->git == NULL || (timings = strstr(path, KB_TIMINGS)) == NULL) {
		kb_notify(self->importer->listener, KB_NOTICE_PROGRESS,
		          "%s: is in no clone's " KB_TIMINGS ", so the bundles have no sources; --repo adds them",
		          self->importer->path);
		return KB_OK;
	}
	if (!kb_commit_has(clone->head, path)) {
		kb_importer_warn(
		        self->importer,
		        "is not committed, so nothing shows which sources were timed, and the bundles have none");
		return KB_OK;
	}
	self->has_sources = true;
	*timings = '\0';
	return kb_history_open(&self->history, clone, path, timings + strlen(KB_TIMINGS), err);
}

static kb_status draft_entry(kb_draft *draft, reader *self, kb_entry *entry, const json_t *written, kb_error *err)
{
	char name[3 * PATH_MAX], title[3 * PATH_MAX], stem[PATH_MAX], id[3 * PATH_MAX], workload[64];
	kb_reported reported = {.entry = entry,
	                        .name = name,
	                        .title = title,
	                        .benchmark = self->benchmark,
	                        .id = id,
	                        .workload = kb_entry_workload(workload, entry),
	                        .status = kb_run_status_names[KB_RUN_PASSED]};
	const kb_revision *version = NULL;

	KB_PASS(kb_entry_read(entry, written, err));
	if (self->has_sources)
		KB_PASS(kb_history_find(&version, &self->history, entry, err));
	kb_problem_name(stem, entry->file);
	snprintf(id, sizeof id, "%s/%s/%s/%s", self->host, self->implementation, entry->level, entry->file);
	snprintf(name, sizeof name, "kernelbench %s %s %s %s", self->host, self->implementation, entry->level, stem);
	snprintf(title, sizeof title, "%s/%s, %s, %s", entry->level, stem, self->implementation, self->host);
	reported.time_s = version != NULL ? git_commit_time(version->commit) : 0;
	KB_PASS(kb_draft_report(draft, self->importer, &reported, err));
	if (version == NULL)
		return KB_OK;
	draft->result.inferred.date = "that commit's";
	return kb_draft_add_baseline(draft, self->importer, version, entry, err);
}

static kb_status import_level(reader *self, const char *level, json_t *entries, kb_error *err)
{
	char label[PATH_MAX];
	const char *file;
	json_t *written;

	if (!kb_is_level(level) || !json_is_object(entries))
		return kb_draft_finish(&(kb_draft){0}, self->importer, level,
		                       kb_fail(err, KB_EINPUT, "expected a level, like \"level1\": {...}"), err);
	json_object_foreach (entries, file, written) {
		kb_entry entry = {.level = level, .file = file};
		kb_draft draft = {0};

		if (!kb_importer_picks(self->importer, level, file))
			continue;
		if (json_is_null(written)) {
			self->nulls++;
			continue;
		}
		snprintf(label, sizeof label, "%s/%s", level, file);
		KB_PASS(kb_draft_finish(&draft, self->importer, label, draft_entry(&draft, self, &entry, written, err),
		                        err));
	}
	return KB_OK;
}

static kb_status import_json(kb_importer *importer, json_t *levels, const char *file, kb_error *err)
{
	reader self = {.importer = importer};
	char real[PATH_MAX];
	const char *level;
	json_t *entries;
	kb_status rc;

	/* A pipe has no real path. */
	if (realpath(file, real) == NULL)
		KB_PASS(kb_path_join(real, "", file, err));
	name_host(&self, real);
	KB_TRY(kb_path_join(self.benchmark, self.host, kb_path_name(real), err));
	name_implementation(&self, kb_path_name(real));
	KB_TRY(find_history(&self, real, err));
	kb_name_lower_json(self.benchmark);
	if (self.has_sources)
		KB_TRY(kb_history_check(&self.history, err));
	else
		kb_importer_lacks_clone(importer);
	json_object_foreach (levels, level, entries)
		KB_TRY(import_level(&self, level, entries, err));
	if (self.nulls > 0)
		kb_notify(importer->listener, KB_NOTICE_PROGRESS,
		          "%s: skipped %zu null entr%s, which KernelBench failed to time", importer->path, self.nulls,
		          self.nulls == 1 ? "y" : "ies");
	if (self.nulls > 0 && importer->count == 0)
		rc = kb_fail(err, KB_EINPUT, "has no timing to import");
done:
	kb_history_dispose(&self.history);
	return rc;
}

static bool recognises(const char *key, const char *file)
{
	(void)file;
	return kb_is_level(key);
}

const kb_input_kind kb_timings_input = {.recognises = recognises, .import_json = import_json};
