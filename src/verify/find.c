#include "verify/find.h"

#include "archive/layout.h"
#include "archive/tar.h"
#include "base/error.h"
#include "base/text.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* Any of these will do, so that a bundle that lost one is reported rather than passed over. */
static bool is_bag(const char *folder)
{
	static const char *const marks[] = {KB_BAGIT, KB_BAG_INFO, KB_TAG_MANIFEST, KB_MANIFEST};
	char path[PATH_MAX];

	for (size_t i = 0; i < KB_COUNT(marks); i++)
		if (kb_path_try_join(path, folder, marks[i]) && kb_path_exists(path))
			return true;
	return false;
}

/* By name or by content. A file that cannot be read counts too, for the same reason. */
static bool is_archive(const char *path)
{
	static const char *const endings[] = {".tar", ".tgz", ".gz", ".zst", ".xz"};
	char start[KB_TAR_BLOCK];
	ssize_t len;
	int fd;

	for (size_t i = 0; i < KB_COUNT(endings); i++)
		if (kb_text_ends(path, endings[i]))
			return true;
	if ((fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC)) < 0)
		return true;
	len = read(fd, start, sizeof start);
	close(fd);
	return len < 0 || kb_tar_sniff(start, (size_t)len);
}

kb_status kb_bundle_list(kb_list *found, const char *folder, bool descends, kb_error *err)
{
	char path[PATH_MAX];
	kb_list names = {0};
	struct stat info;
	kb_status rc;

	KB_TRY(kb_folder_list(&names, folder, err));
	for (size_t i = 0; i < names.count; i++) {
		KB_TRY(kb_path_join(path, folder, names.items[i], err));
		if (names.items[i][0] == '.')
			continue;
		if (stat(path, &info) != 0 || S_ISREG(info.st_mode) ? is_archive(path) : is_bag(path))
			kb_list_add(found, path);
		else if (descends && lstat(path, &info) == 0 && S_ISDIR(info.st_mode))
			KB_TRY(kb_bundle_list(found, path, true, err));
	}
	rc = kb_list_check(found, err);
done:
	kb_list_dispose(&names);
	return rc;
}

kb_status kb_bundle_find(const char *path, kb_path_fn found, void *context, kb_error *err)
{
	kb_list paths = {0};
	kb_status rc;

	if (!kb_path_is_folder(path) || is_bag(path)) {
		found(path, context);
		return KB_OK;
	}
	rc = kb_bundle_list(&paths, path, true, err);
	if (rc == KB_OK && paths.count == 0)
		rc = kb_fail(err, KB_EINPUT, "%s: is not a bundle and holds none", path);
	for (size_t i = 0; i < paths.count; i++)
		found(paths.items[i], context);
	kb_list_dispose(&paths);
	return rc;
}
