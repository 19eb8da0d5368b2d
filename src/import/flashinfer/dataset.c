#include "import/flashinfer/dataset.h"

#include "archive/layout.h"
#include "archive/name.h"
#include "base/tree.h"
#include "checkout/commit.h"
#include "import/problem.h"
#include "model/paths.h"
#include "proof/pointer.h"

#include <stdlib.h>
#include <strings.h>

#define DOCUMENT_MAX (64 * KB_MIB)

static const char *const part_folders[] = {"definitions", "solutions"};

static bool has_folder(const char *root, const char *name)
{
	char path[PATH_MAX];

	return kb_path_try_join(path, root, name) && kb_path_is_folder(path);
}

bool kb_dataset_find_root(char out[PATH_MAX], const char *folder)
{
	if (realpath(folder, out) == NULL)
		return false;
	while (!has_folder(out, part_folders[KB_DEFINITIONS]) || !has_folder(out, part_folders[KB_SOLUTIONS])) {
		if (kb_text_equal(out, "/"))
			return false;
		kb_path_parent(out, out);
	}
	return true;
}

/* A download from a model hub has a link in place of each file. */
static kb_status list_file(const char *relative, const struct stat *info, void *list, kb_error *err)
{
	const char *ending = kb_text_or(strrchr(relative, '.'), "");

	if ((S_ISREG(info->st_mode) || S_ISLNK(info->st_mode)) && !kb_name_is_ignored(relative) &&
	    (kb_name_is_json(relative) || strcasecmp(ending, ".jsonl") == 0))
		kb_list_add(list, relative);
	return kb_list_check(list, err);
}

kb_status kb_dataset_list(kb_list *out, const char *root, const char *folder, kb_error *err)
{
	return kb_tree_walk(root, folder, list_file, out, err);
}

static kb_status list_loose(kb_dataset *self, kb_error *err)
{
	kb_list names = {0};
	kb_status rc = kb_folder_list(&names, self->root, err);

	for (size_t i = 0; i < names.count; i++)
		for (size_t part = 0; part < KB_DATASET_PARTS && kb_name_is_json(names.items[i]); part++)
			kb_list_add(&self->files[part], names.items[i]);
	kb_list_dispose(&names);
	return rc;
}

kb_status kb_dataset_open(kb_dataset *out, kb_importer *importer, const char *folder, kb_error *err)
{
	kb_repository *clone = &importer->clone;
	bool is_laid_out = true;

	out->clone = clone;
	if ((out->documents = json_object()) == NULL)
		return kb_fail_memory(err);
	if (clone->git != NULL) {
		KB_PASS(kb_path_join(out->root, clone->top, clone->folder, err));
		if (git_repository_is_bare(clone->git) || !has_folder(out->root, part_folders[KB_DEFINITIONS]) ||
		    !has_folder(out->root, part_folders[KB_SOLUTIONS]))
			return kb_fail(err, KB_EINPUT,
			               "the clone of --repo has no definitions/ and solutions/ in its working tree");
	} else if (!(is_laid_out = kb_dataset_find_root(out->root, folder)) && realpath(folder, out->root) == NULL) {
		return kb_fail_errno(err, folder);
	}
	KB_PASS(kb_importer_find_clone(importer, out->root, err));
	for (size_t part = 0; is_laid_out && part < KB_DATASET_PARTS; part++)
		KB_PASS(kb_dataset_list(&out->files[part], out->root, part_folders[part], err));
	return is_laid_out ? KB_OK : list_loose(out, err);
}

void kb_dataset_dispose(kb_dataset *dataset)
{
	for (size_t part = 0; part < KB_DATASET_PARTS; part++)
		kb_list_dispose(&dataset->files[part]);
	json_decref(dataset->documents);
}

