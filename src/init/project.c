#include "init/project.h"

#include "archive/name.h"
#include "checkout/commit.h"
#include "checkout/repository.h"
#include "checkout/worktree.h"
#include "formats/regex.h"
#include "spec/spec.h"

#include <sys/stat.h>

enum { ENTRIES_MAX = 100000 };

bool kb_has_ending(const char *name, const char *endings)
{
	for (; *endings != '\0'; endings += strspn(endings, " ")) {
		size_t len = strcspn(endings, " ");

		if (strlen(name) >= len && strncmp(name + strlen(name) - len, endings, len) == 0)
			return true;
		endings += len;
	}
	return false;
}

bool kb_lies_in(const char *path, const char *folder)
{
	return folder[0] == '\0' || kb_path_within(path, folder);
}

static bool holds(const kb_project *project, const char *path, const char *name)
{
	char inner[PATH_MAX], whole[PATH_MAX];

	return kb_path_try_join(inner, path, name) && kb_path_try_join(whole, project->top, inner) &&
	       kb_path_exists(whole);
}

static bool looks_built(const kb_project *project, const char *path, bool is_folder)
{
	if (!is_folder)
		return kb_file_is_elf(project->top, path);
	return kb_text_equal(kb_path_name(path), "build") || kb_has_ending(path, "__pycache__ .egg-info") ||
	       holds(project, path, "pyvenv.cfg") || holds(project, path, "conda-meta") ||
	       holds(project, path, "CMakeCache.txt");
}

/* What is committed, and code that is yet to be. Before the first commit, all that does not look built or secret. */
static bool is_source(const kb_project *project, const kb_repository *repository, kb_project_file entry, bool is_folder)
{
	const char *name = kb_path_name(entry.path);
	char composed[PATH_MAX];
	kb_error ignored;
	bool is_committed = project->folder[0] == '\0' ? repository->head != NULL
	                                               : kb_commit_has(repository->head, project->folder);

	if (name[0] == '.' || kb_text_equal(name, KB_SPEC_NAME) ||
	    kb_name_check(kb_name_compose(composed, name), &ignored) != KB_OK || kb_has_ending(name, ".tar .key .pub"))
		return false;
	if (entry.submodule != NULL || kb_commit_has(repository->head, entry.path))
		return true;
	if (!kb_lies_in(entry.path, project->folder) || looks_built(project, entry.path, is_folder) ||
	    (is_committed && !is_folder &&
	     !kb_has_ending(name, KB_C_FAMILY " .py .sh akefile CMakeLists.txt pyproject.toml")))
		return false;
	return repository->git == NULL || !kb_worktree_ignores(repository->git, entry.path);
}

/* Breadth first, so that the project's own program is found before an example deep in a library. */
static kb_status walk(kb_project *project, const kb_repository *repository, const char *start, kb_error *err)
{
	KB_ARRAY(kb_project_file) queue = {0};
	kb_arena *arena = &project->arena;

	KB_PUSH(arena, &queue, (kb_project_file){.path = start});
	for (size_t i = 0; i < queue.count && queue.count + project->files.count < ENTRIES_MAX; i++) {
		const kb_project_file folder = queue.items[i];
		const char *place = kb_arena_printf(arena, "%s/%s", project->top, folder.path);
		kb_list names = {0};
		kb_status rc = kb_folder_list(&names, place, err);

		for (size_t j = 0; j < names.count; j++) {
			kb_project_file entry = {kb_arena_printf(arena, "%s%s%s", folder.path,
			                                         folder.path[0] != '\0' ? "/" : "", names.items[j]),
			                         .submodule = folder.submodule};
			struct stat info;

			if (kb_text_equal(entry.path, project->folder) ||
			    lstat(kb_arena_printf(arena, "%s/%s", place, names.items[j]), &info) != 0 ||
			    !is_source(project, repository, entry, S_ISDIR(info.st_mode)))
				continue;
			if (S_ISDIR(info.st_mode) && entry.submodule == NULL && holds(project, entry.path, ".git"))
				entry.submodule = entry.path;
			if (S_ISDIR(info.st_mode))
				KB_PUSH(arena, &queue, entry);
			else if (S_ISREG(info.st_mode) || S_ISLNK(info.st_mode))
				KB_PUSH(arena, &project->files, entry);
		}
		kb_list_dispose(&names);
		KB_PASS(i == 0 ? rc : kb_cancel_check(err));
	}
	return kb_arena_check(arena, err);
}

