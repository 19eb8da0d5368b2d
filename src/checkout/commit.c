#include "checkout/commit.h"

#include "base/error.h"
#include "base/text.h"
#include "checkout/repository.h"
#include "model/paths.h"
#include "proof/link.h"

#include <stdio.h>
#include <strings.h>
#include <sys/stat.h>

/* The id at `path`, which stays zero if there is none. */
static kb_status id_at(git_oid *out, const git_commit *commit, const char *path, kb_error *err)
{
	git_tree_entry *entry = NULL;
	git_tree *tree = NULL;
	int code = git_commit_tree(&tree, commit) != 0 ? GIT_ERROR : git_tree_entry_bypath(&entry, tree, path);

	*out = code == 0 ? *git_tree_entry_id(entry) : (git_oid){0};
	git_tree_entry_free(entry);
	git_tree_free(tree);
	return code == 0 || code == GIT_ENOTFOUND ? KB_OK : kb_fail_git(err, path);
}

bool kb_commit_has(const git_commit *commit, const char *path)
{
	kb_error ignored;
	git_oid id;

	return commit != NULL && id_at(&id, commit, path, &ignored) == KB_OK && !git_oid_is_zero(&id);
}

static kb_status list(kb_list *names, const git_commit *commit, const char *folder, bool regular_only, kb_error *err)
{
	git_oid id = *git_commit_tree_id(commit);
	git_tree *tree;

	if (folder[0] != '\0')
		KB_PASS(id_at(&id, commit, folder, err));
	if (git_oid_is_zero(&id))
		return KB_OK;
	if (git_tree_lookup(&tree, git_commit_owner(commit), &id) != 0)
		return kb_fail_git(err, folder);
	for (size_t i = 0; i < git_tree_entrycount(tree); i++) {
		const git_tree_entry *entry = git_tree_entry_byindex(tree, i);

		if (!regular_only || S_ISREG(git_tree_entry_filemode(entry)))
			kb_list_add(names, git_tree_entry_name(entry));
	}
	git_tree_free(tree);
	return kb_list_check(names, err);
}

kb_status kb_commit_list(kb_list *names, const git_commit *commit, const char *folder, kb_error *err)
{
	return list(names, commit, folder, false, err);
}

static bool is_licence(const char *name)
{
	static const char *const stems[] = {"license", "licence", "copying"};
	size_t len = strcspn(name, ".-");

	for (size_t i = 0; i < KB_COUNT(stems); i++)
		if (len == strlen(stems[i]) && strncasecmp(name, stems[i], len) == 0)
			return !kb_text_ends(name, ".py");
	return false;
}

kb_status kb_commit_licences(kb_list *paths, const git_commit *commit, const char *folder, kb_error *err)
{
	size_t before = paths->count;
	char parent[PATH_MAX];
	kb_list names = {0};
	kb_status rc = list(&names, commit, folder, true, err);

	for (size_t i = 0; i < names.count; i++)
		if (is_licence(names.items[i]))
			kb_list_printf(paths, "%s%s%s", folder, folder[0] != '\0' ? "/" : "", names.items[i]);
	kb_list_dispose(&names);
	if (rc != KB_OK || paths->count > before || !kb_path_resolve(parent, folder, ".."))
		return rc;
	return kb_commit_licences(paths, commit, parent, err);
}

static kb_status add_object(kb_fileset *proof, git_repository *git, const git_oid *id, kb_error *err)
{
	char path[64];
	kb_buf body = {0};
	kb_status rc;

	if (proof == NULL)
		return KB_OK;
	snprintf(path, sizeof path, KB_GIT_OBJECTS "%s", git_oid_tostr_s(id));
	KB_TRY(kb_git_object_read(&body, git, id, err));
	rc = kb_fileset_put_buf(proof, path, &body, err);
done:
	kb_buf_dispose(&body);
	return rc;
}

/* Where a read has got to. Paths start at the top of the outermost repository. */
typedef struct {
	const git_commit *top;
	const char *path;
	kb_fileset *proof;
	int links;
} reading;

static kb_status read_from(kb_blob *out, const reading *self, const git_commit *commit, const char *rest,
                           kb_error *err);

static kb_status read_in_submodule(kb_blob *out, const reading *self, const git_oid *id, const char *rest,
                                   kb_error *err)
{
	const char *top = git_repository_workdir(git_commit_owner(self->top));
	char folder[2 * PATH_MAX];
	git_repository *git = NULL;
	git_commit *commit = NULL;
	kb_status rc;

	snprintf(folder, sizeof folder, "%s%.*s", top != NULL ? top : "", (int)(rest - self->path), self->path);
	if (top == NULL || git_repository_open_ext(&git, folder, GIT_REPOSITORY_OPEN_NO_SEARCH, NULL) != 0 ||
	    git_commit_lookup(&commit, git, id) != 0)
		rc = kb_fail(err, KB_EINPUT, "%s: the submodule is not checked out; run git submodule update --init",
		             self->path);
	else
		rc = read_from(out, self, commit, rest, err);
	git_commit_free(commit);
	git_repository_free(git);
	return rc;
}

static kb_status no_file(const reading *self, kb_error *err)
{
	return kb_fail(err, KB_ECLAIM, "%s: is not a regular file in commit %s", self->path,
	               git_oid_tostr_s(git_commit_id(self->top)));
}