static const json_t *document_at(kb_dataset *self, const char *path)
{
	json_t *document = json_object_get(self->documents, path);
	char whole[PATH_MAX];
	kb_buf text = {0};
	struct stat info;
	kb_error why;

	if (document != NULL)
		return document;
	/* A pipe would never end. */
	if (kb_path_join(whole, self->root, path, &why) != KB_OK || stat(whole, &info) != 0 || !S_ISREG(info.st_mode))
		return NULL;
	if (kb_text_load(&text, whole, DOCUMENT_MAX, &why) != KB_OK)
		document = json_string("cannot be read as text");
	else if (kb_json_parse_saved(&document, &text, "JSON", &why) != KB_OK)
		document = json_string(why.message);
	kb_buf_dispose(&text);
	return json_object_set_new_nocheck(self->documents, path, document) == 0 ? document : NULL;
}

static bool is_named(const char *path, const char *name)
{
	const char *file = kb_path_name(path);

	return kb_text_starts(file, name) && strcasecmp(file + strlen(name), ".json") == 0;
}

static bool is_wanted(const json_t *document, const char *definition, const char *solution)
{
	if (solution != NULL)
		return kb_json_is(document, "name", solution) && kb_json_is(document, "definition", definition);
	return kb_json_is(document, "name", definition) && json_object_get(document, "reference") != NULL;
}

kb_status kb_dataset_find(kb_dataset_entry *out, kb_dataset *dataset, const char *definition, const char *solution,
                          kb_error *err)
{
	const kb_list *files = &dataset->files[solution != NULL ? KB_SOLUTIONS : KB_DEFINITIONS];
	const char *name = kb_text_or(solution, definition), *noun = solution != NULL ? "solution" : "definition";

	*out = (kb_dataset_entry){0};
	/* A file is nearly always called after what it holds, so the others are read only failing that. */
	for (int reads_all = 0; reads_all < 2 && out->path == NULL; reads_all++)
		for (size_t i = 0; i < files->count; i++) {
			const char *path = files->items[i];
			const json_t *document = reads_all || is_named(path, name) ? document_at(dataset, path) : NULL;

			if (!reads_all && json_is_string(document))
				return kb_fail(err, KB_EINPUT, "%s: %s", path, json_string_value(document));
			if (!is_wanted(document, definition, solution))
				continue;
			if (out->path != NULL && !json_equal(out->document, document))
				return kb_fail(err, KB_EINPUT,
				               "both %s and %s are the %s %s; remove one, and import it again",
				               out->path, path, noun, name);
			if (out->path == NULL)
				*out = (kb_dataset_entry){path, document};
		}
	if (out->path == NULL)
		return kb_fail(
		        err, KB_EINPUT,
		        "the %s %s was not found; import the trace where it lies in its dataset, or name a clone of "
		        "that with --repo",
		        noun, name);
	return KB_OK;
}

/* A file's path in the repository, and in the bundle. */
typedef struct {
	const char *pinned, *member;
} place;

static kb_status place_of(place *out, kb_arena *arena, const kb_dataset *dataset, const char *path, kb_error *err)
{
	const char *folder = dataset->clone->folder;

	out->pinned = kb_arena_printf(arena, "%s%s%s", folder, folder[0] != '\0' ? "/" : "", path);
	out->member = kb_arena_printf(arena, KB_SOURCES KB_MAIN_REPOSITORY "/%s", out->pinned);
	KB_PASS(kb_arena_check(arena, err));
	return kb_name_check(out->member, err);
}

/* Whether the commit has this file, or a Git LFS pointer to it. */
static bool is_committed(bool *is_pointer, const git_commit *commit, const char *path, const kb_file *file)
{
	char pointer[KB_SHA1_HEX + 1] = "";
	git_tree_entry *entry = NULL;
	git_tree *tree = NULL;
	bool found = false;
	kb_error ignored;

	if (commit != NULL && git_commit_tree(&tree, commit) == 0 && git_tree_entry_bypath(&entry, tree, path) == 0 &&
	    git_tree_entry_filemode(entry) != GIT_FILEMODE_LINK) {
		kb_pointer_id(pointer, file, &ignored);
		*is_pointer = git_oid_streq(git_tree_entry_id(entry), pointer) == 0;
		found = *is_pointer || git_oid_streq(git_tree_entry_id(entry), file->git_blob) == 0;
	}
	git_tree_entry_free(entry);
	git_tree_free(tree);
	return found;
}