kb_status kb_project_open(kb_project *project, const char *folder, kb_error *err)
{
	kb_repository repository = {0};
	kb_status rc;

	KB_TRY(kb_repository_open(&repository, folder, true, err));
	project->top = kb_arena_copy(&project->arena, repository.top);
	project->folder = kb_arena_copy(&project->arena, repository.folder);
	KB_TRY(walk(project, &repository, project->folder, err));
	if (project->folder[0] != '\0')
		KB_TRY(walk(project, &repository, "", err));
	for (size_t i = 0; i < project->files.count; i++)
		KB_TRY(kb_index_set(&project->places, project->files.items[i].path, i, err));
done:
	kb_repository_dispose(&repository);
	return rc;
}

void kb_project_dispose(kb_project *project)
{
	kb_index_dispose(&project->places);
	kb_arena_dispose(&project->arena);
}

kb_project_file *kb_project_at(const kb_project *project, const char *folder, const char *name)
{
	char path[PATH_MAX];

	return kb_path_resolve(path, folder, name) && kb_index_has(&project->places, path)
	               ? &project->files.items[kb_index_get(&project->places, path)]
	               : NULL;
}

kb_project_file *kb_project_above(kb_project *project, const char *folder, const char *names)
{
	kb_project_file *found = NULL;
	kb_list each = {0};

	kb_list_words(&each, names);
	for (;; folder = kb_project_parent(project, folder)) {
		for (size_t i = 0; found == NULL && i < each.count; i++)
			found = kb_project_at(project, folder, each.items[i]);
		if (found != NULL || folder[0] == '\0')
			break;
	}
	kb_list_dispose(&each);
	return found;
}

kb_project_file *kb_project_find(kb_project *project, const char *endings, const char *text)
{
	KB_EACH (file, project->files)
		if (kb_project_owns(project, file) && kb_has_ending(file->path, endings) &&
		    strstr(kb_project_text(project, file), text) != NULL)
			return file;
	return NULL;
}

bool kb_project_owns(const kb_project *project, const kb_project_file *file)
{
	return file->submodule == NULL && kb_lies_in(file->path, project->folder);
}

const char *kb_project_text(kb_project *project, kb_project_file *file)
{
	kb_buf raw = {0}, text = {0};
	kb_error ignored;

	if (file->text != NULL)
		return file->text;
	if (kb_file_read_beneath(&raw, project->top, file->path, 4 * KB_MIB, &ignored) == KB_OK)
		kb_regex_prepare(&text, &raw, &ignored);
	kb_buf_dispose(&raw);
	return file->text = kb_text_or(kb_arena_take(&project->arena, &text), "");
}

const char *kb_project_parent(kb_project *project, const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash != NULL ? kb_arena_printf(&project->arena, "%.*s", (int)(slash - path), path) : "";
}

const char *kb_project_way(kb_project *project, const char *from, const char *path)
{
	kb_buf way = {0};

	for (; !kb_lies_in(path, from); from = kb_project_parent(project, from))
		kb_buf_puts(&way, "../");
	path += strlen(from);
	kb_buf_puts(&way, path + (path[0] == '/'));
	if (kb_text_ends(kb_buf_text(&way), "/"))
		kb_buf_truncate(&way, way.len - 1);
	return kb_text_or(kb_arena_take(&project->arena, &way), ".");
}
