#include "run/resume.h"

#include "archive/bag.h"
#include "base/text.h"
#include "bundle/bundle.h"
#include "bundle/gate.h"
#include "pin/listing.h"

static bool is_same_case(const kb_result *found, const kb_job *job, const char *pytorch)
{
	static const char *const keys[] = {"name", "seed", "workload", "recipe.torch", "protocol", "pins"};
	const json_t *plan = job->result.meta;
	char sources[KB_ID_SIZE];
	kb_error ignored;

	for (size_t i = 0; i < KB_COUNT(keys); i++)
		if (!kb_json_equal(kb_json_at(found->meta, keys[i]), kb_json_at(plan, keys[i])))
			return false;
	/* More time may be all that it lacked. */
	if (kb_json_is(found->meta, "status", "timeout") &&
	    kb_json_number(found->meta, "recipe.timeout") < kb_json_number(plan, "recipe.timeout"))
		return false;
	return kb_result_is_measured(found) && kb_json_is(found->meta, "kind", "run") &&
	       (kb_json_is(found->meta, "software.pytorch", pytorch) ||
	        kb_json_is(found->meta, "software.pytorch", "")) &&
	       kb_gate_devices_match(kb_result_device(found), job->device.entry) &&
	       kb_sources_digest(sources, &job->files, json_object_get(plan, "pins"), &ignored) == KB_OK &&
	       kb_json_is(found->record, "implementation.spec.projectRevision.treeDigest", sources);
}

static kb_status adopt(kb_written *out, const kb_result *found, const char *path, const char *id, const kb_job *job,
                       kb_error *err)
{
	snprintf(out->path, sizeof out->path, "%s", path);
	snprintf(out->id, sizeof out->id, "%s", id);
	if (!kb_json_is(found->meta, "status", "passed"))
		return kb_fail(err, KB_ERUN, "%s; packed before as %s", kb_json_text(found->meta, "failure"),
		               kb_json_text(found->meta, "status"));
	kb_notify(job->options, KB_NOTICE_PROGRESS, "%s: timed before", kb_json_text(found->meta, "name"));
	return KB_OK;
}

static kb_status try_staged(kb_written *out, const kb_job *job, const char *pytorch, kb_error *err)
{
	const char *folder = job->options->stage_folder;
	kb_fileset files = {.want = kb_result_want};
	kb_result found = {0};
	kb_status rc = KB_OK;

	if (kb_fileset_read(&files, folder, err) == KB_OK && kb_bag_check_contents(&files, true, err) == KB_OK &&
	    kb_payload_check(&found, &files, err) == KB_OK && is_same_case(&found, job, pytorch))
		rc = adopt(out, &found, folder, "", job, err);
	kb_result_dispose(&found);
	kb_fileset_dispose(&files);
	return rc;
}

static kb_status try_bundle(kb_written *out, const char *path, const kb_job *job, const char *pytorch, kb_error *err)
{
	kb_status rc = KB_OK;
	kb_bundle *bundle;

	if (kb_bundle_open(&bundle, NULL, path, NULL, err) == KB_OK && is_same_case(&bundle->result, job, pytorch))
		rc = adopt(out, &bundle->result, path, bundle->id, job, err);
	kb_bundle_free(bundle);
	return rc;
}

kb_status kb_resume_find(kb_written *out, const kb_job *job, const char *pytorch, kb_error *err)
{
	const char *folder = job->options->output_folder != NULL ? job->options->output_folder : "";
	char start[NAME_MAX + 1], path[PATH_MAX];
	kb_list names = {0};
	kb_status rc = KB_OK;

	if (job->options->stage_folder != NULL)
		return try_staged(out, job, pytorch, err);
	snprintf(start, sizeof start, "%s-", kb_json_text(job->result.meta, "name"));
	if (folder[0] == '\0' || kb_path_is_folder(folder))
		KB_TRY(kb_folder_list(&names, folder[0] != '\0' ? folder : ".", err));
	for (size_t i = 0; i < names.count && out->path[0] == '\0'; i++) {
		if (!kb_text_starts(names.items[i], start))
			continue;
		KB_TRY(kb_path_join(path, folder, names.items[i], err));
		KB_TRY(try_bundle(out, path, job, pytorch, err));
	}
done:
	kb_list_dispose(&names);
	return rc;
}