static kb_status prove(kb_draft *draft, const kb_dataset *dataset, place at, const kb_file *file, kb_error *err)
{
	kb_pin *pin = &draft->result.plan.pins.items[0], whole;
	const git_commit *head = dataset->clone->head;
	kb_arena *arena = &draft->result.arena;
	bool is_pointer = false;
	kb_blob blob = {0};
	kb_status rc;

	if (!is_committed(&is_pointer, head, at.pinned, file)) {
		KB_PUSH(arena, &pin->unproven, at.pinned);
		return KB_OK;
	}
	whole = kb_repository_pin(dataset->clone, head, KB_MAIN_REPOSITORY, arena);
	pin->commit = whole.commit;
	pin->url = whole.url;
	rc = kb_commit_read(&blob, &draft->files, head, at.pinned, err);
	if (is_pointer)
		KB_PUSH(arena, &pin->lfs, at.pinned);
	if (blob.executable)
		KB_PUSH(arena, &draft->result.plan.executable, at.member + strlen(KB_PAYLOAD));
	kb_buf_dispose(&blob.data);
	return rc;
}

kb_status kb_dataset_pack(const char **sha256, kb_draft *draft, const kb_dataset *dataset, const char *path,
                          kb_error *err)
{
	char whole[PATH_MAX], real[PATH_MAX], folder[PATH_MAX];
	kb_arena *arena = &draft->result.arena;
	place at;

	KB_PASS(place_of(&at, arena, dataset, path, err));
	if (kb_fileset_find(&draft->files, at.member) == NULL) {
		KB_PASS(kb_path_join(whole, dataset->root, path, err));
		if (realpath(whole, real) == NULL)
			return kb_fail_errno(err, path);
		KB_PASS(kb_fileset_put_file(&draft->files, at.member, kb_path_parent(folder, real), kb_path_name(real),
		                            err));
		KB_PASS(prove(draft, dataset, at, kb_fileset_find(&draft->files, at.member), err));
	}
	if (sha256 != NULL)
		*sha256 = kb_arena_copy(arena, kb_fileset_find(&draft->files, at.member)->sha256);
	return kb_arena_check(arena, err);
}

kb_status kb_dataset_pack_text(kb_draft *draft, const kb_dataset *dataset, const char *path, const char *text,
                               kb_error *err)
{
	kb_arena *arena = &draft->result.arena;
	place at;

	KB_PASS(place_of(&at, arena, dataset, path, err));
	if (kb_fileset_find(&draft->files, at.member) != NULL)
		return kb_fail(err, KB_EINPUT, "there are two files called %s", path);
	KB_PUSH(arena, &draft->result.plan.pins.items[0].unproven, at.pinned);
	return kb_fileset_put(&draft->files, at.member, text, strlen(text), err);
}

kb_status kb_dataset_pin(kb_draft *draft, const kb_dataset *dataset, kb_error *err)
{
	static const char *const licences[] = {"LICENSE", "LICENSE.md", "LICENSE.txt", "LICENCE", "NOTICE"};
	kb_arena *arena = &draft->result.arena;
	char path[PATH_MAX];
	struct stat info;

	KB_PUSH(arena, &draft->result.plan.pins, kb_repository_pin(NULL, NULL, KB_MAIN_REPOSITORY, arena));
	KB_PASS(kb_arena_check(arena, err));
	/* No link is followed here, because nothing in the content would show that it is a licence. */
	for (size_t i = 0; i < KB_COUNT(licences); i++)
		if (kb_path_join(path, dataset->root, licences[i], err) == KB_OK && lstat(path, &info) == 0 &&
		    S_ISREG(info.st_mode))
			KB_PASS(kb_dataset_pack(NULL, draft, dataset, licences[i], err));
	return KB_OK;
}
