#include "init/scan.h"

#include "archive/name.h"
#include "base/error.h"
#include "checkout/commit.h"
#include "checkout/repository.h"
#include "checkout/worktree.h"
#include "spec/spec.h"

#include <stdio.h>
#include <sys/stat.h>

enum { FILES_MAX = 2000 };

static bool has_ending(const char *name, const char *endings)
{
	for (; *endings != '\0'; endings += strspn(endings, " ")) {
		size_t len = strcspn(endings, " ");

		if (strlen(name) >= len && strncmp(name + strlen(name) - len, endings, len) == 0)
			return true;
		endings += len;
	}
	return false;
}

/* With a commit, what is in it. Before one, what does not look built, ignored or secret. */
static bool is_source(const kb_repository *repository, const char *folder, const char *name)
{
	char path[PATH_MAX], inner[PATH_MAX];
	kb_buf start = {0};
	kb_error ignored;
	bool is_program;

	if (name[0] == '.' || kb_text_equal(name, KB_SPEC_NAME) || kb_name_check(name, &ignored) != KB_OK ||
	    has_ending(name, ".tar .key .pub") || kb_path_join(path, folder, name, &ignored) != KB_OK ||
	    kb_path_join(inner, repository->folder, name, &ignored) != KB_OK)
		return false;
	if (kb_commit_has(repository->head, repository->folder) ||
	    (repository->head != NULL && repository->folder[0] == '\0'))
		return kb_commit_has(repository->head, inner);
	kb_file_read_beneath(&start, folder, name, 4, &ignored);
	is_program = kb_text_starts(kb_buf_text(&start), "\177ELF");
	kb_buf_dispose(&start);
	return !is_program && !kb_text_equal(name, "build") && !kb_text_equal(name, "__pycache__") &&
	       (repository->git == NULL || !kb_worktree_ignores(repository->git, inner));
}

/* Breadth first, so that the project's own program is found before an example deep in a library. */
static kb_status list_files(kb_folder_scan *self, kb_error *err)
{
	char path[PATH_MAX], marker[PATH_MAX + 8];
	kb_list queue = {0};
	struct stat info;

	kb_list_extend(&queue, &self->sources);
	for (size_t i = 0; i < queue.count && i < FILES_MAX; i++) {
		kb_list names = {0};

		if (kb_path_join(path, self->folder, queue.items[i], err) != KB_OK || lstat(path, &info) != 0)
			continue;
		snprintf(marker, sizeof marker, "%s/.git", path);
		if (S_ISREG(info.st_mode) && (size_t)info.st_size <= KB_MIB)
			kb_list_add(&self->files, queue.items[i]);
		if (S_ISDIR(info.st_mode) && !kb_path_exists(marker))
			kb_folder_list(&names, path, err);
		for (size_t j = 0; j < names.count; j++)
			kb_list_printf(&queue, "%s%s%s", queue.items[i], kb_text_ends(queue.items[i], "/") ? "" : "/",
			               names.items[j]);
		kb_list_dispose(&names);
	}
	self->files.failed |= queue.failed;
	kb_list_dispose(&queue);
	return kb_list_check(&self->files, err);
}

kb_status kb_folder_scan_open(kb_folder_scan *out, const char *folder, kb_error *err)
{
	kb_repository repository = {0};
	char path[PATH_MAX];
	kb_list names = {0};
	kb_status rc;

	out->folder = folder;
	KB_TRY(kb_folder_list(&names, folder, err));
	KB_TRY(kb_repository_open(&repository, folder, true, err));
	for (size_t i = 0; i < names.count; i++) {
		KB_TRY(kb_path_join(path, folder, names.items[i], err));
		if (is_source(&repository, folder, names.items[i]))
			kb_list_printf(&out->sources, "%s%s", names.items[i], kb_path_is_folder(path) ? "/" : "");
	}
	rc = list_files(out, err);
done:
	kb_list_dispose(&names);
	kb_repository_dispose(&repository);
	return rc;
}

void kb_folder_scan_dispose(kb_folder_scan *scan)
{
	kb_list_dispose(&scan->sources);
	kb_list_dispose(&scan->files);
}

void kb_folder_scan_read(kb_buf *out, const kb_folder_scan *scan, const char *file)
{
	kb_error ignored;

	kb_file_read_beneath(out, scan->folder, file, KB_MIB, &ignored);
	kb_buf_replace(out, "\r\n", "\n");
}

const char *kb_folder_scan_find(const kb_folder_scan *scan, const char *endings, const char *text)
{
	const char *found = NULL;

	for (size_t i = 0; found == NULL && i < scan->files.count; i++) {
		kb_buf data = {0};

		if (has_ending(scan->files.items[i], endings))
			kb_folder_scan_read(&data, scan, scan->files.items[i]);
		if (data.len > 0 && strstr(data.data, text) != NULL)
			found = scan->files.items[i];
		kb_buf_dispose(&data);
	}
	return found;
}
