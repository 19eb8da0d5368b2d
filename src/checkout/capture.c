#include "checkout/capture.h"

#include "archive/name.h"
#include "checkout/lfs.h"
#include "checkout/pattern.h"
#include "checkout/worktree.h"
#include "proof/link.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { GENERATED = 4 }; /* beside KB_MATCH_*: a pattern of generated files takes the path */

/* A folder, as the commit and the working tree each have it. */
typedef struct {
	git_repository *git; /* NULL outside a repository */
	size_t git_offset;   /* where a path within `git` starts, which is not 0 in a submodule */
	git_tree *tree;      /* NULL if the commit lacks the folder */
	bool sparse;
} place;

/* A file or folder on the walk. */
typedef struct {
	const char *path; /* in the bundle */
	const char *real; /* in the repository, which differs behind a link */
	const char *rest; /* on the way to a link's target: what remains of that below `real`; otherwise NULL */
	int links;        /* followed to get here */
	bool loose;       /* one of them is not as committed */
} node;

typedef struct {
	kb_collector out;
	const char *top;
	place root;
	kb_list patterns;
	size_t first_generated;
	bool *used; /* by pattern */
	kb_list dirty;
} capture;

static unsigned match(capture *self, const char *path, bool mark)
{
	char composed[PATH_MAX];
	unsigned all = 0;

	path = kb_name_compose(composed, path);
	for (size_t i = 0; i < self->patterns.count; i++) {
		unsigned found = kb_pattern_match(self->patterns.items[i], path);

		self->used[i] |= mark && found & KB_MATCH_WITHIN;
		all |= found | (found & KB_MATCH_WITHIN && i >= self->first_generated ? GENERATED : 0);
	}
	return all;
}

/* What git ignores is left out, unless the spec names that very file or says that it is generated. */
static bool is_ignored(capture *self, const place *here, const node *at)
{
	return here->git != NULL && !kb_list_has(&self->patterns, at->path) &&
	       !(match(self, at->path, false) & GENERATED) &&
	       kb_worktree_ignores(here->git, at->real + here->git_offset);
}

/* Note what is not as committed, and say whether its working copy is to be taken. `mode` is 0 if there is none. */
static bool admit_loose(capture *self, const node *at, bool is_tracked, mode_t mode)
{
	if (!is_tracked && match(self, at->path, false) & GENERATED)
		return true;
	kb_list_printf(&self->dirty, "%s (%s)", at->real,
	               !is_tracked ? "untracked"
	               : mode == 0 ? "deleted"
	                           : "changed");
	return mode != 0 && self->out.options.allow_dirty;
}

static kb_status read_blob(kb_buf *out, const place *here, const git_tree_entry *entry, const node *at, kb_error *err)
{
	if (kb_git_object_read(out, here->git, git_tree_entry_id(entry), err) == KB_OK)
		return KB_OK;
	if (!here->sparse || out->failed)
		return kb_fail(err, KB_EINPUT, "%s: %s", at->real, err->message);
	return kb_fail(err, KB_EINPUT,
	               "%s: this partial clone has not fetched it; add its folder with git sparse-checkout add",
	               at->real);
}

static kb_status take_working_copy(capture *self, const node *at, mode_t mode, kb_error *err)
{
	kb_fileset file = {0};
	kb_status rc = kb_fileset_put_file(&file, "copy", self->top, at->real, err);

	if (rc == KB_OK)
		rc = kb_collect_source(&self->out,
		                       &(kb_source_file){at->path, NULL, &file, NULL, mode & S_IXUSR, false}, err);
	kb_fileset_dispose(&file);
	return rc;
}

/* `*taken` is false if the working copy has changed. */
static kb_status take_committed(bool *taken, capture *self, const place *here, const git_tree_entry *entry,
                                const node *at, mode_t mode, kb_error *err)
{
	const char *inner = at->real + here->git_offset;
	kb_fileset large = {0};
	kb_buf blob = {0};
	kb_source_file source = {
	        at->path,  &blob, &large, NULL, git_tree_entry_filemode(entry) == GIT_FILEMODE_BLOB_EXECUTABLE,
	        !at->loose};
	kb_pointer pointer;
	kb_status rc;

	*taken = mode == 0 ? here->sparse : kb_worktree_has_blob(here->git, inner, git_tree_entry_id(entry));
	KB_TRY(read_blob(&blob, here, entry, at, err));
	if (kb_pointer_parse(&pointer, &blob) && (kb_pointer_try(&large, &pointer, self->top, at->real) ||
	                                          (*taken && kb_worktree_uses_lfs(here->git, inner)))) {
		*taken = true;
		source.bytes = NULL;
		source.pointer = &pointer;
		if (large.count == 0)
			KB_TRY(kb_pointer_fetch(&large, &pointer, here->git, at->real, err));
	}
	if (*taken)
		rc = kb_collect_source(&self->out, &source, err);
done:
	kb_fileset_dispose(&large);
	kb_buf_dispose(&blob);
	return rc;
}

