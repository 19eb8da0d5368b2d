#include "job/run.h"

#include "compare/cautions.h"
#include "compare/compare.h"
#include "job/anonymity.h"
#include "job/job.h"
#include "job/resume.h"
#include "job/sources.h"
#include "proof/listing.h"
#include "runner/runner.h"
#include "spec/derive.h"
#include "spec/matrix.h"
#include "stats/verdict.h"

#define DEFAULT_ARCHITECTURE "sm_90"

typedef struct {
	const kb_options *options;
	kb_outlet *outlet;
	kb_spec spec;
	kb_repository repository;
	kb_gathering sources;
	kb_job job;
} authoring;

/* With no GPU here, a build is for the one that --arch names, or else for a common one. */
static kb_status assume_gpu(kb_target *device, const kb_recipe *recipe, const kb_options *options, kb_error *err)
{
	if (options->architecture != NULL && (!options->build_only || options->device != NULL))
		return kb_fail(err, KB_EINPUT, "--arch goes with --build-only, in place of --device");
	if (options->architecture != NULL)
		return kb_target_assume(device, options->architecture, err);
	if (!options->build_only || device->problem[0] == '\0' || !kb_recipe_supports(recipe, KB_DEVICE_CUDA))
		return KB_OK;
	kb_notify(kb_listener_of(options), KB_NOTICE_WARNING,
	          "there is no GPU here, so this builds for " DEFAULT_ARCHITECTURE
	          "; --arch names another, and --device cpu none");
	return kb_target_assume(device, DEFAULT_ARCHITECTURE, err);
}

/* `*fits` is false for one case of many that has no code for this device. */
static kb_status choose_device(bool *fits, authoring *self, kb_error *err)
{
	const kb_plan *plan = &self->spec.plan;
	kb_listener listener = kb_listener_of(self->options);
	kb_target *device = &self->job.run.device;
	bool is_alone = self->job.cache == NULL;

	KB_PASS(kb_target_choose(device, self->options->device, kb_recipe_supports(&plan->recipe, KB_DEVICE_CUDA), NULL,
	                         err));
	KB_PASS(assume_gpu(device, &plan->recipe, self->options, err));
	*fits = kb_recipe_supports(&plan->recipe, kb_device_kind_of(&device->entry));
	if (device->problem[0] != '\0' && (device->insisted || (!*fits && is_alone)))
		return kb_fail(err, KB_ETOOL, "%s", device->problem);
	if (!*fits && is_alone)
		return kb_fail(err, KB_EINPUT, "%s: has no kernel and reference for %s; add them, or change --device",
		               plan->recipe.runner, device->entry.kind);
	if (device->problem[0] != '\0')
		kb_notify(listener, is_alone ? KB_NOTICE_PROGRESS : KB_NOTICE_WARNING, "%s", device->problem);
	if (!*fits)
		kb_notify(listener, KB_NOTICE_WARNING, "%s has no code for %s, and is left out",
		          kb_text_or(plan->implementation, plan->name), device->entry.kind);
	return KB_OK;
}

static kb_status check_listed(const kb_execution *run, const char *key, const char *source, kb_error *err)
{
	if (source == NULL || kb_sources_find(&run->space.files, &run->result.plan.pins, source) != NULL)
		return KB_OK;
	return kb_fail(err, KB_EINPUT, "%s: %s: %s is not among the sources; add it to \"sources\"",
	               run->result.plan.recipe.runner, key, kb_path_name(source));
}

