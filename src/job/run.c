#include "job/run.h"

#include "base/buf.h"
#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "checkout/repository.h"
#include "compare/cautions.h"
#include "compare/compare.h"
#include "device/target.h"
#include "job/anonymity.h"
#include "job/job.h"
#include "job/resume.h"
#include "job/sources.h"
#include "model/recipe.h"
#include "model/record.h"
#include "model/result.h"
#include "proof/listing.h"
#include "proof/proof.h"
#include "runner/cases.h"
#include "spec/kernelbench.h"
#include "spec/spec.h"
#include "verify/bundle.h"

#include <stdio.h>

#define DEFAULT_ARCHITECTURE "sm_90"

/* With no GPU here, a build is for the one that --arch names, or else for a common one. */
static kb_status assume_gpu(kb_job *job, const json_t *spec, kb_error *err)
{
	const kb_options *options = job->options;

	if (options->architecture != NULL && (!options->build_only || options->device != NULL))
		return kb_fail(err, KB_EINPUT, "--arch goes with --build-only, in place of --device");
	if (options->architecture != NULL)
		return kb_target_assume(&job->device, options->architecture, err);
	if (!options->build_only || job->device.problem[0] == '\0' || !kb_recipe_supports(spec, "cuda"))
		return KB_OK;
	kb_notify(options, KB_NOTICE_WARNING,
	          "there is no GPU here, so this builds for " DEFAULT_ARCHITECTURE
	          "; --arch names another, and --device cpu none");
	return kb_target_assume(&job->device, DEFAULT_ARCHITECTURE, err);
}

