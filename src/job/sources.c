#include "job/sources.h"

#include "base/buf.h"
#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "checkout/capture.h"
#include "checkout/commit.h"
#include "job/anonymity.h"
#include "proof/proof.h"
#include "spec/kernelbench.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A selection, and the options that it is taken with. Its repository is NULL if there is no such one. */
typedef struct {
	kb_selection files;
	kb_options options;
} selection;

/* Patterns start at the repository's `folder`, and `path` at its top. */
static void select_path(selection *self, const char *path)
{
	const char *folder = self->files.repository->folder;
	kb_buf pattern = {0};

	for (; *folder != '\0'; folder += strspn(folder, "/")) {
		kb_buf_puts(&pattern, "../");
		folder += strcspn(folder, "/");
	}
	kb_buf_puts(&pattern, path[0] != '\0' ? path : ".");
	kb_list_add(&self->files.patterns, kb_buf_text(&pattern));
	self->files.patterns.failed |= pattern.failed;
	kb_buf_dispose(&pattern);
}

/* The path of a file below the top of `repository`, or NULL if it is elsewhere. */
static const char *below_top(const kb_repository *repository, const char *real)
{
	if (repository == NULL || !kb_path_within(real, repository->top))
		return NULL;
	real += strlen(repository->top);
	return real + (*real == '/');
}

/* Whoever copies a problem has to pass its licence on. */
static kb_status select_licences(selection *self, kb_error *err)
{
	kb_list paths = {0};
	kb_status rc = KB_OK;

	if (self->files.repository->head != NULL && !self->options.by_reference)
		rc = kb_commit_licences(&paths, self->files.repository->head, self->files.repository->folder, err);
	for (size_t i = 0; i < paths.count; i++)
		select_path(self, paths.items[i]);
	kb_list_dispose(&paths);
	return rc;
}

/* Generated candidates lie in a folder that git ignores, so unless one is committed it is in no repository. */
static kb_status open_candidate(kb_repository *out, bool *generated, const char *real, const kb_options *options,
                                kb_error *err)
{
	char folder[PATH_MAX];
	kb_candidate numbers;

	*generated = kb_candidate_parse(&numbers, kb_path_name(real));
	KB_PASS(kb_repository_open(out, kb_path_parent(folder, real), options->allow_dirty || *generated, err));
	*generated &= !kb_commit_has(out->head, below_top(out, real));
	if (!*generated)
		return KB_OK;
	kb_repository_dispose(out);
	*out = (kb_repository){0};
	return kb_repository_none(out, folder, err);
}

static kb_status select_candidate(json_t *torch, selection *primary, selection *other, kb_repository *own,
                                  kb_error *err)
{
	const char *given = primary->options.candidate;
	selection *chosen = other;
	char real[PATH_MAX];
	bool generated;
	kb_status rc;

	if (realpath(given, real) == NULL)
		return kb_fail_errno(err, given);
	if (kb_path_is_folder(real))
		return kb_fail(err, KB_EINPUT, "--candidate %s: is a folder; give the file that defines ModelNew",
		               given);
	rc = open_candidate(own, &generated, real, &primary->options, err);
	KB_PASS(kb_within(rc, err, "%s", given));
	if (!generated && kb_text_equal(own->top, primary->files.repository->top))
		chosen = primary;
	else
		other->files.repository = own;
	other->options.allow_dirty |= generated;
	select_path(chosen, below_top(own, real));
	KB_PASS(kb_json_set(torch, "check", json_true(), err));
	if (kb_json_set(torch, "candidate", json_sprintf("%s/%s", chosen->files.name, below_top(own, real)), err) !=
	    KB_OK)
		return kb_fail(err, KB_EINPUT, "%s: the name is not UTF-8; rename the file", given);
	return KB_OK;
}

/* One repository may lie within the other, and then a file belongs to the inner one. */
static kb_status select_included(selection *primary, selection *other, const char *given, kb_error *err)
{
	const char *in_primary, *in_other;
	char real[PATH_MAX];

	if (realpath(given, real) == NULL)
		return kb_fail_errno(err, given);
	in_primary = below_top(primary->files.repository, real);
	in_other = below_top(other->files.repository, real);
	if (in_other != NULL && (in_primary == NULL || strlen(in_other) < strlen(in_primary)))
		select_path(other, in_other);
	else if (in_primary != NULL)
		select_path(primary, in_primary);
	else
		return kb_fail(err, KB_EINPUT,
		               "--include %s: is outside the repositories of the problem and the candidate", given);
	return KB_OK;
}