/* A bare problem has no name but its file's, so add what tells its runs apart. */
static void name_problem(kb_plan *plan, const char *given, kb_arena *arena)
{
	bool is_cast = plan->workload.dtype != KB_PRECISION_FP32;
	const char *dtype = is_cast ? kb_precision_names[plan->workload.dtype] : "";
	char slug[KB_BUNDLE_NAME_MAX];
	kb_buf name = {0}, title = {0};

	kb_buf_printf(&name, "%s ", plan->name);
	kb_recipe_describe(&name, &plan->recipe, &plan->workload, KB_WORDS_NAME);
	kb_buf_printf(&name, " %s", dtype);
	kb_text_slug(slug, sizeof slug, kb_text_or(kb_arena_take(arena, &name), ""), "_");
	plan->name = kb_arena_copy(arena, given != NULL ? given : slug);

	kb_buf_printf(&title, "%s, ", plan->workload.name);
	kb_recipe_describe(&title, &plan->recipe, &plan->workload, KB_WORDS_TIMED);
	kb_buf_printf(&title, "%s%s", is_cast ? ", " : "", dtype);
	plan->title = kb_arena_take(arena, &title);
}

/* A problem has no spec for them to depart from. */
static kb_status list_overrides(kb_result *result, const json_t *written, kb_error *err)
{
	kb_overrides found = {0};

	result->overrides.items = kb_arena_alloc(&result->arena, 0, 1);
	if (written != NULL)
		KB_PASS(kb_spec_derive(&found, written, result, &result->arena, err));
	KB_EACH (one, found)
		kb_pairs_set(&result->overrides, &result->arena, one->path, one->value);
	return KB_OK;
}

static kb_status plan_job(authoring *self, const kb_case *what, kb_error *err)
{
	const kb_options *options = self->options;
	kb_execution *run = &self->job.run;
	kb_plan *plan = &run->result.plan;
	kb_arena *arena = &run->result.arena;
	bool is_bare = what->written == NULL;

	run->python.checkout = self->repository.top;
	KB_PASS(kb_spec_plan(plan, &self->spec, kb_device_kind_of(&run->device.entry), arena, err));
	if (options->anonymous)
		plan->authors = (kb_texts){0};
	self->sources = (kb_gathering){plan,
	                               arena,
	                               run->space.bag,
	                               {options->allow_dirty, options->anonymous, options->by_reference, run->listener},
	                               options->candidate,
	                               .include = options->include};
	KB_PASS(kb_sources_gather(&self->sources, &self->spec, is_bare ? NULL : kb_path_name(what->path),
	                          &self->repository, err));
	KB_PASS(kb_workspace_stage(&run->space, plan, (const char *[]){self->repository.top, NULL}, err));
	KB_PASS(check_listed(run, "problem", kb_recipe_traits(&plan->recipe).problem, err));
	KB_PASS(check_listed(run, "candidate", kb_recipe_traits(&plan->recipe).candidate, err));
	if (kb_runner_of(&plan->recipe)->check_sources != NULL)
		KB_PASS(kb_runner_of(&plan->recipe)->check_sources(run, err));
	plan->workload.definition = kb_sources_definition(&run->space.files, plan, arena);
	if (is_bare)
		name_problem(plan, what->name, arena);
	else
		run->result.spec = kb_arena_copy(arena, kb_path_name(what->path));
	KB_PASS(list_overrides(&run->result, what->written, err));
	return kb_arena_check(arena, err);
}

static kb_status warn_of_timing(const kb_result *result, kb_listener listener, kb_error *err)
{
	kb_list cautions = {0};
	kb_status rc = kb_cautions_list(&cautions, result, err);

	for (size_t i = 0; i < cautions.count; i++)
		kb_notify(listener, KB_NOTICE_WARNING, "%s: %s", result->plan.name, cautions.items[i]);
	kb_list_dispose(&cautions);
	if (result->plan.protocol.margin > KB_WIDE_MARGIN)
		kb_notify(listener, KB_NOTICE_WARNING, "%s: the margin is over 10%%, so \"reproduced\" will say little",
		          result->plan.name);
	return rc == KB_OK ? kb_result_warn_if_noisy(result, listener, err) : rc;
}

