#include "job/resume.h"

#include "archive/bag.h"
#include "archive/fileset.h"
#include "archive/key.h"
#include "base/buf.h"
#include "base/canonical.h"
#include "base/error.h"
#include "base/file.h"
#include "base/json.h"
#include "base/text.h"
#include "compare/comparability.h"
#include "model/result.h"
#include "proof/listing.h"
#include "runner/python.h"
#include "verify/bundle.h"

#include <stdio.h>
#include <string.h>

/* The time limit is left out, since more of it matters only to a case that ran out of it. */
static kb_status add_key(kb_job *job, kb_error *err)
{
	char sources[KB_ID_SIZE], key[KB_ID_SIZE];
	json_t *plan;

	if (kb_json_at(job->result.meta, "recipe.torch") != NULL)
		KB_PASS(kb_python_locate(&job->python, job->options, NULL, err));
	KB_PASS(kb_sources_digest(sources, &job->files, json_object_get(job->result.meta, "pins"), err));
	plan = json_deep_copy(job->result.meta);
	json_object_del(json_object_get(plan, "recipe"), "timeout");
	KB_PASS(kb_json_digest(
	        key, json_pack("[o s s b]", plan, sources, kb_json_text(job->python, "pytorch"), job->builds_only),
	        err));
	return kb_json_set(job->result.meta, "resumeKey", json_string(key), err);
}

static bool is_same_case(const kb_result *found, const kb_job *job)
{
	const json_t *plan = job->result.meta;

	if (kb_json_is(found->meta, "status", "timeout") &&
	    kb_json_number(found->meta, "recipe.timeout") < kb_json_number(plan, "recipe.timeout"))
		return false;
	return kb_json_is(found->meta, "resumeKey", kb_json_text(plan, "resumeKey")) &&
	       kb_devices_match(kb_result_device(found), job->device.entry);
}

/* A single-use key is new in every command, so one who signs that way has asked for no signer in particular. */
static bool is_own_signature(const kb_fileset *files, const kb_seckey *key, kb_error *err)
{
	kb_pubkey signer;

	return kb_bag_check_signature(&signer, files, err) == KB_OK &&
	       (key == NULL || !key->is_from_file || kb_text_equal(signer.base64, key->public.base64));
}

/* If `path` is a bundle or a staged folder of this case, enter it in `found` under its name. */
static kb_status try_path(json_t *found, const char *path, const kb_job *job, kb_error *err)
{
	kb_fileset files = {.want = kb_result_want};
	bool staged = job->options->stage_folder != NULL;
	kb_result result = {0};
	char id[KB_ID_SIZE];
	kb_status rc = KB_OK;

	if (kb_fileset_read(&files, path, err) == KB_OK && kb_bag_check_contents(&files, staged, err) == KB_OK &&
	    (staged || is_own_signature(&files, job->options->key, err)) &&
	    kb_payload_check(&result, &files, err) == KB_OK && is_same_case(&result, job)) {
		kb_bag_id(id, &files);
		rc = kb_json_set(
		        found, kb_json_text(result.meta, "name"),
		        json_pack("{so ss sO}", "path", json_string_nocheck(path), "id", id, "meta", result.meta), err);
	}
	kb_result_dispose(&result);
	kb_fileset_dispose(&files);
	return rc;
}

static kb_status search(json_t *found, const kb_job *job, kb_error *err)
{
	const kb_options *options = job->options;
	const char *folder = options->stage_folder != NULL    ? options->stage_folder
	                     : options->output_folder != NULL ? options->output_folder
	                                                      : "";
	const char *name = kb_json_text(job->result.meta, "name");
	char path[PATH_MAX];
	kb_list names = {0};
	kb_status rc = KB_OK;

	if (folder[0] == '\0' || kb_path_is_folder(folder))
		KB_TRY(kb_folder_list(&names, folder[0] != '\0' ? folder : ".", err));
	for (size_t i = 0; i < names.count; i++) {
		if (!kb_text_starts(names.items[i], name) || strchr("-", names.items[i][strlen(name)]) == NULL)
			continue;
		KB_TRY(kb_path_join(path, folder, names.items[i], err));
		KB_TRY(try_path(found, path, job, err));
	}
done:
	kb_list_dispose(&names);
	return rc;
}

static void adopt(kb_outlet *outlet, const json_t *entry, const kb_job *job)
{
	const json_t *meta = json_object_get(entry, "meta");
	kb_status rc = KB_OK;
	kb_written written;
	kb_error err;

	snprintf(written.path, sizeof written.path, "%s", kb_json_text(entry, "path"));
	snprintf(written.id, sizeof written.id, "%s", kb_json_text(entry, "id"));
	if (kb_json_is(meta, "status", "passed") || json_is_true(json_object_get(meta, "builtOnly")))
		kb_notify(job->options, KB_NOTICE_PROGRESS, "%s: %s before", kb_json_text(meta, "name"),
		          job->builds_only ? "built" : "timed");
	else
		rc = kb_fail(&err, KB_ERUN, "%s; packed before as %s", kb_json_text(meta, "failure"),
		             kb_json_text(meta, "status"));
	kb_outlet_send(outlet, &written, rc, &err);
}

kb_status kb_resume(bool *found, kb_outlet *outlet, kb_job *job, kb_error *err)
{
	json_t *bundles = json_object(), *entry;
	const char *name;
	kb_status rc;

	*found = false;
	KB_TRY(add_key(job, err));
	KB_TRY(search(bundles, job, err));
	/* A program's cases are timed together, so they are done only if all are there. */
	json_object_foreach (bundles, name, entry)
		*found |= !(kb_json_number(entry, "meta.cases") > (double)json_object_size(bundles));
	json_object_foreach (*found ? bundles : NULL, name, entry)
		adopt(outlet, entry, job);
done:
	json_decref(bundles);
	return rc;
}