/* `entry` is NULL if the commit lacks the file, and `mode` is 0 if the working tree does. */
static kb_status visit_file(capture *self, const place *here, const git_tree_entry *entry, const node *at, mode_t mode,
                            kb_error *err)
{
	bool taken = false;

	/* .gitmodules is a list of remotes. */
	if (at->rest != NULL || kb_name_is_ignored(at->path) || (entry == NULL && is_ignored(self, here, at)) ||
	    !(match(self, at->path, true) & KB_MATCH_WITHIN) ||
	    (self->out.options.anonymous && kb_text_equal(kb_path_name(at->path), ".gitmodules")))
		return KB_OK;
	if (mode != 0 && !S_ISREG(mode))
		return kb_fail(err, KB_EINPUT, "%s: is a special file; list regular files in \"sources\"", at->real);
	if (entry != NULL && git_tree_entry_filemode(entry) != GIT_FILEMODE_LINK)
		KB_PASS(take_committed(&taken, self, here, entry, at, mode, err));
	return !taken && admit_loose(self, at, entry != NULL, mode) ? take_working_copy(self, at, mode, err) : KB_OK;
}

static kb_status walk(capture *self, const place *here, const node *folder, kb_error *err);

/* Start again from the top, so that the trees on the way to the target join the proof. */
static kb_status follow(capture *self, const node *at, const char *target, bool committed, kb_error *err)
{
	node start = {at->path, "", NULL, at->links + 1, at->loose || !committed};
	size_t before = self->out.proven;
	char real[PATH_MAX];

	if (!kb_link_follow(real, at->real, target, at->rest))
		return kb_fail(
		        err, KB_EINPUT,
		        "%s: is a link to %s, which is not a plain path within the repository; commit what it leads to, "
		        "list that under \"repositories\", or leave the link out of \"sources\"",
		        at->real, target);
	if (start.links > KB_LINKS_MAX || real[0] == '\0' || kb_path_within(at->real, real))
		return kb_fail(err, KB_EINPUT, "%s: is a link that leads back to itself; leave it out of \"sources\"",
		               at->real);
	start.rest = real;
	KB_PASS(walk(self, &self->root, &start, err));
	return self->out.proven > before ? kb_collect_link(&self->out, at->real, target, err) : KB_OK;
}

/* `*handled` is false if a file or folder has taken a committed link's place. */
static kb_status visit_link(bool *handled, capture *self, const place *here, const git_tree_entry *entry,
                            const node *at, const char *disk_path, mode_t mode, kb_error *err)
{
	bool is_committed = entry != NULL && git_tree_entry_filemode(entry) == GIT_FILEMODE_LINK, clean = false;
	char working[PATH_MAX] = "";
	kb_buf target = {0};
	kb_status rc = KB_OK;

	*handled = true;
	if (S_ISLNK(mode) && readlink(disk_path, working, sizeof working - 1) < 0)
		return kb_fail_errno(err, at->real);
	if ((entry == NULL && is_ignored(self, here, at)) ||
	    (S_ISLNK(mode) && !kb_path_is_folder(disk_path) && !(match(self, at->path, false) & KB_MATCH_WITHIN)))
		return KB_OK;
	if (is_committed) {
		KB_TRY(read_blob(&target, here, entry, at, err));
		/* With core.symlinks off, a link is checked out as a file that holds its target. */
		clean = mode == 0       ? here->sparse
		        : S_ISLNK(mode) ? kb_text_equal(working, kb_buf_text(&target))
		                        : S_ISREG(mode) && kb_worktree_has_blob(here->git, at->real + here->git_offset,
		                                                                git_tree_entry_id(entry));
	}
	if (clean)
		rc = follow(self, at, kb_buf_text(&target), true, err);
	else if (!S_ISLNK(mode))
		*handled = false;
	else if (admit_loose(self, at, entry != NULL, mode))
		rc = follow(self, at, working, false, err);
	else
		match(self, at->path, true);
done:
	kb_buf_dispose(&target);
	return rc;
}