static kb_status report(const kb_execution *run, kb_error *err)
{
	const kb_result *result = &run->result;
	kb_estimate typical;
	char time[32];

	if (result->is_built_only) {
		kb_notify(run->listener, KB_NOTICE_PROGRESS,
		          "built %zu file%s of machine code; nothing was run, and the output is unchecked",
		          result->code.count, kb_plural(result->code.count));
		if (result->code.count == 0)
			kb_notify(
			        run->listener, KB_NOTICE_WARNING,
			        "code that is compiled only as it runs, as by Triton or PyTorch's load(), has not been tried");
		return KB_OK;
	}
	if (run->status != KB_RUN_PASSED)
		return kb_fail(err, KB_ERUN, "%s; packed as %s%s", result->failure, result->status,
		               run->space.withholds_text ? ""
		                                         : ", with its logs, which kbundle unpack puts in data/logs");
	KB_PASS(kb_result_estimate(&typical, result, err));
	kb_notify(run->listener, KB_NOTICE_PROGRESS, "%s %s%s over %zu sample%s; output %s%s", result->record.primary,
	          kb_duration_format(time, sizeof time, typical.value), run->device.is_gpu ? "" : " on the CPU",
	          result->samples.count, kb_plural(result->samples.count), kb_correctness_names[result->correctness],
	          kb_result_is_self_checked(result) ? ", as checked by the author's own program" : "");
	return warn_of_timing(result, run->listener, err);
}

/* A fault in the spec is told before one in its repository, which is left in `unopened`. */
static kb_status open_spec(kb_spec *out, kb_repository *repository, kb_error *unopened, const kb_case *what,
                           const kb_options *options, kb_arena *arena, kb_error *err)
{
	json_t *written = json_incref((json_t *)what->written);
	char folder[PATH_MAX];

	unopened->status =
	        kb_repository_open(repository, kb_path_parent(folder, what->path), options->allow_dirty, unopened);
	if (written == NULL)
		KB_PASS(kb_spec_of_problem(&written, kb_path_name(what->path), (kb_problem_settings){0}, err));
	return kb_spec_read(out, kb_arena_keep(arena, written), what->settings, repository->folder,
	                    options->candidate != NULL, arena, err);
}

kb_status kb_case_check(const kb_case *what, const kb_options *options, kb_error *err)
{
	kb_repository repository = {0};
	kb_arena arena = {0};
	kb_error unopened;
	kb_spec spec;
	kb_status rc = open_spec(&spec, &repository, &unopened, what, options, &arena, err);

	kb_repository_dispose(&repository);
	kb_arena_dispose(&arena);
	return rc;
}

/* Where there are several bundles, each staged folder lies within the one that was named. */
static kb_status pack(authoring *self, bool is_first, bool is_one_of_many, kb_error *err)
{
	kb_destination destination = kb_destination_of(self->options);
	kb_execution *run = &self->job.run;
	kb_written written = {0};
	char stage[PATH_MAX];

	KB_PASS(kb_job_describe(&self->job, err));
	KB_PASS(kb_payload_put_result(&run->space.files, &run->result, err));
	if (self->options->anonymous && is_first)
		KB_PASS(kb_anonymity_warn(&run->space.files, &self->sources.identities, &self->spec.plan.authors,
		                          run->listener, err));
	if (destination.stage_folder != NULL && is_one_of_many) {
		KB_PASS(kb_path_join(stage, destination.stage_folder, run->result.plan.name, err));
		destination.stage_folder = stage;
	}
	KB_PASS(kb_payload_write(&written, &run->space.files, destination, err));
	kb_outlet_send(self->outlet, &written, report(run, err), err);
	return KB_OK;
}

/* Make the plan that of one of a program's cases, named as a matrix would. `names` are those of the bundles so far. */
static kb_status plan_case(kb_plan *plan, const kb_case_label *label, kb_index *names, kb_arena *arena, kb_error *err)
{
	const char *lead = kb_text_or(label->name, kb_text_or(label->implementation, ""));
	const char *name = kb_arena_printf(arena, "%s %s", plan->name, lead);
	char unique[KB_BUNDLE_NAME_MAX];
	int64_t size;

	plan->title = kb_arena_printf(arena, "%s%s%s", kb_text_or(plan->title, plan->name), lead[0] != '\0' ? ", " : "",
	                              lead);
	KB_EACH (axis, label->axes) {
		name = kb_arena_printf(arena, "%s %s%s", name,
		                       kb_axis_value_parse(&size, axis->value) ? axis->name : "", axis->value);
		plan->title = kb_arena_printf(arena, "%s, %s %s", plan->title, axis->name, axis->value);
	}
	KB_PASS(kb_name_unique(unique, names, name, err));
	plan->name = kb_arena_copy(arena, unique);
	return kb_plan_take_case(plan, *label, arena, err);
}

