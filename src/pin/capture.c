#include "pin/capture.h"

#include "archive/name.h"
#include "base/text.h"
#include "pin/pattern.h"
#include "pin/proof.h"
#include "pin/reference.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
	const kb_options *options;
	const char *top, *bag;
	kb_list patterns;
	bool *used; /* by pattern */
	json_t *pin, *executable;
	size_t proven;
	kb_list dirty;
} capture;

/* A folder, as the commit and the working tree each have it. */
typedef struct {
	git_repository *git; /* NULL outside a repository */
	size_t git_offset;   /* where a path within `git` starts, which is not 0 in a submodule */
	git_tree *tree;      /* NULL if the commit lacks the folder */
} place;

static unsigned match(capture *self, const char *path, bool mark)
{
	unsigned all = 0;

	for (size_t i = 0; i < self->patterns.count; i++) {
		unsigned found = kb_pattern_match(self->patterns.items[i], path);

		self->used[i] |= mark && found & KB_MATCH_WITHIN;
		all |= found;
	}
	return all;
}

static kb_status save_object(capture *self, git_repository *git, const git_oid *id, kb_error *err)
{
	char relative[64], path[PATH_MAX];
	kb_buf body = {0};
	kb_status rc;

	snprintf(relative, sizeof relative, KB_GIT_OBJECTS "%s", git_oid_tostr_s(id));
	KB_PASS(kb_path_join(path, self->bag, relative, err));
	if (self->options->anonymous || self->options->by_reference || kb_path_exists(path))
		return KB_OK;
	KB_TRY(kb_git_object_read(&body, git, id, err));
	rc = kb_file_write(self->bag, relative, body.data, body.len, false, err);
done:
	kb_buf_dispose(&body);
	return rc;
}

static kb_status save_source(capture *self, const char *path, const void *data, size_t len, bool executable,
                             bool proven, kb_error *err)
{
	char relative[PATH_MAX];

	if (kb_name_check(path, err) != KB_OK)
		return kb_fail(err, KB_EINPUT, "%s; rename it or leave it out of \"sources\"", err->message);
	snprintf(relative, sizeof relative, KB_SOURCES "%s/%s", kb_json_text(self->pin, "name"), path);
	if (executable)
		KB_PASS(kb_json_append(self->executable, json_string(relative + strlen("data/")), err));
	if (proven && self->options->by_reference)
		return kb_reference_add(self->pin, path, data, len, err);
	KB_PASS(kb_file_write(self->bag, relative, data, len, executable, err));
	if (!proven || self->options->anonymous)
		return kb_json_append(json_object_get(self->pin, "unproven"), json_string(path), err);
	self->proven++;
	return KB_OK;
}

static kb_status take_blob(capture *self, const place *here, const git_tree_entry *entry, const char *path,
                           kb_error *err)
{
	git_blob *blob;
	kb_status rc;

	if (git_blob_lookup(&blob, here->git, git_tree_entry_id(entry)) != 0)
		return kb_fail_git(err, path);
	rc = save_source(self, path, git_blob_rawcontent(blob), (size_t)git_blob_rawsize(blob),
	                 git_tree_entry_filemode(entry) == GIT_FILEMODE_BLOB_EXECUTABLE, true, err);
	git_blob_free(blob);
	return rc;
}

static kb_status take_working_copy(capture *self, const char *path, mode_t mode, kb_error *err)
{
	kb_buf data = {0};
	kb_status rc = kb_file_read_beneath(&data, self->top, path, SIZE_MAX, err);

	if (rc == KB_OK)
		rc = save_source(self, path, data.data, data.len, mode & S_IXUSR, false, err);
	kb_buf_dispose(&data);
	return rc;
}

/* The index is no guide in sparse checkouts, so hash the file: as it is, then as git add would store it. */
static bool is_clean(const place *here, const git_tree_entry *entry, const char *path, const char *disk_path)
{
	git_oid id;

	if (git_odb_hashfile(&id, disk_path, GIT_OBJECT_BLOB) == 0 && git_oid_equal(&id, git_tree_entry_id(entry)))
		return true;
	return git_repository_hashfile(&id, here->git, disk_path, GIT_OBJECT_BLOB, path + here->git_offset) == 0 &&
	       git_oid_equal(&id, git_tree_entry_id(entry));
}

/* What git ignores is left out, unless the spec names that very file. */
static bool is_ignored(const capture *self, const place *here, const char *path)
{
	int ignored = 0;

	return here->git != NULL && !kb_list_has(&self->patterns, path) &&
	       git_ignore_path_is_ignored(&ignored, here->git, path + here->git_offset) == 0 && ignored;
}

