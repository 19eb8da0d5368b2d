#include "base/tree.h"

#include "base/error.h"
#include "base/file.h"
#include "base/stream.h"

#include <fcntl.h>
#include <unistd.h>

kb_status kb_tree_walk(const char *root, const char *folder, kb_tree_fn visit, void *context, kb_error *err)
{
	char path[PATH_MAX], relative[PATH_MAX];
	kb_list names = {0};
	struct stat info;
	kb_status rc;

	KB_TRY(kb_path_join(path, root, folder, err));
	KB_TRY(kb_folder_list(&names, path, err));
	for (size_t i = 0; i < names.count; i++) {
		KB_TRY(kb_cancel_check(err));
		KB_TRY(kb_path_join(relative, folder, names.items[i], err));
		KB_TRY(kb_path_join(path, root, relative, err));
		if (lstat(path, &info) != 0)
			KB_TRY(kb_fail_errno(err, relative));
		KB_TRY(visit(relative, &info, context, err));
		if (S_ISDIR(info.st_mode))
			KB_TRY(kb_tree_walk(root, relative, visit, context, err));
	}
done:
	kb_list_dispose(&names);
	return rc;
}

typedef struct {
	const char *from, *to;
	time_t time;
} task;

static kb_status date_file(const char *relative, const struct stat *info, void *context, kb_error *err)
{
	const task *self = context;
	struct timespec times[2] = {{.tv_sec = self->time}, {.tv_sec = self->time}};
	char path[PATH_MAX];

	KB_PASS(kb_path_join(path, self->from, relative, err));
	return !S_ISREG(info->st_mode) || utimensat(AT_FDCWD, path, times, AT_SYMLINK_NOFOLLOW) == 0
	               ? KB_OK
	               : kb_fail_errno(err, relative);
}

kb_status kb_tree_date(const char *root, const char *folder, time_t time, kb_error *err)
{
	return kb_tree_walk(root, folder, date_file, &(task){.from = root, .time = time}, err);
}

static kb_status copy_file(const task *self, const char *relative, const char *path, const struct stat *info,
                           kb_error *err)
{
	char chunk[KB_CHUNK];
	int from = -1, to = -1;
	uint64_t size;
	size_t got;
	kb_status rc;

	KB_TRY(kb_file_open_beneath(&from, &size, self->from, relative, err));
	KB_TRY(kb_file_create(&to, path, false, err));
	do {
		KB_TRY(kb_source_fill(chunk, &got, sizeof chunk, kb_source_fd(&from), err));
		KB_TRY(kb_fd_write(to, chunk, got, err));
	} while (got == sizeof chunk);
	if (fchmod(to, info->st_mode & 0777) != 0 ||
	    futimens(to, (struct timespec[]){info->st_atim, info->st_mtim}) != 0)
		rc = kb_fail_errno(err, relative);
done:
	return kb_file_close(from, kb_file_close(to, rc, err), err);
}

static kb_status copy_entry(const char *relative, const struct stat *info, void *context, kb_error *err)
{
	const task *self = context;
	char source[PATH_MAX], path[PATH_MAX], target[PATH_MAX] = "";

	KB_PASS(kb_path_join(source, self->from, relative, err));
	KB_PASS(kb_path_join(path, self->to, relative, err));
	if (S_ISDIR(info->st_mode))
		return kb_folder_make(path, err);
	if (S_ISLNK(info->st_mode) && (readlink(source, target, sizeof target - 1) < 0 || symlink(target, path) != 0))
		return kb_fail_errno(err, relative);
	return S_ISREG(info->st_mode) ? copy_file(self, relative, path, info, err) : KB_OK;
}

kb_status kb_tree_copy(const char *from, const char *to, const char *folder, kb_error *err)
{
	char path[PATH_MAX];

	KB_PASS(kb_path_join(path, to, folder, err));
	kb_folder_remove(path);
	KB_PASS(kb_folder_make(path, err));
	return kb_tree_walk(from, folder, copy_entry, &(task){.from = from, .to = to}, err);
}
