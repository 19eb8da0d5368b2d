#include "import/history.h"

#include "checkout/commit.h"
#include "formats/dialect.h"

#include <stdlib.h>

kb_status kb_history_open(kb_history *history, const kb_repository *clone, const char *folder, const char *name,
                          kb_error *err)
{
	char below[PATH_MAX], path[PATH_MAX];

	KB_PASS(kb_path_join(below, KB_TIMINGS, name, err));
	KB_PASS(kb_path_join(path, folder, below, err));
	if (!kb_commit_has(clone->head, path))
		kb_name_lower_json(path);
	if (kb_text_equal(history->asked, path))
		return KB_OK;
	kb_history_dispose(history);
	memcpy(history->asked, path, sizeof path);
	memcpy(history->path, path, sizeof path);
	return git_commit_dup(&history->next, clone->head) == 0 ? KB_OK : kb_fail_git(err, "HEAD");
}

void kb_history_dispose(kb_history *history)
{
	for (size_t i = 0; i < history->count; i++) {
		git_commit_free(history->versions[i].commit);
		json_decref(history->versions[i].levels);
	}
	free(history->versions);
	git_commit_free(history->next);
	memset(history, 0, sizeof *history);
}

static kb_status add_version(kb_history *self, git_commit *commit, kb_error *err)
{
	kb_revision *version = kb_array_reserve(self->versions, &self->capacity, self->count + 1, sizeof *version);
	kb_blob blob = {0};
	kb_buf text = {0};
	kb_error ignored;
	kb_status rc;

	if (version == NULL)
		return kb_fail_memory(err);
	self->versions = version;
	KB_TRY(kb_commit_read(&blob, NULL, commit, self->path, err));
	version += self->count++;
	version->levels = NULL;
	memcpy(version->path, self->path, sizeof self->path);
	git_commit_dup(&version->commit, commit);
	if (kb_text_decode(&text, &blob.data, &ignored) == KB_OK)
		kb_json_parse_python(&version->levels, &text, &ignored);
	version->is_indented = kb_text_starts(kb_buf_text(&text), "{\n");
done:
	kb_buf_dispose(&blob.data);
	kb_buf_dispose(&text);
	return rc;
}

/* Go back past one commit that wrote or deleted the file. */
static kb_status read_older(kb_history *self, kb_error *err)
{
	char path[PATH_MAX];
	git_commit *writer;
	kb_status rc = KB_OK;

	memcpy(path, self->path, sizeof path);
	KB_PASS(kb_commit_find_writer(&writer, path, self->next, err));
	memcpy(self->path, path, sizeof path);
	if (kb_commit_has(writer, self->path))
		KB_TRY(add_version(self, writer, err));
	git_commit_free(self->next);
	if (git_commit_parentcount(writer) == 0 || git_commit_parent(&self->next, writer, 0) != 0)
		self->next = NULL;
done:
	git_commit_free(writer);
	return rc;
}

/* KB_ECLAIM, with the first thing that differs, unless the version has the entry. */
static kb_status match(const kb_revision *version, const kb_entry *entry, kb_error *err)
{
	static const char *const names[] = {"mean", "standard deviation", "minimum", "maximum"};
	const kb_figures *ours = &entry->figures, *theirs;
	const json_t *written = json_object_get(json_object_get(version->levels, entry->level), entry->file);
	char times[2][32];
	kb_entry found;

	if (kb_entry_read(&found, written, err) != KB_OK)
		return kb_fail(err, KB_ECLAIM, "it has no timing of %s/%s", entry->level, entry->file);
	theirs = &found.figures;
	for (size_t i = 0; i < KB_COUNT(names); i++) {
		double a = (double[]){ours->mean_ns, ours->std_ns, ours->minimum_ns, ours->maximum_ns}[i];
		double b = (double[]){theirs->mean_ns, theirs->std_ns, theirs->minimum_ns, theirs->maximum_ns}[i];

		if (isnan(a) != isnan(b) || fabs(a - b) > 0.5)
			return kb_fail(err, KB_ECLAIM, "its %s is %s, not %s", names[i],
			               kb_duration_format(times[0], sizeof times[0], b),
			               kb_duration_format(times[1], sizeof times[1], a));
	}
	if (ours->samples != theirs->samples)
		return kb_fail(err, KB_ECLAIM, "it has %zu trials, not %zu", theirs->samples, ours->samples);
	if (!kb_text_equal(found.device, entry->device))
		return kb_fail(err, KB_ECLAIM, "its hardware is \"%s\", not \"%s\"", found.device, entry->device);
	return KB_OK;
}

kb_status kb_history_check(kb_history *history, kb_error *err)
{
	while (history->count == 0 && history->next != NULL)
		KB_PASS(read_older(history, err));
	if (history->count == 0)
		return kb_fail(err, KB_EINPUT, "the clone has never had %s; is it KernelBench, and up to date?",
		               history->asked);
	return KB_OK;
}

kb_status kb_history_find(const kb_revision **out, kb_history *history, const kb_entry *entry, kb_error *err)
{
	kb_status rc;

	for (size_t i = 0; i < history->count || history->next != NULL;) {
		if (i == history->count) {
			KB_PASS(read_older(history, err));
			continue;
		}
		*out = &history->versions[i++];
		if (match(*out, entry, err) == KB_OK)
			return KB_OK;
	}
	KB_PASS(kb_history_check(history, err));
	rc = match(&history->versions[0], entry, err);
	return kb_within(rc, err, "the figures differ from every committed version of %s; in commit %.12s",
	                 history->asked, git_oid_tostr_s(git_commit_id(history->versions[0].commit)));
}