static kb_status capture(kb_job *job, selection *self, kb_error *err)
{
	const kb_repository *repository = self->files.repository;

	if (repository == NULL)
		return KB_OK;
	if (kb_json_at(job->result.meta, "recipe.torch") != NULL)
		KB_PASS(select_licences(self, err));
	KB_PASS(kb_capture(job->result.meta, job->bag, &self->files, &self->options, err));
	kb_repository_identities(&job->identities, repository);
	if (repository->head != NULL && !self->options.anonymous && !kb_repository_is_pushed(repository))
		kb_list_printf(&job->warnings,
		               "commit %.12s of %s is on no remote branch; push it, so that readers can find it",
		               git_oid_tostr_s(git_commit_id(repository->head)), self->files.name);
	return KB_OK;
}

static void select_listed(selection *self, const json_t *listing)
{
	kb_json_to_list(&self->files.patterns, json_object_get(listing, "sources"));
	kb_json_to_list(&self->files.generated, json_object_get(listing, "generated"));
}

static void selection_dispose(selection *self)
{
	kb_list_dispose(&self->files.patterns);
	kb_list_dispose(&self->files.generated);
}

/* An entry of the spec's "repositories", whose path starts at the spec's folder. */
static kb_status capture_further(kb_job *job, const json_t *entry, const kb_repository *first, kb_error *err)
{
	const char *given = kb_json_text(entry, "path");
	kb_repository repository = {0};
	selection self = {{.name = kb_json_text(entry, "name"), .repository = &repository}, *job->options};
	char folder[PATH_MAX], path[PATH_MAX];
	kb_status rc;

	self.options.by_reference = false;
	select_listed(&self, entry);
	KB_TRY(kb_path_join(folder, first->top, first->folder, err));
	KB_TRY(kb_path_join(path, given[0] == '/' ? "" : folder, given, err));
	KB_TRY(kb_repository_open(&repository, path, job->options->allow_dirty, err));
	if (repository.folder[0] != '\0')
		KB_TRY(kb_fail(err, KB_EINPUT,
		               "is not the top of a repository; name that, or list this folder in \"sources\""));
	rc = capture(job, &self, err);
done:
	selection_dispose(&self);
	kb_repository_dispose(&repository);
	return kb_within(rc, err, "repositories: %s", given);
}

kb_status kb_sources_gather(kb_job *job, const json_t *spec, const char *spec_name, const kb_repository *repository,
                            kb_error *err)
{
	selection primary = {{.name = KB_MAIN_REPOSITORY, .repository = repository}, *job->options};
	selection other = {{.name = KB_CANDIDATE_REPOSITORY}, *job->options};
	json_t *plan = job->result.meta, *entry;
	char source[3 * PATH_MAX];
	kb_repository own = {0};
	kb_status rc;
	size_t i;

	/* It is a problem's licence that forbids copying, and the candidate is the author's to publish. */
	other.options.by_reference = false;
	KB_TRY(kb_json_set(plan, "pins", json_array(), err));
	KB_TRY(kb_json_set(plan, "executable", json_array(), err));
	if (spec_name != NULL)
		kb_list_add(&primary.files.patterns, spec_name);
	select_listed(&primary, spec);
	if (job->options->candidate != NULL)
		KB_TRY(select_candidate(kb_json_at(plan, "recipe.torch"), &primary, &other, &own, err));
	for (const char *const *given = job->options->include; given != NULL && *given != NULL; given++)
		KB_TRY(select_included(&primary, &other, *given, err));
	KB_TRY(capture(job, &primary, err));
	KB_TRY(capture(job, &other, err));
	json_array_foreach (json_object_get(spec, "repositories"), i, entry)
		KB_TRY(capture_further(job, entry, repository, err));
	if (spec_name != NULL && job->options->anonymous) {
		snprintf(source, sizeof source, KB_SOURCES KB_MAIN_REPOSITORY "/%s/%s", repository->folder, spec_name);
		rc = kb_anonymity_strip_spec(job, source, err);
	}
done:
	selection_dispose(&primary);
	selection_dispose(&other);
	kb_repository_dispose(&own);
	return rc;
}