/* A submodule is proven through the commit that its parent names. */
static kb_status walk_submodule(capture *self, const git_tree_entry *entry, const node *at, const char *disk_path,
                                kb_error *err)
{
	place inner = {.git_offset = strlen(at->real) + 1};
	git_commit *commit = NULL;
	size_t before = self->out.proven;
	kb_status rc;

	if (git_repository_open_ext(&inner.git, disk_path, GIT_REPOSITORY_OPEN_NO_SEARCH, NULL) != 0 ||
	    git_commit_lookup(&commit, inner.git, git_tree_entry_id(entry)) != 0 ||
	    git_commit_tree(&inner.tree, commit) != 0)
		KB_TRY(kb_fail(
		        err, KB_EINPUT, "%s: %s", at->real,
		        inner.git == NULL && git_error_last() != NULL &&
		                        strstr(git_error_last()->message, "refstorage") != NULL
		                ? "the submodule keeps its branches as a reftable; run git refs migrate --ref-format=files in it"
		                : "the submodule is not checked out; run git submodule update --init --recursive"));
	inner.sparse = kb_worktree_is_sparse(inner.git);
	KB_TRY(walk(self, &inner, at, err));
	if (self->out.proven > before)
		rc = kb_collect_object(&self->out, inner.git, git_tree_entry_id(entry), err);
done:
	git_tree_free(inner.tree);
	git_commit_free(commit);
	git_repository_free(inner.git);
	return rc;
}

static kb_status visit_folder(capture *self, const place *here, const git_tree_entry *entry, const node *at,
                              const char *disk_path, kb_error *err)
{
	place inner = {here->git, here->git_offset, NULL, here->sparse};
	kb_status rc;

	if (entry == NULL && !(match(self, at->path, false) & KB_MATCH_BELOW) && is_ignored(self, here, at))
		return KB_OK;
	if (entry != NULL && git_tree_entry_type(entry) == GIT_OBJECT_COMMIT)
		return walk_submodule(self, entry, at, disk_path, err);
	if (entry != NULL && git_tree_lookup(&inner.tree, here->git, git_tree_entry_id(entry)) != 0)
		return kb_fail_git(err, at->real);
	rc = walk(self, &inner, at, err);
	git_tree_free(inner.tree);
	return rc;
}

/* One name may be a file on one side and a folder on the other, so both readings are visited. */
static kb_status visit(capture *self, const place *here, const node *at, kb_error *err)
{
	const char *name = kb_path_name(at->real);
	const git_tree_entry *entry = here->tree != NULL ? git_tree_entry_byname(here->tree, name) : NULL;
	bool is_blob = entry != NULL && git_tree_entry_type(entry) == GIT_OBJECT_BLOB, handled = false;
	char disk_path[PATH_MAX];
	struct stat info;
	mode_t mode;

	KB_PASS(kb_cancel_check(err));
	if (match(self, at->path, false) == 0 || (entry == NULL && kb_text_equal(name, ".git")))
		return KB_OK;
	KB_PASS(kb_path_join(disk_path, self->top, at->real, err));
	mode = lstat(disk_path, &info) == 0 ? info.st_mode : 0;
	if (S_ISLNK(mode) || (is_blob && git_tree_entry_filemode(entry) == GIT_FILEMODE_LINK))
		KB_PASS(visit_link(&handled, self, here, entry, at, disk_path, mode, err));
	if (handled)
		return KB_OK;
	if (is_blob || (mode != 0 && !S_ISDIR(mode)))
		KB_PASS(visit_file(self, here, is_blob ? entry : NULL, at, S_ISDIR(mode) ? 0 : mode, err));
	if ((entry != NULL && !is_blob) || S_ISDIR(mode))
		KB_PASS(visit_folder(self, here, is_blob ? NULL : entry, at, disk_path, err));
	return KB_OK;
}

static kb_status visit_child(capture *self, const place *here, const node *folder, const char *name, kb_error *err)
{
	const char *slash = folder->rest != NULL ? strchr(folder->rest, '/') : NULL;
	char path[PATH_MAX], real[PATH_MAX];
	node child = {folder->rest != NULL ? folder->path : path, real, slash != NULL ? slash + 1 : NULL, folder->links,
	              folder->loose};

	KB_PASS(kb_path_join(path, folder->path, name, err));
	KB_PASS(kb_path_join(real, folder->real, name, err));
	return visit(self, here, &child, err);
}

static kb_status list_names(kb_list *names, const capture *self, const place *here, const node *folder, kb_error *err)
{
	char disk_path[PATH_MAX];

	if (folder->rest != NULL) {
		kb_list_printf(names, "%.*s", (int)strcspn(folder->rest, "/"), folder->rest);
		return kb_list_check(names, err);
	}
	KB_PASS(kb_path_join(disk_path, self->top, folder->real, err));
	if (kb_path_is_folder(disk_path))
		KB_PASS(kb_folder_list(names, disk_path, err));
	for (size_t i = 0; here->tree != NULL && i < git_tree_entrycount(here->tree); i++)
		kb_list_add(names, git_tree_entry_name(git_tree_entry_byindex(here->tree, i)));
	kb_list_sort(names);
	return kb_list_check(names, err);
}

