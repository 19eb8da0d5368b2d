/* From a spec to a bundle. */
#include "base/text.h"
#include "bundle/bundle.h"
#include "pin/capture.h"
#include "record/index.h"
#include "run/job.h"
#include "spec/recipe.h"
#include "spec/spec.h"

static kb_status choose_device(kb_job *job, const json_t *spec, kb_error *err)
{
	const kb_device *device = &job->device;
	const char *kind;

	KB_PASS(kb_device_choose(&job->device, job->options->device, kb_recipe_supports(spec, "cuda"), NULL, err));
	kind = kb_json_text(device->entry, "kind");
	if (device->problem[0] != '\0' && (device->insisted || !kb_recipe_supports(spec, "cpu")))
		return kb_fail(err, KB_ETOOL, "%s", device->problem);
	if (!kb_recipe_supports(spec, kind))
		return kb_fail(err, KB_EINPUT,
		               "native: has no kernel and reference for %s; add them, or change --device", kind);
	if (device->problem[0] != '\0')
		kb_notify(job->options, KB_NOTICE_PROGRESS, "%s", device->problem);
	return KB_OK;
}

/* Otherwise this slip would be packed as a kernel that does not compile. */
static kb_status check_files_listed(const kb_job *job, const char *code, const char *folder, kb_error *err)
{
	const json_t *files = kb_json_at(json_object_get(kb_json_at(job->result.meta, "recipe.native"), code), "files");
	char relative[PATH_MAX], path[3 * PATH_MAX];

	for (size_t i = 0; i < json_array_size(files); i++) {
		bool inside = kb_path_resolve(relative, folder, kb_json_item(files, i));

		snprintf(path, sizeof path, "%s/" KB_SOURCES KB_MAIN_REPOSITORY "/%s", job->bag,
		         inside ? relative : "");
		if (!inside || !kb_path_exists(path))
			return kb_fail(err, KB_EINPUT, "native: %s: %s is not among the sources; add it to \"sources\"",
			               code, kb_json_item(files, i));
	}
	return KB_OK;
}

static kb_status gather_sources(kb_job *job, const json_t *spec, const char *spec_name, const kb_repository *repository,
                                kb_error *err)
{
	const char *kind = kb_json_text(job->device.entry, "kind");
	kb_list patterns = {0};
	json_t *meta;
	kb_status rc;

	KB_TRY(kb_spec_plan(&job->result.meta, spec, repository->folder, kind, err));
	meta = job->result.meta;
	if (job->options->anonymous)
		json_object_del(meta, "authors");
	KB_TRY(kb_json_set(meta, "pins", json_array(), err));
	KB_TRY(kb_json_set(meta, "executable", json_array(), err));
	kb_list_add(&patterns, spec_name);
	kb_json_to_list(&patterns, json_object_get(spec, "sources"));
	KB_TRY(kb_capture(json_object_get(meta, "pins"), json_object_get(meta, "executable"), job->bag, repository,
	                  &patterns, job->options, err));
	KB_TRY(check_files_listed(job, "reference", repository->folder, err));
	rc = check_files_listed(job, kind, repository->folder, err);
done:
	kb_list_dispose(&patterns);
	return rc;
}

static kb_status warn_if_named(const kb_job *job, const kb_file *file, const kb_list *people, kb_error *err)
{
	kb_buf data = {0};
	kb_status rc = kb_file_send(file, kb_sink_buf(&data), err);

	for (size_t i = 0; rc == KB_OK && i < people->count; i++) {
		const char *name = people->items[i];

		if (name[0] != '\0' && memmem(kb_buf_text(&data), data.len, name, strlen(name)) != NULL) {
			kb_notify(job->options, KB_NOTICE_WARNING, "not anonymous: %s holds \"%s\"", file->path, name);
			break;
		}
	}
	kb_buf_dispose(&data);
	return rc;
}

static kb_status warn_of_names(const kb_job *job, const json_t *spec, const kb_repository *repository, kb_error *err)
{
	kb_list people = {0};
	kb_status rc;

	kb_repository_people(&people, repository);
	kb_json_to_list(&people, json_object_get(spec, "authors"));
	rc = kb_list_check(&people, err);
	for (size_t i = 0; rc == KB_OK && i < job->files.count; i++)
		rc = warn_if_named(job, &job->files.files[i], &people, err);
	kb_list_dispose(&people);
	return rc;
}

static kb_status report(const kb_job *job, kb_error *err)
{
	const kb_result *result = &job->result;
	const char *primary = kb_index_primary(result->record);
	char time[32];

	if (!kb_text_equal(job->status, "passed"))
		return kb_fail(err, KB_ERUN, "%s; packed as %s, with its logs", kb_json_text(result->meta, "failure"),
		               job->status);
	kb_notify(job->options, KB_NOTICE_PROGRESS, "%s %s%s over %zu sample%s; output %s", primary,
	          kb_duration_format(time, sizeof time, kb_index_statistic_ns(result->record, primary)),
	          job->device.is_gpu ? "" : " on the CPU", result->samples.count, kb_plural(result->samples.count),
	          job->correctness);
	if (result->samples.launches < 3)
		kb_notify(job->options, KB_NOTICE_WARNING,
		          "with fewer than three launches every rerun will be inconclusive");
	return KB_OK;
}

static kb_status run_spec(kb_written *out, const json_t *spec, const char *path, const kb_options *options,
                          kb_error *err)
{
	kb_job job = {.options = options};
	kb_repository repository = {0};
	char folder[PATH_MAX];
	kb_status rc;

	KB_TRY(kb_repository_open(&repository, kb_path_parent(folder, path), options->allow_dirty, err));
	KB_TRY(choose_device(&job, spec, err));
	KB_TRY(kb_job_open(&job, err));
	KB_TRY(gather_sources(&job, spec, kb_path_name(path), &repository, err));
	KB_TRY(kb_payload_prepare(options, err));
	KB_TRY(kb_job_measure(&job, err));
	KB_TRY(kb_result_store(&job.files, &job.result, err));
	if (options->anonymous)
		KB_TRY(warn_of_names(&job, spec, &repository, err));
	KB_TRY(kb_payload_write(out, &job.files, options, err));
	rc = report(&job, err);
done:
	kb_job_dispose(&job);
	kb_repository_dispose(&repository);
	return kb_within(rc, err, "%s", path);
}

kb_status kb_run(kb_written *out, const char *spec, const kb_options *options, kb_error *err)
{
	bool is_folder = kb_path_is_folder(spec);
	char path[PATH_MAX];
	json_t *loaded;
	kb_status rc;

	*out = (kb_written){0};
	KB_PASS(kb_path_join(path, is_folder ? spec : "", is_folder ? KB_SPEC_NAME : spec, err));
	if (is_folder && !kb_path_exists(path))
		return kb_fail(err, KB_EINPUT, "%s: holds no " KB_SPEC_NAME "; write one, as kbundle-spec(5) describes",
		               spec);
	KB_PASS(kb_spec_load(&loaded, path, err));
	rc = run_spec(out, loaded, path, options, err);
	json_decref(loaded);
	return rc;
}
