/* The command runner, as specs and bundles describe it. runner/command/ runs it. */
#include "base/error.h"
#include "base/file.h"
#include "model/plan.h"

#define FORMAT(symbol, name) name,
static const char *const formats[] = {NULL, KB_OUTPUT_FORMATS(FORMAT) NULL};
static const char *const units[] = {NULL, "ns", "us", "ms", "s", NULL};

static const kb_field written_fields[] = {
        KB_FIELD(kb_command_recipe, build, "build"),
        KB_FIELD(kb_command_recipe, run, "run", .required = true),
        KB_FIELD(kb_command_recipe, check, "check"),
        KB_FIELD(kb_command_recipe, fresh_seed, "freshSeed"),
        KB_FIELD(kb_command_recipe, format, "format", .fallback = "\"lines\"", .choices = formats),
        KB_FIELD(kb_command_recipe, unit, "unit", .fallback = "\"ns\"", .choices = units),
        KB_FIELD(kb_command_recipe, output, "output"),
        {0},
};

const kb_field kb_command_spec_fields[] = {KB_INLINE(kb_plan, recipe.command, written_fields), {0}};

const kb_field kb_command_fields[] = {
        KB_INLINE(kb_recipe, command, written_fields),
        KB_FIELD(kb_recipe, command.case_name, "case"),
        {0},
};

static const kb_field aspects[] = {KB_SECTION(kb_command_fields, "command", .tag = KB_ASPECT_CODE), {0}};

static kb_traits traits(const kb_recipe *recipe)
{
	const kb_command_recipe *command = &recipe->command;

	return (kb_traits){.build = command->build,
	                   .run = command->run,
	                   .check = command->check,
	                   .reference = {command->check},
	                   .case_name = command->case_name,
	                   .is_checked = command->check.count > 0,
	                   .language = "unknown"};
}

static kb_status check(const kb_recipe *recipe, const kb_workload *workload, kb_error *err)
{
	const kb_command_recipe *command = &recipe->command;
	char path[PATH_MAX];

	(void)workload;
	if (command->output != NULL && (!kb_path_resolve(path, "", command->output) || path[0] == '\0'))
		return kb_fail(err, KB_EINPUT, "command: output: expected a file in or below the spec's folder");
	if (!kb_text_equal(command->format, "lines") && !kb_text_equal(command->unit, "ns"))
		return kb_fail(err, KB_EINPUT, "command: %s states its own units; remove \"unit\"", command->format);
	return KB_OK;
}

static void take_case(kb_recipe *recipe, const char *name)
{
	recipe->command.case_name = name;
}

static void keep_build(kb_recipe *recipe)
{
	recipe->command = (kb_command_recipe){.build = recipe->command.build};
}

const kb_runner_kind kb_command_kind = {
        .name = "command",
        .abilities = KB_TIMES_ITSELF,
        .aspects = aspects,
        .traits = traits,
        .check = check,
        .take_case = take_case,
        .keep_build = keep_build,
};
