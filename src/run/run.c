#include "run/run.h"

#include "base/text.h"
#include "bundle/bundle.h"
#include "pin/listing.h"
#include "record/index.h"
#include "run/resume.h"
#include "run/sources.h"
#include "spec/kernelbench.h"
#include "spec/recipe.h"
#include "spec/settings.h"
#include "spec/spec.h"

#include <unistd.h>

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

static bool is_source(const kb_job *job, const char *source)
{
	return kb_sources_find(&job->files, json_object_get(job->result.meta, "pins"), source) != NULL;
}

static kb_status check_native_listed(const kb_job *job, const char *code, const char *folder, kb_error *err)
{
	const json_t *files = kb_json_at(json_object_get(kb_json_at(job->result.meta, "recipe.native"), code), "files");
	char relative[PATH_MAX], source[PATH_MAX + 8];

	for (size_t i = 0; i < json_array_size(files); i++) {
		bool inside = kb_path_resolve(relative, folder, kb_json_item(files, i));

		snprintf(source, sizeof source, KB_MAIN_REPOSITORY "/%s", inside ? relative : "");
		if (!is_source(job, source))
			return kb_fail(err, KB_EINPUT, "native: %s: %s is not among the sources; add it to \"sources\"",
			               code, kb_json_item(files, i));
	}
	return KB_OK;
}

/* Otherwise this slip would be packed as a kernel that does not compile. */
static kb_status check_files_listed(const kb_job *job, const char *folder, kb_error *err)
{
	static const char *const keys[] = {"problem", "candidate"};

	for (size_t i = 0; i < KB_COUNT(keys); i++) {
		const char *source = kb_json_text(kb_json_at(job->result.meta, "recipe.torch"), keys[i]);

		if (source[0] != '\0' && !is_source(job, source))
			return kb_fail(err, KB_EINPUT, "torch: %s: %s is not among the sources; add it to \"sources\"",
			               keys[i], kb_path_name(source));
	}
	KB_PASS(check_native_listed(job, "reference", folder, err));
	return check_native_listed(job, kb_json_text(job->device.entry, "kind"), folder, err);
}

static bool is_problem(const char *path)
{
	return kb_text_ends(path, ".py");
}

/* A bare problem has no name but its file's, so add what tells its runs apart. */
static kb_status name_problem(json_t *plan, const char *given, kb_error *err)
{
	const json_t *torch = kb_json_at(plan, "recipe.torch");
	const char *backend = kb_json_text(torch, "compile.backend"), *mode = kb_json_text(torch, "compile.mode");
	const char *dtype = kb_json_text(plan, "workload.dtype");
	char candidate[PATH_MAX], all[2 * PATH_MAX], name[200];

	kb_problem_name(candidate, kb_path_name(kb_json_text(torch, "candidate")));
	snprintf(all, sizeof all, "%s %s %s %s %s", kb_json_text(plan, "name"),
	         candidate[0] != '\0' || backend[0] != '\0' ? candidate : "eager", backend,
	         kb_text_equal(mode, "default") ? "" : mode, kb_text_equal(dtype, "fp32") ? "" : dtype);
	KB_PASS(kb_json_set(plan, "name",
	                    json_string(given != NULL ? given : kb_text_slug(name, sizeof name, all, "_")), err));
	return kb_plan_entitle(plan, err);
}

static kb_status plan_job(kb_job *job, const kb_case *what, const json_t *spec, const kb_repository *repository,
                          kb_error *err)
{
	bool bare = is_problem(what->path);

	KB_PASS(kb_spec_plan(&job->result.meta, spec, repository->folder, kb_json_text(job->device.entry, "kind"),
	                     err));
	if (job->options->anonymous)
		json_object_del(job->result.meta, "authors");
	KB_PASS(kb_sources_gather(job, spec, bare ? NULL : kb_path_name(what->path), repository, err));
	KB_PASS(kb_job_stage(job, (const char *[]){repository->top, NULL}, err));
	KB_PASS(check_files_listed(job, repository->folder, err));
	KB_PASS(kb_result_define(&job->result, &job->files, err));
	return bare ? name_problem(job->result.meta, what->name, err) : KB_OK;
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
		return kb_fail(err, KB_ERUN, "%s; packed as %s%s", kb_json_text(result->meta, "failure"), job->status,
		               job->withholds_text ? "" : ", with its logs");
	kb_notify(job->options, KB_NOTICE_PROGRESS, "%s %s%s over %zu sample%s; output %s", primary,
	          kb_duration_format(time, sizeof time, kb_index_statistic_ns(result->record, primary)),
	          job->device.is_gpu ? "" : " on the CPU", result->samples.count, kb_plural(result->samples.count),
	          job->correctness);
	if (result->samples.launches < 3)
		kb_notify(job->options, KB_NOTICE_WARNING,
		          "with fewer than three launches every rerun will be inconclusive");
	return KB_OK;
}

