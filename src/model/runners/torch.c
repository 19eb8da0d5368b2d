/* The torch runner, as specs and bundles describe it. runner/torch/ runs it. */
#include "archive/name.h"
#include "base/error.h"
#include "base/file.h"
#include "model/paths.h"
#include "model/plan.h"

static const kb_field compile_fields[] = {
        KB_FIELD(kb_recipe, torch.backend, "backend", .required = true),
        KB_FIELD(kb_recipe, torch.mode, "mode", .required = true),
        {0},
};

const kb_field kb_torch_fields[] = {
        KB_FIELD(kb_recipe, torch.problem, "problem", .required = true),
        KB_FIELD(kb_recipe, torch.candidate, "candidate"),
        KB_SECTION(compile_fields, "compile"),
        KB_FIELD(kb_recipe, torch.check, "check", .required = true),
        KB_FIELD(kb_recipe, torch.in_place, "inPlace"),
        {0},
};

static const kb_field setting_fields[] = {
        KB_FIELD(kb_plan, workload.dtype, "dtype", .fallback = "\"fp32\"", .choices = kb_precision_names),
        KB_FIELD(kb_plan, workload.pass, "pass", .choices = kb_pass_names),
        KB_FIELD(kb_plan, recipe.torch.backend, "backend"),
        KB_FIELD(kb_plan, recipe.torch.mode, "mode"),
        KB_FIELD(kb_plan, recipe.torch.in_place, "inPlace"),
        KB_FIELD(kb_plan, recipe.torch.check, "check"),
        {0},
};

const kb_field kb_torch_spec_fields[] = {
        KB_FIELD(kb_plan, recipe.torch.problem, "problem", .required = true),
        KB_FIELD(kb_plan, recipe.torch.candidate, "candidate"),
        KB_ALSO(setting_fields),
        {0},
};

static const char *const settable[] = {"workload.dtype",
                                       "workload.pass",
                                       "recipe.torch.candidate",
                                       "recipe.torch.compile",
                                       "recipe.torch.check",
                                       "recipe.torch.inPlace",
                                       NULL};

static const kb_field aspects[] = {KB_SECTION(kb_torch_fields, "implementation", .tag = KB_ASPECT_SETTING), {0}};

static kb_traits traits(const kb_recipe *recipe)
{
	const kb_torch_recipe *torch = &recipe->torch;

	return (kb_traits){.problem = torch->problem,
	                   .candidate = torch->candidate,
	                   .is_checked = torch->check.value,
	                   .compiles_when_run = torch->backend != NULL,
	                   .language = "python",
	                   .symbol = torch->candidate != NULL ? "ModelNew" : "Model",
	                   .interface = torch->backend != NULL ? "torch_compile" : "torch_eager"};
}

/* A spec's paths start at its folder, and a recipe's at data/sources/. */
static kb_status locate(const char **source, const char *folder, kb_arena *arena, kb_error *err)
{
	char path[PATH_MAX];

	if (*source == NULL)
		return KB_OK;
	if (!kb_path_resolve(path, folder, *source))
		return kb_fail(err, KB_EINPUT, "torch: %s: leaves the repository; give a path relative to the spec",
		               *source);
	*source = kb_arena_printf(arena, KB_MAIN_REPOSITORY "/%s", path);
	return kb_name_check(path, err);
}

static kb_status plan(kb_recipe *recipe, kb_workload *workload, kb_device_kind device, kb_arena *arena, kb_error *err)
{
	kb_torch_recipe *torch = &recipe->torch;
	const char *folder = kb_text_equal(recipe->folder, ".") ? "" : recipe->folder;
	bool compiles = !kb_text_is_empty(torch->backend) || !kb_text_is_empty(torch->mode);

	(void)device;
	if (workload->pass == KB_TIMED_FORWARD)
		workload->pass = KB_TIMED_UNSET;
	torch->backend = compiles ? kb_text_or(torch->backend, "inductor") : NULL;
	torch->mode = compiles ? kb_text_or(torch->mode, "default") : NULL;
	torch->in_place.is_set = torch->in_place.value;
	if (!torch->check.is_set)
		torch->check = (kb_maybe_bool){true, torch->candidate != NULL};
	KB_PASS(locate(&torch->problem, folder, arena, err));
	return locate(&torch->candidate, folder, arena, err);
}

static kb_status check(const kb_recipe *recipe, const kb_workload *workload, kb_error *err)
{
	const kb_torch_recipe *torch = &recipe->torch;

	if (workload->dtype == KB_PRECISION_NONE)
		return kb_fail(err, KB_EINPUT, "torch: the workload has no \"dtype\"");
	if (torch->candidate != NULL && !torch->check.value)
		return kb_fail(err, KB_EINPUT, "torch: a candidate is always checked; remove \"check\"");
	if (torch->check.value && torch->candidate == NULL && torch->backend == NULL)
		return kb_fail(err, KB_EINPUT,
		               "torch: eager Model is its own reference; a check needs a candidate or torch.compile");
	return KB_OK;
}

static void describe(kb_buf *out, const kb_recipe *recipe, const kb_workload *workload, kb_words words)
{
	const kb_torch_recipe *torch = &recipe->torch;
	const char *file = kb_path_name(kb_text_or(torch->candidate, "")), *backend = kb_text_or(torch->backend, "");
	const char *mode = kb_text_equal(torch->mode, "default") ? "" : kb_text_or(torch->mode, "");
	const char *eager = file[0] == '\0' && torch->backend == NULL ? "eager" : "";
	bool has_backward = workload->pass != KB_TIMED_UNSET;

	if (words == KB_WORDS_LABEL && torch->candidate != NULL)
		kb_buf_puts(out, "candidate");
	else if (words == KB_WORDS_LABEL)
		kb_buf_printf(out, "%s%s%s%s", eager, backend, mode[0] != '\0' ? "-" : "", mode);
	else if (words == KB_WORDS_VARIANT && torch->backend != NULL)
		kb_buf_printf(out, "%s %s", backend, torch->mode);
	else if (words == KB_WORDS_NAME)
		kb_buf_printf(out, "%s%.*s %s %s", eager, (int)strlen(file) - (kb_text_ends(file, ".py") ? 3 : 0), file,
		              backend, mode);
	else if (words == KB_WORDS_TIMED && torch->backend != NULL)
		kb_buf_printf(out, "%s%storch.compile (%s, %s)", file, file[0] != '\0' ? ", " : "", backend,
		              torch->mode);
	else if (words == KB_WORDS_TIMED)
		kb_buf_printf(out, "%s%s", file, eager);
	else if (words == KB_WORDS_DECLARED && torch->in_place.value)
		kb_buf_puts(out, "in place");
	if (words == KB_WORDS_NAME && has_backward)
		kb_buf_printf(out, " %s", kb_pass_names[workload->pass]);
	else if (words == KB_WORDS_TIMED && has_backward)
		kb_buf_printf(out, ", %s", kb_pass_words(workload->pass));
}

static void take_candidate(kb_recipe *recipe, const char *source)
{
	recipe->torch.candidate = source;
	recipe->torch.check = (kb_maybe_bool){source != NULL, source != NULL};
}

const kb_runner_kind kb_torch_kind = {
        .name = "torch",
        .abilities = KB_HAS_HARNESS | KB_USES_PYTORCH | KB_TAKES_PROBLEM,
        .setting_fields = setting_fields,
        .settable = settable,
        .aspects = aspects,
        .traits = traits,
        .plan = plan,
        .check = check,
        .describe = describe,
        .take_candidate = take_candidate,
};
