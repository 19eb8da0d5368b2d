#include "checkout/lfs.h"

#include "base/error.h"
#include "base/text.h"

#include <stdio.h>

bool kb_pointer_try(kb_fileset *found, const kb_pointer *pointer, const char *folder, const char *relative)
{
	kb_error ignored;

	if (kb_fileset_put_file(found, "object", folder, relative, &ignored) == KB_OK &&
	    found->files->size == pointer->size && kb_text_equal(found->files->sha256, pointer->sha256))
		return true;
	kb_fileset_dispose(found);
	return false;
}

kb_status kb_pointer_fetch(kb_fileset *found, const kb_pointer *pointer, git_repository *git, const char *path,
                           kb_error *err)
{
	char folder[PATH_MAX + 32];

	snprintf(folder, sizeof folder, "%slfs/objects/%.2s/%.2s", git_repository_commondir(git), pointer->sha256,
	         pointer->sha256 + 2);
	if (kb_pointer_try(found, pointer, folder, pointer->sha256))
		return KB_OK;
	KB_PASS(kb_cancel_check(err));
	return kb_fail(err, KB_EINPUT, "%s: is in Git LFS, and this clone has only its pointer; run git lfs pull",
	               path);
}