/* The options' candidate takes the place of the spec's. */
static kb_status make_room_for_candidate(json_t *written, json_t *settings, kb_error *err)
{
	if (!json_is_object(json_object_get(written, "torch")))
		return kb_fail(err, KB_EINPUT, "--candidate is for the torch runner only");
	json_object_del(json_object_get(written, "torch"), "candidate");
	json_object_del(json_object_get(written, "torch"), "check");
	json_object_del(json_object_get(settings, "torch"), "check");
	return KB_OK;
}

/* A fault in the spec is told before one in its repository. */
static kb_status open_spec(json_t **out, kb_repository *repository, const kb_case *what, const kb_options *options,
                           kb_error *err)
{
	json_t *written = NULL, *settings = json_deep_copy(what->settings);
	char folder[PATH_MAX];
	kb_error unopened;
	kb_status rc, opened = kb_repository_open(repository, kb_path_parent(folder, what->path), options->allow_dirty,
	                                          &unopened);

	if (is_problem(what->path))
		KB_TRY(kb_spec_of_problem(&written, kb_path_name(what->path), err));
	else
		KB_TRY(kb_spec_parse(&written, what->path, err));
	if (options->candidate != NULL)
		KB_TRY(make_room_for_candidate(written, settings, err));
	KB_TRY(settings != NULL ? kb_spec_read(out, written, settings, repository->folder, err) : kb_fail_memory(err));
	if ((rc = opened) != KB_OK)
		*err = unopened;
done:
	json_decref(written);
	json_decref(settings);
	return rc;
}

kb_status kb_run_case(kb_written *out, const kb_case *what, const kb_options *options, kb_error *err)
{
	kb_job job = {.options = options};
	kb_repository repository = {0};
	json_t *spec = NULL;
	kb_status rc;

	if (options->anonymous && options->by_reference)
		return kb_fail(err, KB_EINPUT, "--by-reference names a commit, which --anonymous hides; choose one");
	KB_TRY(open_spec(&spec, &repository, what, options, err));
	KB_TRY(choose_device(&job, spec, err));
	KB_TRY(kb_job_open(&job, err));
	KB_TRY(plan_job(&job, what, spec, &repository, err));
	if (what->resume != NULL)
		KB_TRY(kb_resume_find(out, &job, what->resume, err));
	if (out->path[0] != '\0')
		goto done;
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
	json_decref(spec);
	return rc;
}

kb_status kb_run(kb_written *out, const char *spec, const kb_options *options, kb_error *err)
{
	bool is_folder = kb_path_is_folder(spec);
	char path[PATH_MAX];
	json_t *settings;
	kb_status rc;

	*out = (kb_written){0};
	KB_PASS(kb_path_join(path, is_folder ? spec : "", is_folder ? KB_SPEC_NAME : spec, err));
	if (is_folder && !kb_path_exists(path))
		return kb_fail(err, KB_EINPUT,
		               "%s: holds no " KB_SPEC_NAME " and no " KB_CANDIDATE_NAMES
		               "; write a spec, as kbundle-spec(5) describes",
		               spec);
	if (access(path, R_OK) != 0)
		return kb_fail_errno(err, path);
	if ((options->only != NULL && *options->only != NULL) || (options->clones != NULL && *options->clones != NULL))
		return kb_fail(err, KB_EINPUT, "%s: --only and --repo are for a folder of generated candidates", spec);
	KB_PASS(kb_settings_read(&settings, options, err));
	rc = kb_run_case(out, &(kb_case){.path = path, .settings = settings}, options, err);
	json_decref(settings);
	return kb_within(rc, err, "%s", path);
}