/* `entry` is NULL if the commit lacks the file, and `mode` is 0 if the working tree does. */
static kb_status visit_file(capture *self, const place *here, const git_tree_entry *entry, const char *path,
                            mode_t mode, kb_error *err)
{
	char disk_path[PATH_MAX];

	if (kb_name_is_ignored(path) || (entry == NULL && is_ignored(self, here, path)) ||
	    !(match(self, path, true) & KB_MATCH_WITHIN))
		return KB_OK;
	if (mode != 0 && !S_ISREG(mode))
		return kb_fail(err, KB_EINPUT, "%s: is a link or a special file; list regular files in \"sources\"",
		               path);
	KB_PASS(kb_path_join(disk_path, self->top, path, err));
	if (entry != NULL && mode != 0 && git_tree_entry_filemode(entry) != GIT_FILEMODE_LINK &&
	    is_clean(here, entry, path, disk_path))
		return take_blob(self, here, entry, path, err);
	kb_list_printf(&self->dirty, "%s (%s)", path, entry == NULL ? "untracked" : mode == 0 ? "deleted" : "changed");
	return mode != 0 && self->options->allow_dirty ? take_working_copy(self, path, mode, err) : KB_OK;
}

static kb_status walk(capture *self, const place *here, const char *folder, kb_error *err);

/* A submodule is proven through the commit that its parent names. */
static kb_status walk_submodule(capture *self, const git_tree_entry *entry, const char *path, kb_error *err)
{
	place inner = {.git_offset = strlen(path) + 1};
	char disk_path[PATH_MAX];
	git_commit *commit = NULL;
	size_t before = self->proven;
	kb_status rc;

	KB_TRY(kb_path_join(disk_path, self->top, path, err));
	if (git_repository_open_ext(&inner.git, disk_path, GIT_REPOSITORY_OPEN_NO_SEARCH, NULL) != 0 ||
	    git_commit_lookup(&commit, inner.git, git_tree_entry_id(entry)) != 0 ||
	    git_commit_tree(&inner.tree, commit) != 0)
		KB_TRY(kb_fail(err, KB_EINPUT, "%s: the submodule is not checked out; run git submodule update --init",
		               path));
	KB_TRY(walk(self, &inner, path, err));
	if (self->proven > before)
		rc = save_object(self, inner.git, git_tree_entry_id(entry), err);
done:
	git_tree_free(inner.tree);
	git_commit_free(commit);
	git_repository_free(inner.git);
	return rc;
}

static kb_status visit_folder(capture *self, const place *here, const git_tree_entry *entry, const char *path,
                              kb_error *err)
{
	place inner = {here->git, here->git_offset, NULL};
	kb_status rc;

	if (entry == NULL && !(match(self, path, false) & KB_MATCH_BELOW) && is_ignored(self, here, path))
		return KB_OK;
	if (entry != NULL && git_tree_entry_type(entry) == GIT_OBJECT_COMMIT)
		return walk_submodule(self, entry, path, err);
	if (entry != NULL && git_tree_lookup(&inner.tree, here->git, git_tree_entry_id(entry)) != 0)
		return kb_fail_git(err, path);
	rc = walk(self, &inner, path, err);
	git_tree_free(inner.tree);
	return rc;
}

/* One name may be a file on one side and a folder on the other, so both readings are visited. */
static kb_status visit(capture *self, const place *here, const char *folder, const char *name, kb_error *err)
{
	const git_tree_entry *entry = here->tree != NULL ? git_tree_entry_byname(here->tree, name) : NULL;
	bool is_blob = entry != NULL && git_tree_entry_type(entry) == GIT_OBJECT_BLOB;
	char path[PATH_MAX], disk_path[PATH_MAX];
	struct stat info;
	mode_t mode;

	KB_PASS(kb_cancel_check(err));
	KB_PASS(kb_path_join(path, folder, name, err));
	if (match(self, path, false) == 0 || (entry == NULL && kb_text_equal(name, ".git")))
		return KB_OK;
	KB_PASS(kb_path_join(disk_path, self->top, path, err));
	mode = lstat(disk_path, &info) == 0 ? info.st_mode : 0;
	if (is_blob || (mode != 0 && !S_ISDIR(mode)))
		KB_PASS(visit_file(self, here, is_blob ? entry : NULL, path, S_ISDIR(mode) ? 0 : mode, err));
	if ((entry != NULL && !is_blob) || S_ISDIR(mode))
		KB_PASS(visit_folder(self, here, is_blob ? NULL : entry, path, err));
	return KB_OK;
}