static kb_status walk(capture *self, const place *here, const node *folder, kb_error *err)
{
	size_t before = self->out.proven;
	kb_list names = {0};
	kb_status rc;

	KB_TRY(list_names(&names, self, here, folder, err));
	for (size_t i = 0; i < names.count; i++)
		if (i == 0 || !kb_text_equal(names.items[i - 1], names.items[i]))
			KB_TRY(visit_child(self, here, folder, names.items[i], err));
	if (self->out.proven > before && here->tree != NULL)
		rc = kb_collect_object(&self->out, here->git, git_tree_id(here->tree), err);
done:
	kb_list_dispose(&names);
	return rc;
}

static kb_status report_dirty(const capture *self, kb_error *err)
{
	enum { SHOWN = 6 };
	const kb_capture_options *options = &self->out.options;
	kb_buf names = {0};
	kb_status rc;

	for (size_t i = 0; i < self->dirty.count && i < SHOWN; i++)
		kb_buf_printf(&names, "%s%s", i > 0 ? ", " : "", self->dirty.items[i]);
	if (self->dirty.count > SHOWN)
		kb_buf_printf(&names, " and %zu more", self->dirty.count - SHOWN);
	rc = kb_list_check(&self->dirty, err);
	if (self->dirty.count > 0 && options->allow_dirty)
		kb_notify(options->listener, KB_NOTICE_WARNING, "taken from the working tree, and so unproven: %s",
		          kb_buf_text(&names));
	else if (self->dirty.count > 0)
		rc = kb_fail(err, KB_EINPUT, "not as committed: %s; commit, or pack unproven copies with --allow-dirty",
		             kb_buf_text(&names));
	kb_buf_dispose(&names);
	return rc;
}

static kb_status resolve_patterns(capture *self, const char *folder, const kb_list *given, kb_error *err)
{
	char path[PATH_MAX], composed[PATH_MAX];

	KB_PASS(kb_list_check(given, err));
	for (size_t i = 0; i < given->count; i++) {
		if (!kb_path_resolve(path, folder, given->items[i]))
			return kb_fail(
			        err, KB_EINPUT,
			        "sources: %s: leaves the repository; give a path relative to the spec, or list another one under \"repositories\"",
			        given->items[i]);
		kb_list_add(&self->patterns, kb_name_compose(composed, path));
	}
	if ((self->used = calloc(given->count + 1, sizeof *self->used)) == NULL)
		return kb_fail_memory(err);
	return kb_list_check(&self->patterns, err);
}

static kb_status check_used(const capture *self, const kb_list *given, kb_error *err)
{
	for (size_t i = 0; i < given->count; i++)
		if (!self->used[i])
			return kb_fail(err, KB_EINPUT, "%s: %s: matches no file; paths are relative to the spec",
			               i < self->first_generated ? "sources" : "generated", given->items[i]);
	return KB_OK;
}

kb_status kb_capture(kb_plan *plan, kb_arena *arena, const char *bag, const kb_selection *selection, kb_error *err)
{
	const kb_repository *repository = selection->repository;
	const git_commit *commit = selection->options.anonymous ? NULL : repository->head;
	capture self = {
	        .out = {selection->options, bag, arena, kb_repository_pin(repository, commit, selection->name, arena),
	                &plan->executable, 0},
	        .top = repository->top,
	        .root = {.git = repository->git,
	                 .sparse = repository->git != NULL && kb_worktree_is_sparse(repository->git)},
	        .first_generated = selection->patterns.count,
	};
	kb_list given = {0};
	kb_status rc;

	kb_list_extend(&given, &selection->patterns);
	kb_list_extend(&given, &selection->generated);
	KB_TRY(resolve_patterns(&self, repository->folder, &given, err));
	if (repository->head != NULL && git_commit_tree(&self.root.tree, repository->head) != 0)
		KB_TRY(kb_fail_git(err, "HEAD"));
	KB_TRY(walk(&self, &self.root, &(node){.path = "", .real = ""}, err));
	KB_TRY(check_used(&self, &given, err));
	KB_TRY(report_dirty(&self, err));
	if (selection->options.by_reference && self.out.pin.references.count == 0)
		KB_TRY(kb_fail(err, KB_EINPUT,
		               "--by-reference: no source is committed, so there is nothing to refer to"));
	if (commit != NULL)
		KB_TRY(kb_collect_object(&self.out, repository->git, git_commit_id(commit), err));
	KB_PUSH(arena, &plan->pins, self.out.pin);
	rc = kb_arena_check(arena, err);
done:
	git_tree_free(self.root.tree);
	kb_list_dispose(&given);
	kb_list_dispose(&self.patterns);
	kb_list_dispose(&self.dirty);
	free(self.used);
	return rc;
}
