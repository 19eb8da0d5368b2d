#include "job/privacy.h"

#include "sandbox/scrub.h"

#define WITHHELD "(withheld)"
#define ARTIFACT_MAX (64 * KB_MIB)

kb_status kb_privacy_scrub_artifact(kb_workspace *space, const char *path, kb_listener listener, kb_error *err)
{
	const kb_file *file = kb_fileset_find(&space->files, path);
	bool fits = file->size <= ARTIFACT_MAX;
	kb_buf data = {0};
	kb_status rc = KB_OK;

	if (fits) {
		KB_TRY(kb_file_send(file, kb_sink_buf(&data), err));
		kb_scrub_prose(&data, &space->sandbox);
	}
	if (fits && (strlen(kb_buf_text(&data)) == data.len || data.len == file->size)) {
		rc = kb_fileset_put_buf(&space->files, path, &data, err);
	} else {
		kb_notify(listener, KB_NOTICE_WARNING, "%s may name you, so the attestation leaves it out", path);
		kb_fileset_remove(&space->files, path);
	}
done:
	kb_buf_dispose(&data);
	return rc;
}

void kb_privacy_withhold(kb_result *result)
{
	size_t kept = 0;

	/* The whole list of what someone has installed can tell who they are. */
	KB_EACH (package, result->packages)
		if (package->imported.items != NULL)
			result->packages.items[kept++] = *package;
	result->packages.count = kept;
	KB_EACH (mount, result->mounts)
		*mount = WITHHELD;
	/* It is the digest of a path, which can be guessed. */
	if (kb_pairs_find(&result->toolchain, "toolkitInstall") != NULL)
		kb_pairs_set(&result->toolchain, &result->arena, "toolkitInstall", WITHHELD);
}