static kb_status pack_cases(authoring *self, kb_error *err)
{
	kb_execution *run = &self->job.run;
	const kb_result whole = run->result;
	kb_index names = {0};
	kb_status rc = KB_OK;

	KB_EACH (one, run->cases.list) {
		kb_job_rewind(&self->job, &whole);
		run->result.case_count = (int64_t)run->cases.list.count;
		KB_TRY(plan_case(&run->result.plan, &one->label, &names, &run->result.arena, err));
		KB_TRY(pack(self, one == run->cases.list.items, true, err));
	}
done:
	kb_index_dispose(&names);
	return rc;
}

/* A pattern without further groups finds one case, which is the spec's own. */
static bool has_several(const kb_program_cases *cases)
{
	return cases->list.count > 1 ||
	       (cases->list.count == 1 && !kb_case_label_is_empty(&cases->list.items[0].label));
}

/* Once for all the cases that a program reports. */
static void warn_of_launches(const kb_execution *run)
{
	if (run->status == KB_RUN_PASSED && !run->result.is_built_only &&
	    run->result.plan.protocol.launches < KB_VERDICT_LAUNCHES_MIN)
		kb_notify(run->listener, KB_NOTICE_WARNING,
		          "with fewer than three launches every rerun will be inconclusive");
}

static kb_status time_and_pack(authoring *self, kb_error *err)
{
	kb_destination destination = kb_destination_of(self->options);
	bool is_one_of_many = self->job.cache != NULL, found = false;

	if (is_one_of_many)
		KB_PASS(kb_resume(&found, self->outlet, &self->job.run, destination, err));
	if (found)
		return KB_OK;
	KB_PASS(destination.stage_folder != NULL && is_one_of_many ? kb_folder_make(destination.stage_folder, err)
	                                                           : kb_destination_check(destination, err));
	for (size_t i = 0; i < self->sources.warnings.count; i++)
		kb_notify(self->job.run.listener, KB_NOTICE_WARNING, "%s", self->sources.warnings.items[i]);
	KB_PASS(kb_job_execute(&self->job, err));
	warn_of_launches(&self->job.run);
	return has_several(&self->job.run.cases) ? pack_cases(self, err) : pack(self, true, is_one_of_many, err);
}

kb_status kb_run_case(kb_outlet *outlet, const kb_case *what, const kb_options *options, kb_error *err)
{
	authoring self = {options, outlet,
	                  .job = {kb_job_options_of(options), .run.builds_only = options->build_only,
	                          .cache = what->cache, .shared_reading = what->reading}};
	kb_error unopened;
	kb_status rc;
	bool fits;

	if (options->anonymous && options->by_reference)
		return kb_fail(err, KB_EINPUT, "--by-reference names a commit, which --anonymous hides; choose one");
	KB_TRY(open_spec(&self.spec, &self.repository, &unopened, what, options, &self.job.run.result.arena, err));
	if ((rc = unopened.status) != KB_OK) {
		*err = unopened;
		goto done;
	}
	KB_TRY(choose_device(&fits, &self, err));
	if (!fits)
		goto done;
	KB_TRY(kb_job_open(&self.job, err));
	KB_TRY(plan_job(&self, what, err));
	rc = time_and_pack(&self, err);
done:
	kb_job_dispose(&self.job);
	kb_repository_dispose(&self.repository);
	kb_list_dispose(&self.sources.identities);
	kb_list_dispose(&self.sources.warnings);
	return rc;
}