static kb_status walk(capture *self, const place *here, const char *folder, kb_error *err)
{
	size_t before = self->proven;
	char disk_path[PATH_MAX];
	kb_list names = {0};
	kb_status rc;

	KB_TRY(kb_path_join(disk_path, self->top, folder, err));
	if (kb_path_is_folder(disk_path))
		KB_TRY(kb_folder_list(&names, disk_path, err));
	for (size_t i = 0; here->tree != NULL && i < git_tree_entrycount(here->tree); i++)
		kb_list_add(&names, git_tree_entry_name(git_tree_entry_byindex(here->tree, i)));
	KB_TRY(kb_list_check(&names, err));
	kb_list_sort(&names);
	for (size_t i = 0; i < names.count; i++)
		if (i == 0 || !kb_text_equal(names.items[i - 1], names.items[i]))
			KB_TRY(visit(self, here, folder, names.items[i], err));
	if (self->proven > before)
		rc = save_object(self, here->git, git_tree_id(here->tree), err);
done:
	kb_list_dispose(&names);
	return rc;
}

static kb_status report_dirty(const capture *self, kb_error *err)
{
	enum { SHOWN = 6 };
	kb_buf names = {0};
	kb_status rc;

	for (size_t i = 0; i < self->dirty.count && i < SHOWN; i++)
		kb_buf_printf(&names, "%s%s", i > 0 ? ", " : "", self->dirty.items[i]);
	if (self->dirty.count > SHOWN)
		kb_buf_printf(&names, " and %zu more", self->dirty.count - SHOWN);
	rc = kb_list_check(&self->dirty, err);
	if (self->dirty.count > 0 && self->options->allow_dirty)
		kb_notify(self->options, KB_NOTICE_WARNING, "taken from the working tree, and so unproven: %s",
		          kb_buf_text(&names));
	else if (self->dirty.count > 0)
		rc = kb_fail(err, KB_EINPUT, "not as committed: %s; commit, or pack unproven copies with --allow-dirty",
		             kb_buf_text(&names));
	kb_buf_dispose(&names);
	return rc;
}

static kb_status resolve_patterns(capture *self, const char *folder, const kb_list *patterns, kb_error *err)
{
	char path[PATH_MAX];

	KB_PASS(kb_list_check(patterns, err));
	for (size_t i = 0; i < patterns->count; i++) {
		if (!kb_path_resolve(path, folder, patterns->items[i]))
			return kb_fail(err, KB_EINPUT,
			               "sources: %s: leaves the repository; give a path relative to the spec",
			               patterns->items[i]);
		kb_list_add(&self->patterns, path);
	}
	if ((self->used = calloc(patterns->count + 1, sizeof *self->used)) == NULL)
		return kb_fail_memory(err);
	return kb_list_check(&self->patterns, err);
}

kb_status kb_capture(json_t *plan, const char *name, const char *bag, const kb_repository *repository,
                     const kb_list *patterns, const kb_options *options, kb_error *err)
{
	capture self = {.options = options,
	                .top = repository->top,
	                .bag = bag,
	                .executable = json_object_get(plan, "executable")};
	const git_commit *commit = options->anonymous ? NULL : repository->head;
	place top = {.git = repository->git};
	kb_status rc;

	self.pin = kb_repository_pin(repository, commit, name);
	KB_TRY(kb_json_append(json_object_get(plan, "pins"), self.pin, err));
	KB_TRY(resolve_patterns(&self, repository->folder, patterns, err));
	if (repository->head != NULL && git_commit_tree(&top.tree, repository->head) != 0)
		KB_TRY(kb_fail_git(err, "HEAD"));
	KB_TRY(walk(&self, &top, "", err));
	for (size_t i = 0; i < patterns->count; i++)
		if (!self.used[i])
			KB_TRY(kb_fail(err, KB_EINPUT, "sources: %s: matches no file; paths are relative to the spec",
			               patterns->items[i]));
	KB_TRY(report_dirty(&self, err));
	if (options->by_reference && json_object_get(self.pin, "references") == NULL)
		KB_TRY(kb_fail(err, KB_EINPUT,
		               "--by-reference: no source is committed, so there is nothing to refer to"));
	if (commit != NULL)
		rc = save_object(&self, repository->git, git_commit_id(commit), err);
done:
	git_tree_free(top.tree);
	kb_list_dispose(&self.patterns);
	kb_list_dispose(&self.dirty);
	free(self.used);
	return rc;
}
