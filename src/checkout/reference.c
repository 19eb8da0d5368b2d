/* Proving sources that are pinned by reference, with a clone: the part of proof/clones.h that needs libgit2. */
#include "base/error.h"
#include "base/text.h"
#include "checkout/commit.h"
#include "checkout/lfs.h"
#include "checkout/repository.h"
#include "proof/clones.h"

#include <stdio.h>

static kb_status write_large(const kb_pointer *pointer, const git_commit *commit, const char *path, bool executable,
                             const char *folder, const char *relative, kb_error *err)
{
	git_repository *git = git_commit_owner(commit);
	kb_fileset found = {0};
	kb_status rc = KB_OK;

	if (git_repository_workdir(git) == NULL || !kb_pointer_try(&found, pointer, git_repository_workdir(git), path))
		KB_TRY(kb_pointer_fetch(&found, pointer, git, path, err));
	found.files->executable = executable;
	rc = kb_file_save(found.files, folder, relative, err);
done:
	kb_fileset_dispose(&found);
	return rc;
}

static kb_status supply_file(const kb_pin *pin, const kb_listed_file *reference, const kb_texts *executable,
                             const git_commit *commit, const char *folder, kb_error *err)
{
	const char *path = reference->path;
	char sha256[KB_SHA256_HEX + 1], relative[PATH_MAX];
	kb_pointer pointer;
	kb_blob blob = {0};
	bool is_large;
	kb_status rc;

	snprintf(relative, sizeof relative, "sources/%s/%s", pin->name, path);
	KB_TRY(kb_commit_read(&blob, NULL, commit, path, err));
	KB_TRY(kb_sha256(sha256, kb_buf_text(&blob.data), blob.data.len, err));
	is_large = kb_pointer_parse(&pointer, &blob.data) && kb_text_equal(reference->sha256, pointer.sha256);
	if (!(is_large || kb_text_equal(reference->sha256, sha256)) ||
	    blob.executable != kb_texts_have(executable, relative))
		KB_TRY(kb_fail(err, KB_ECLAIM, "%s: the reference differs from the file in commit %s", path,
		               pin->commit));
	if (folder != NULL && is_large)
		rc = write_large(&pointer, commit, path, blob.executable, folder, relative, err);
	else if (folder != NULL)
		rc = kb_file_write(folder, relative, blob.data.data, blob.data.len, blob.executable, err);
done:
	kb_buf_dispose(&blob.data);
	return rc;
}

/* `*found` says whether this clone has the pin's commit. */
static kb_status supply_from(bool *found, const char *clone, const kb_pin *pin, const kb_texts *executable,
                             const char *folder, kb_error *err)
{
	kb_repository repository = {0};
	git_commit *commit = NULL;
	git_oid id;
	kb_status rc;

	KB_TRY(kb_clone_open(&repository, clone, err));
	*found = git_oid_fromstr(&id, pin->commit) == 0 && git_commit_lookup(&commit, repository.git, &id) == 0;
	for (size_t i = 0; *found && i < pin->references.count; i++)
		KB_TRY(supply_file(pin, &pin->references.items[i], executable, commit, folder, err));
done:
	git_commit_free(commit);
	kb_repository_dispose(&repository);
	return rc;
}

static kb_status supply_pin(const kb_pin *pin, const kb_texts *executable, const char *const *clones,
                            const char *folder, kb_error *err)
{
	const char *url = kb_text_or(pin->url, "its repository");
	bool found = false;

	if (clones == NULL || *clones == NULL)
		return kb_fail(err, KB_EINPUT, "its sources are pinned by reference; give a clone of %s with --repo",
		               url);
	for (; *clones != NULL && !found; clones++)
		KB_PASS(supply_from(&found, *clones, pin, executable, folder, err));
	return found ? KB_OK
	             : kb_fail(err, KB_EINPUT, "no clone given has commit %s; fetch it from %s", pin->commit, url);
}

kb_status kb_references_supply(const kb_pins *pins, const kb_texts *executable, const char *const *clones,
                               const char *folder, kb_error *err)
{
	KB_EACH (pin, *pins)
		if (pin->references.count > 0)
			KB_PASS(supply_pin(pin, executable, clones, folder, err));
	return KB_OK;
}