static kb_status read_behind_link(kb_blob *out, const reading *self, git_repository *git, const git_oid *id,
                                  const char *rest, kb_error *err)
{
	char link[PATH_MAX], path[PATH_MAX];
	kb_buf target = {0};
	kb_status rc;

	snprintf(link, sizeof link, "%.*s", (int)(rest - self->path) - (*rest != '\0'), self->path);
	KB_TRY(kb_git_object_read(&target, git, id, err));
	if (self->links == KB_LINKS_MAX || !kb_link_follow(path, link, kb_buf_text(&target), rest))
		rc = no_file(self, err);
	else
		rc = read_from(out, &(reading){self->top, path, NULL, self->links + 1}, self->top, path, err);
done:
	kb_buf_dispose(&target);
	return rc;
}

/* `rest` is the end of the path, which lies within `commit`. */
static kb_status read_from(kb_blob *out, const reading *self, const git_commit *commit, const char *rest, kb_error *err)
{
	git_repository *git = git_commit_owner(commit);
	git_oid id = *git_commit_tree_id(commit);
	git_filemode_t mode = GIT_FILEMODE_TREE;

	KB_PASS(add_object(self->proof, git, git_commit_id(commit), err));
	while (mode == GIT_FILEMODE_TREE && *rest != '\0') {
		size_t len = strcspn(rest, "/");
		const git_tree_entry *entry;
		char name[PATH_MAX];
		git_tree *tree;

		KB_PASS(add_object(self->proof, git, &id, err));
		if (git_tree_lookup(&tree, git, &id) != 0)
			return kb_fail_git(err, self->path);
		snprintf(name, sizeof name, "%.*s", (int)len, rest);
		rest += len + (rest[len] == '/');
		entry = git_tree_entry_byname(tree, name);
		mode = entry != NULL ? git_tree_entry_filemode(entry) : GIT_FILEMODE_UNREADABLE;
		id = entry != NULL ? *git_tree_entry_id(entry) : id;
		git_tree_free(tree);
	}
	if (mode == GIT_FILEMODE_COMMIT && *rest != '\0')
		return read_in_submodule(out, self, &id, rest, err);
	if (mode == GIT_FILEMODE_LINK && self->proof == NULL)
		return read_behind_link(out, self, git, &id, rest, err);
	if (!S_ISREG(mode) || *rest != '\0')
		return no_file(self, err);
	out->executable = mode == GIT_FILEMODE_BLOB_EXECUTABLE;
	return kb_git_object_read(&out->data, git, &id, err);
}

kb_status kb_commit_read(kb_blob *out, kb_fileset *proof, const git_commit *commit, const char *path, kb_error *err)
{
	return read_from(out, &(reading){commit, path, proof, 0}, commit, path, err);
}

typedef struct {
	const git_oid *id;
	const git_commit *child;
	char path[PATH_MAX];
} move_search;

static int note_if_moved(const char *folder, const git_tree_entry *entry, void *context)
{
	move_search *search = context;

	if (!git_oid_equal(git_tree_entry_id(entry), search->id))
		return 0;
	snprintf(search->path, sizeof search->path, "%s%s", folder, git_tree_entry_name(entry));
	return kb_commit_has(search->child, search->path) ? 0 : GIT_EUSER;
}

/* Whether the parent has the child's file already, in the same place or in one that the child left. */
static kb_status inherits(bool *out, char path[PATH_MAX], const git_oid *id, const git_commit *child,
                          const git_commit *parent, kb_error *err)
{
	move_search search = {.id = id, .child = child};
	git_tree *tree;
	git_oid before;

	KB_PASS(id_at(&before, parent, path, err));
	*out = git_oid_equal(&before, id);
	if (*out || !git_oid_is_zero(&before))
		return KB_OK;
	if (git_commit_tree(&tree, parent) != 0)
		return kb_fail_git(err, path);
	*out = git_tree_walk(tree, GIT_TREEWALK_PRE, note_if_moved, &search) == GIT_EUSER;
	git_tree_free(tree);
	if (*out)
		memcpy(path, search.path, PATH_MAX);
	return KB_OK;
}

/* Leaves `*out` NULL if no parent has the file as `commit` does. */
static kb_status step_back(git_commit **out, char path[PATH_MAX], const git_oid *id, const git_commit *commit,
                           kb_error *err)
{
	/* libgit2 from 1.7 hides the parents of a shallow clone's oldest commit, but the header still names them. */
	bool cut_off =
	        git_commit_parentcount(commit) == 0 && strstr(git_commit_raw_header(commit), "\nparent ") != NULL;
	bool same = false;

	*out = NULL;
	for (unsigned i = 0; !same && !cut_off && i < git_commit_parentcount(commit); i++) {
		git_commit *parent = NULL;
		kb_status rc = KB_OK;

		cut_off = git_commit_parent(&parent, commit, i) != 0;
		if (!cut_off)
			rc = inherits(&same, path, id, commit, parent, err);
		if (rc == KB_OK && same)
			*out = parent;
		else
			git_commit_free(parent);
		KB_PASS(rc);
	}
	if (cut_off)
		return kb_fail(
		        err, KB_EINPUT,
		        "the clone is shallow, and ends before it shows which commit wrote %s; run git fetch --unshallow",
		        path);
	return KB_OK;
}

kb_status kb_commit_find_writer(git_commit **out, char path[PATH_MAX], const git_commit *start, kb_error *err)
{
	git_commit *commit = NULL, *earlier;
	git_oid id;
	kb_status rc;

	*out = NULL;
	KB_PASS(id_at(&id, start, path, err));
	if (git_commit_dup(&earlier, (git_commit *)start) != 0)
		return kb_fail_git(err, path);
	while (earlier != NULL) {
		git_commit_free(commit);
		commit = earlier;
		KB_TRY(kb_cancel_check(err));
		KB_TRY(step_back(&earlier, path, &id, commit, err));
	}
	*out = commit;
	return KB_OK;
done:
	git_commit_free(commit);
	return rc;
}
