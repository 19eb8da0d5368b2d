#include "checkout/worktree.h"

#include "base/text.h"

#include <limits.h>
#include <stdio.h>

/* A worktree's own settings come first, and older libgit2 does not read them by itself. */
bool kb_worktree_is_sparse(git_repository *git)
{
	git_config *own = NULL, *shared = NULL;
	char path[PATH_MAX + 32];
	int sparse = 0;

	snprintf(path, sizeof path, "%sconfig.worktree", git_repository_path(git));
	if ((git_config_open_ondisk(&own, path) != 0 ||
	     git_config_get_bool(&sparse, own, "core.sparseCheckout") != 0) &&
	    git_repository_config(&shared, git) == 0)
		git_config_get_bool(&sparse, shared, "core.sparseCheckout");
	git_config_free(own);
	git_config_free(shared);
	return sparse;
}

bool kb_worktree_has_blob(git_repository *git, const char *path, const git_oid *id)
{
	char disk_path[2 * PATH_MAX];
	git_oid found;

	snprintf(disk_path, sizeof disk_path, "%s%s", git_repository_workdir(git), path);
	if (git_odb_hashfile(&found, disk_path, GIT_OBJECT_BLOB) == 0 && git_oid_equal(&found, id))
		return true;
	return git_repository_hashfile(&found, git, disk_path, GIT_OBJECT_BLOB, path) == 0 && git_oid_equal(&found, id);
}

bool kb_worktree_ignores(git_repository *git, const char *path)
{
	int ignored = 0;

	return git_ignore_path_is_ignored(&ignored, git, path) == 0 && ignored;
}

bool kb_worktree_uses_lfs(git_repository *git, const char *path)
{
	const char *filter = NULL;

	return git_attr_get(&filter, git, GIT_ATTR_CHECK_FILE_THEN_INDEX | GIT_ATTR_CHECK_INCLUDE_HEAD, path,
	                    "filter") == 0 &&
	       git_attr_value(filter) == GIT_ATTR_VALUE_STRING && kb_text_equal(filter, "lfs");
}
