#include "checkout/reference.h"

#include "archive/fileset.h"
#include "base/buf.h"
#include "base/digest.h"
#include "base/error.h"
#include "base/file.h"
#include "checkout/commit.h"
#include "checkout/lfs.h"
#include "checkout/repository.h"

#include <stdio.h>

kb_status kb_reference_add(json_t *pin, const char *path, const char *sha256, kb_error *err)
{
	return kb_json_push(pin, "references", json_pack("{ss ss}", "path", path, "sha256", sha256), err);
}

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

static kb_status supply_file(const json_t *pin, const json_t *reference, const kb_list *executable,
                             const git_commit *commit, const char *folder, kb_error *err)
{
	const char *path = kb_json_text(reference, "path");
	char sha256[KB_SHA256_HEX + 1], relative[PATH_MAX];
	kb_pointer pointer;
	kb_blob blob = {0};
	bool is_large;
	kb_status rc;

	snprintf(relative, sizeof relative, "sources/%s/%s", kb_json_text(pin, "name"), path);
	KB_TRY(kb_commit_read(&blob, NULL, commit, path, err));
	KB_TRY(kb_sha256(sha256, kb_buf_text(&blob.data), blob.data.len, err));
	is_large = kb_pointer_parse(&pointer, &blob.data) && kb_json_is(reference, "sha256", pointer.sha256);
	if (!(is_large || kb_json_is(reference, "sha256", sha256)) ||
	    blob.executable != kb_list_has(executable, relative))
		KB_TRY(kb_fail(err, KB_ECLAIM, "%s: the reference differs from the file in commit %s", path,
		               kb_json_text(pin, "commit")));
	if (folder != NULL && is_large)
		rc = write_large(&pointer, commit, path, blob.executable, folder, relative, err);
	else if (folder != NULL)
		rc = kb_file_write(folder, relative, blob.data.data, blob.data.len, blob.executable, err);
done:
	kb_buf_dispose(&blob.data);
	return rc;
}

/* `*found` says whether this clone has the pin's commit. */
static kb_status supply_from(bool *found, const char *clone, const json_t *pin, const kb_list *executable,
                             const char *folder, kb_error *err)
{
	const json_t *references = json_object_get(pin, "references");
	kb_repository repository = {0};
	git_commit *commit = NULL;
	git_oid id;
	kb_status rc;

	KB_TRY(kb_clone_open(&repository, clone, err));
	*found = git_oid_fromstr(&id, kb_json_text(pin, "commit")) == 0 &&
	         git_commit_lookup(&commit, repository.git, &id) == 0;
	for (size_t i = 0; *found && i < json_array_size(references); i++)
		KB_TRY(supply_file(pin, json_array_get(references, i), executable, commit, folder, err));
done:
	git_commit_free(commit);
	kb_repository_dispose(&repository);
	return rc;
}

static kb_status supply_pin(const json_t *pin, const kb_list *executable, const char *const *clones, const char *folder,
                            kb_error *err)
{
	const char *url = kb_json_is(pin, "url", "") ? "its repository" : kb_json_text(pin, "url");
	bool found = false;

	if (clones == NULL || *clones == NULL)
		return kb_fail(err, KB_EINPUT, "its sources are pinned by reference; give a clone of %s with --repo",
		               url);
	for (; *clones != NULL && !found; clones++)
		KB_PASS(supply_from(&found, *clones, pin, executable, folder, err));
	return found ? KB_OK
	             : kb_fail(err, KB_EINPUT, "no clone given has commit %s; fetch it from %s",
	                       kb_json_text(pin, "commit"), url);
}

kb_status kb_references_supply(const json_t *pins, const json_t *executable, const char *const *clones,
                               const char *folder, kb_error *err)
{
	kb_list marked = {0};
	json_t *pin;
	kb_status rc;
	size_t i;

	kb_json_to_list(&marked, executable);
	KB_TRY(kb_list_check(&marked, err));
	json_array_foreach (pins, i, pin)
		if (json_array_size(json_object_get(pin, "references")) > 0)
			KB_TRY(supply_pin(pin, &marked, clones, folder, err));
done:
	kb_list_dispose(&marked);
	return rc;
}
