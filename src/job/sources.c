#include "job/sources.h"

#include "checkout/capture.h"
#include "checkout/commit.h"
#include "job/anonymity.h"
#include "model/paths.h"
#include "spec/kernelbench.h"

#include <stdio.h>
#include <stdlib.h>

/* Patterns start at the repository's `folder`, and `path` at its top. */
static void select_path(kb_selection *self, const char *path)
{
	const char *folder = self->repository->folder;
	kb_buf pattern = {0};

	for (; *folder != '\0'; folder += strspn(folder, "/")) {
		kb_buf_puts(&pattern, "../");
		folder += strcspn(folder, "/");
	}
	kb_buf_puts(&pattern, path[0] != '\0' ? path : ".");
	kb_list_add(&self->patterns, kb_buf_text(&pattern));
	self->patterns.failed |= pattern.failed;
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
static kb_status select_licences(kb_selection *self, kb_error *err)
{
	kb_list paths = {0};
	kb_status rc = KB_OK;

	if (self->repository->head != NULL && !self->options.by_reference)
		rc = kb_commit_licences(&paths, self->repository->head, self->repository->folder, err);
	for (size_t i = 0; i < paths.count; i++)
		select_path(self, paths.items[i]);
	kb_list_dispose(&paths);
	return rc;
}

/* Generated candidates lie in a folder that git ignores, so unless one is committed it is in no repository. */
static kb_status open_candidate(kb_repository *out, bool *generated, const char *given, const char *real,
                                bool allow_dirty, kb_error *err)
{
	char folder[PATH_MAX];
	kb_candidate numbers;

	*generated =
	        kb_candidate_parse(&numbers, kb_path_name(given)) || kb_candidate_parse(&numbers, kb_path_name(real));
	KB_PASS(kb_repository_open(out, kb_path_parent(folder, real), allow_dirty || *generated, err));
	*generated &= !kb_commit_has(out->head, below_top(out, real));
	if (!*generated)
		return KB_OK;
	kb_repository_dispose(out);
	*out = (kb_repository){0};
	return kb_repository_none(out, folder, err);
}

static kb_status select_candidate(kb_gathering *all, kb_selection *primary, kb_selection *other, kb_repository *own,
                                  kb_error *err)
{
	const char *given = all->candidate, *source;
	kb_selection *chosen = other;
	char real[PATH_MAX];
	bool generated;
	kb_status rc;

	if (realpath(given, real) == NULL)
		return kb_fail_errno(err, given);
	if (kb_path_is_folder(real))
		return kb_fail(err, KB_EINPUT, "--candidate %s: is a folder; give the file that defines ModelNew",
		               given);
	rc = open_candidate(own, &generated, given, real, all->options.allow_dirty, err);
	KB_PASS(kb_within(rc, err, "%s", given));
	if (!generated && strcmp(own->top, primary->repository->top) == 0)
		chosen = primary;
	else
		other->repository = own;
	other->options.allow_dirty |= generated;
	select_path(chosen, below_top(own, real));
	source = kb_arena_printf(all->arena, "%s/%s", chosen->name, below_top(own, real));
	kb_recipe_kind(&all->plan->recipe)->take_candidate(&all->plan->recipe, source);
	return kb_text_is_utf8(source) ? KB_OK
	                               : kb_fail(err, KB_EINPUT, "%s: the name is not UTF-8; rename the file", given);
}

/* One repository may lie within the other, and then a file belongs to the inner one. */
static kb_status select_included(kb_selection *primary, kb_selection *other, const char *given, kb_error *err)
{
	const char *in_primary, *in_other;
	char real[PATH_MAX];

	if (realpath(given, real) == NULL)
		return kb_fail_errno(err, given);
	in_primary = below_top(primary->repository, real);
	in_other = below_top(other->repository, real);
	if (in_other != NULL && (in_primary == NULL || strlen(in_other) < strlen(in_primary)))
		select_path(other, in_other);
	else if (in_primary != NULL)
		select_path(primary, in_primary);
	else
		return kb_fail(err, KB_EINPUT,
		               "--include %s: is outside the repositories of the problem and the candidate", given);
	return KB_OK;
}

static kb_status capture(kb_gathering *all, kb_selection *self, kb_error *err)
{
	const kb_repository *repository = self->repository;

	if (repository == NULL)
		return KB_OK;
	if (kb_recipe_can(&all->plan->recipe, KB_TAKES_PROBLEM))
		KB_PASS(select_licences(self, err));
	KB_PASS(kb_capture(all->plan, all->arena, all->bag, self, err));
	kb_repository_identities(&all->identities, repository);
	if (repository->head != NULL && !self->options.anonymous && !kb_repository_is_pushed(repository))
		kb_list_printf(&all->warnings,
		               "commit %.12s of %s is on no remote branch; push it, so that readers can find it",
		               git_oid_tostr_s(git_commit_id(repository->head)), self->name);
	return KB_OK;
}

static void select_listed(kb_selection *self, const kb_source_list *listed)
{
	kb_list_add_texts(&self->patterns, &listed->sources);
	kb_list_add_texts(&self->generated, &listed->generated);
}

static void selection_dispose(kb_selection *self)
{
	kb_list_dispose(&self->patterns);
	kb_list_dispose(&self->generated);
}

/* An entry of the spec's "repositories", whose path starts at the spec's folder. */
static kb_status capture_further(kb_gathering *all, const kb_source_list *entry, const kb_repository *first,
                                 kb_error *err)
{
	kb_repository repository = {0};
	kb_selection self = {.name = entry->name, .repository = &repository, .options = all->options};
	char folder[PATH_MAX], path[PATH_MAX];
	kb_status rc;

	self.options.by_reference = false;
	select_listed(&self, entry);
	KB_TRY(kb_path_join(folder, first->top, first->folder, err));
	KB_TRY(kb_path_join(path, entry->path[0] == '/' ? "" : folder, entry->path, err));
	KB_TRY(kb_repository_open(&repository, path, all->options.allow_dirty, err));
	if (repository.folder[0] != '\0')
		KB_TRY(kb_fail(err, KB_EINPUT,
		               "is not the top of a repository; name that, or list this folder in \"sources\""));
	rc = capture(all, &self, err);
done:
	selection_dispose(&self);
	kb_repository_dispose(&repository);
	return kb_within(rc, err, "repositories: %s", entry->path);
}

kb_status kb_sources_gather(kb_gathering *self, const kb_spec *spec, const char *spec_name,
                            const kb_repository *repository, kb_error *err)
{
	kb_selection primary = {.name = KB_MAIN_REPOSITORY, .repository = repository, .options = self->options};
	kb_selection other = {.name = KB_CANDIDATE_REPOSITORY, .options = self->options};
	char source[3 * PATH_MAX];
	kb_repository own = {0};
	kb_status rc;

	/* It is a problem's licence that forbids copying, and the candidate is the author's to publish. */
	other.options.by_reference = false;
	if (spec_name != NULL)
		kb_list_add(&primary.patterns, spec_name);
	select_listed(&primary, &spec->own);
	if (self->candidate != NULL)
		KB_TRY(select_candidate(self, &primary, &other, &own, err));
	for (const char *const *given = self->include; given != NULL && *given != NULL; given++)
		KB_TRY(select_included(&primary, &other, *given, err));
	KB_TRY(capture(self, &primary, err));
	KB_TRY(capture(self, &other, err));
	KB_EACH (entry, spec->repositories)
		KB_TRY(capture_further(self, entry, repository, err));
	if (spec_name != NULL && self->options.anonymous) {
		snprintf(source, sizeof source, KB_SOURCES KB_MAIN_REPOSITORY "/%s/%s", repository->folder, spec_name);
		rc = kb_anonymity_strip_spec(self->bag, source, self->plan->seed, err);
	}
done:
	selection_dispose(&primary);
	selection_dispose(&other);
	kb_repository_dispose(&own);
	return rc;
}
