#include "job/privacy.h"

#include "archive/fileset.h"
#include "base/buf.h"
#include "base/error.h"
#include "base/file.h"
#include "base/json.h"
#include "base/stream.h"
#include "sandbox/sandbox.h"
#include "sandbox/scrub.h"
#include "verify/bundle.h"

#include <stdlib.h>
#include <string.h>

/* Each takes a mount. Beyond this their whole folder is covered. */
enum { COVERS_MAX = 200 };

#define WITHHELD "(withheld)"
#define ARTIFACT_MAX (64 * KB_MIB)

static void hide_bundles(kb_sandbox *sandbox, const char *folder)
{
	char real[PATH_MAX];
	kb_list found = {0};
	kb_error ignored;

	if (realpath(folder, real) == NULL || !kb_sandbox_shows(sandbox, real))
		return;
	kb_bundle_list(&found, real, false, &ignored);
	if (found.count > COVERS_MAX && !kb_list_has(&sandbox->folders, real))
		kb_sandbox_hide(sandbox, real);
	else
		for (size_t i = 0; i < found.count; i++)
			kb_sandbox_hide(sandbox, found.items[i]);
	kb_list_dispose(&found);
}

void kb_privacy_hide(kb_job *job)
{
	const kb_options *options = job->options;
	char folder[PATH_MAX];

	for (const char *const *path = options->secrets; path != NULL && *path != NULL; path++)
		kb_sandbox_hide(&job->sandbox, *path);
	hide_bundles(&job->sandbox, options->output_folder != NULL ? options->output_folder : ".");
	if (job->origin != NULL)
		hide_bundles(&job->sandbox, kb_path_parent(folder, job->origin));
}

/* The whole list of what someone has installed can tell who they are. */
static void keep_imported_packages(json_t *packages)
{
	for (size_t i = json_array_size(packages); i-- > 0;)
		if (json_object_get(json_array_get(packages, i), "imported") == NULL)
			json_array_remove(packages, i);
}

kb_status kb_privacy_scrub_artifact(kb_job *job, const char *path, kb_error *err)
{
	const kb_file *file = kb_fileset_find(&job->files, path);
	bool fits = file->size <= ARTIFACT_MAX;
	kb_buf data = {0};
	kb_status rc = KB_OK;

	if (fits) {
		KB_TRY(kb_file_send(file, kb_sink_buf(&data), err));
		kb_scrub_prose(&data, &job->sandbox);
	}
	if (fits && (strlen(kb_buf_text(&data)) == data.len || data.len == file->size)) {
		rc = kb_fileset_put_buf(&job->files, path, &data, err);
	} else {
		if (job->options->key != NULL)
			kb_notify(job->options, KB_NOTICE_WARNING, "%s may name you, so the attestation leaves it out",
			          path);
		kb_fileset_remove(&job->files, path);
	}
done:
	kb_buf_dispose(&data);
	return rc;
}

kb_status kb_privacy_withhold(kb_job *job, kb_error *err)
{
	json_t *toolchain = json_object_get(job->result.meta, "toolchain");

	keep_imported_packages(json_object_get(job->result.meta, "packages"));
	for (size_t i = 0; i < json_array_size(job->mounts); i++)
		if (json_array_set_new(job->mounts, i, json_string(WITHHELD)) != 0)
			return kb_fail_memory(err);
	/* It is the digest of a path, which can be guessed. */
	if (json_object_get(toolchain, "toolkitInstall") != NULL)
		KB_PASS(kb_json_set(toolchain, "toolkitInstall", json_string(WITHHELD), err));
	return KB_OK;
}
