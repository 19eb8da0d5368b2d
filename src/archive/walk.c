#include "archive/walk.h"

#include "archive/tar.h"
#include "base/error.h"
#include "base/meter.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static kb_status walk_folder(kb_visitor *visitor, const char *top, const char *relative, kb_error *err);

static kb_status walk_entry(kb_visitor *visitor, const char *top, const char *relative, kb_error *err)
{
	char disk_path[PATH_MAX];
	int fd = -1;
	kb_member member = {.path = relative, .source = kb_source_fd(&fd), .disk_path = disk_path};
	struct stat info;
	bool ignored;

	KB_PASS(kb_path_join(disk_path, top, relative, err));
	if (lstat(disk_path, &info) != 0)
		return kb_fail_errno(err, relative);
	KB_PASS(kb_visitor_admit(&ignored, visitor, relative, S_ISREG(info.st_mode), (uint64_t)info.st_size, err));
	if (ignored)
		return KB_OK;
	if (S_ISDIR(info.st_mode))
		return walk_folder(visitor, top, relative, err);
	if (!S_ISREG(info.st_mode))
		return kb_fail(err, KB_ECONTENTS, "%s: is a link or a special file", relative);
	KB_PASS(kb_file_open_beneath(&fd, &member.size, top, relative, err));
	return kb_file_close(fd, visitor->visit(&member, visitor->context, err), err);
}

static kb_status walk_folder(kb_visitor *visitor, const char *top, const char *relative, kb_error *err)
{
	char path[PATH_MAX];
	kb_list names = {0};
	kb_status rc;

	KB_TRY(kb_path_join(path, top, relative, err));
	KB_TRY(kb_folder_list(&names, path, err));
	for (size_t i = 0; i < names.count; i++) {
		KB_TRY(kb_path_join(path, relative, names.items[i], err));
		KB_TRY(walk_entry(visitor, top, path, err));
	}
done:
	kb_list_dispose(&names);
	return rc;
}

kb_status kb_members_walk(kb_visitor *visitor, const char *path, kb_error *err)
{
	int fd = -1;
	kb_status rc;

	if (kb_path_is_folder(path))
		rc = walk_folder(visitor, path, "", err);
	else if ((fd = open(path, O_RDONLY | O_CLOEXEC)) >= 0)
		rc = kb_tar_walk(visitor, fd, err);
	else
		rc = kb_fail_errno(err, "cannot open");
	if (rc == KB_OK && visitor->finish != NULL)
		rc = visitor->finish(visitor->context, err);
	kb_meter_finish();
	return fd >= 0 ? kb_file_close(fd, rc, err) : rc;
}