/* `*fits` is false for one case of many that has no code for this device. */
static kb_status choose_device(bool *fits, kb_job *job, const json_t *spec, kb_error *err)
{
	const kb_target *device = &job->device;
	const char *kind;

	KB_PASS(kb_target_choose(&job->device, job->options->device, kb_recipe_supports(spec, "cuda"), NULL, err));
	KB_PASS(assume_gpu(job, spec, err));
	kind = kb_json_text(device->entry, "kind");
	*fits = kb_recipe_supports(spec, kind);
	if (device->problem[0] != '\0' && (device->insisted || (!*fits && job->cache == NULL)))
		return kb_fail(err, KB_ETOOL, "%s", device->problem);
	if (!*fits && job->cache == NULL)
		return kb_fail(err, KB_EINPUT,
		               "native: has no kernel and reference for %s; add them, or change --device", kind);
	if (device->problem[0] != '\0')
		kb_notify(job->options, job->cache != NULL ? KB_NOTICE_WARNING : KB_NOTICE_PROGRESS, "%s",
		          device->problem);
	if (!*fits)
		kb_notify(job->options, KB_NOTICE_WARNING, "%s has no code for %s, and is left out",
		          kb_json_text_or(spec, "implementation", "name"), kind);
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
	/* Then a file may yet be made, or lie behind a link. */
	if (kb_json_at(job->result.meta, "recipe.build") != NULL ||
	    json_array_size(json_object_get(job->result.meta, "pins")) > 1)
		return KB_OK;
	KB_PASS(check_native_listed(job, "reference", folder, err));
	return check_native_listed(job, kb_json_text(job->device.entry, "kind"), folder, err);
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
	bool bare = what->written == NULL;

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

static kb_status warn_of_timing(const kb_job *job, kb_error *err)
{
	kb_list cautions = {0};
	kb_status rc = kb_cautions_list(&cautions, &job->result, err);

	for (size_t i = 0; i < cautions.count; i++)
		kb_notify(job->options, KB_NOTICE_WARNING, "%s: %s", kb_json_text(job->result.meta, "name"),
		          cautions.items[i]);
	kb_list_dispose(&cautions);
	return rc == KB_OK ? kb_result_warn_if_noisy(&job->result, job->options, err) : rc;
}

static kb_status report(const kb_job *job, kb_error *err)
{
	const kb_result *result = &job->result;
	const char *primary = kb_record_primary(result->record);
	char time[32];

	if (job->builds_only && job->failure.status == KB_OK) {
		size_t files = json_array_size(json_object_get(result->meta, "code"));

		kb_notify(job->options, KB_NOTICE_PROGRESS,
		          "built %zu file%s of machine code; nothing was run, and the output is unchecked", files,
		          kb_plural(files));
		return KB_OK;
	}
	if (!kb_text_equal(job->status, "passed"))
		return kb_fail(err, KB_ERUN, "%s; packed as %s%s", kb_json_text(result->meta, "failure"), job->status,
		               job->withholds_text ? "" : ", with its logs");
	kb_notify(job->options, KB_NOTICE_PROGRESS, "%s %s%s over %zu sample%s; output %s", primary,
	          kb_duration_format(time, sizeof time, kb_record_statistic_ns(result->record, primary)),
	          job->device.is_gpu ? "" : " on the CPU", result->samples.count, kb_plural(result->samples.count),
	          job->correctness);
	return warn_of_timing(job, err);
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
	json_t *written = json_deep_copy(what->written), *settings = json_deep_copy(what->settings);
	char folder[PATH_MAX];
	kb_error unopened;
	kb_status rc, opened = kb_repository_open(repository, kb_path_parent(folder, what->path), options->allow_dirty,
	                                          &unopened);

	if (what->written == NULL)
		KB_TRY(kb_spec_of_problem(&written, kb_path_name(what->path), err));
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

kb_status kb_case_check(const kb_case *what, const kb_options *options, kb_error *err)
{
	kb_repository repository = {0};
	json_t *spec = NULL;
	kb_status rc = open_spec(&spec, &repository, what, options, err);
	bool is_valid = spec != NULL;

	kb_repository_dispose(&repository);
	json_decref(spec);
	return is_valid ? KB_OK : rc;
}

/* `spec` is NULL if the files have been searched for names before. Where there are several bundles, each staged folder
 * lies within the one that was named. */
static kb_status pack(kb_outlet *outlet, kb_job *job, const json_t *spec, bool is_one_of_many, kb_error *err)
{
	kb_options options = *job->options;
	kb_written written = {0};
	char stage[PATH_MAX];

	KB_PASS(kb_job_describe(job, err));
	KB_PASS(kb_result_store(&job->files, &job->result, err));
	if (options.anonymous && spec != NULL)
		KB_PASS(kb_anonymity_warn(job, json_object_get(spec, "authors"), err));
	if (options.stage_folder != NULL && is_one_of_many) {
		KB_PASS(kb_path_join(stage, options.stage_folder, kb_json_text(job->result.meta, "name"), err));
		options.stage_folder = stage;
	}
	KB_PASS(kb_payload_write(&written, &job->files, &options, err));
	kb_outlet_send(outlet, &written, report(job, err), err);
	return KB_OK;
}

static kb_status pack_cases(kb_outlet *outlet, kb_job *job, const json_t *spec, kb_error *err)
{
	json_t *plan = json_incref(job->result.meta), *names = json_object();
	const char *correctness = job->correctness;
	kb_status rc = KB_OK;

	for (size_t i = 0; i < job->cases.count; i++) {
		job->status = "passed";
		job->correctness = correctness;
		job->failure.status = KB_OK;
		KB_TRY(kb_cases_plan(job, plan, &job->cases.cases[i], names, err));
		KB_TRY(pack(outlet, job, i == 0 ? spec : NULL, true, err));
	}
done:
	json_decref(plan);
	json_decref(names);
	return rc;
}

static kb_status check_output_place(const kb_job *job, kb_error *err)
{
	if (job->options->stage_folder != NULL && job->cache != NULL)
		return kb_folder_make(job->options->stage_folder, err);
	return kb_payload_prepare(job->options, err);
}

kb_status kb_run_case(kb_outlet *outlet, const kb_case *what, const kb_options *options, kb_error *err)
{
	kb_job job = {.options = options,
	              .cache = what->cache,
	              .shared_reading = what->reading,
	              .builds_only = options->build_only};
	kb_repository repository = {0};
	bool fits, found = false;
	json_t *spec = NULL;
	kb_status rc;

	if (options->anonymous && options->by_reference)
		return kb_fail(err, KB_EINPUT, "--by-reference names a commit, which --anonymous hides; choose one");
	KB_TRY(open_spec(&spec, &repository, what, options, err));
	KB_TRY(choose_device(&fits, &job, spec, err));
	if (!fits)
		goto done;
	KB_TRY(kb_job_open(&job, err));
	KB_TRY(plan_job(&job, what, spec, &repository, err));
	if (job.cache != NULL)
		KB_TRY(kb_resume(&found, outlet, &job, err));
	if (found)
		goto done;
	KB_TRY(check_output_place(&job, err));
	for (size_t i = 0; i < job.warnings.count; i++)
		kb_notify(options, KB_NOTICE_WARNING, "%s", job.warnings.items[i]);
	KB_TRY(kb_job_execute(&job, err));
	rc = job.cases.count > 0 ? pack_cases(outlet, &job, spec, err)
	                         : pack(outlet, &job, spec, job.cache != NULL, err);
done:
	kb_job_dispose(&job);
	kb_repository_dispose(&repository);
	json_decref(spec);
	return rc;
}
