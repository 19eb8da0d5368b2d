#include "model/recipe.h"

#include "archive/name.h"
#include "base/error.h"
#include "base/file.h"
#include "model/paths.h"

enum { PACKAGES_MAX = 100 };

#define KIND(name) &kb_##name##_kind,
#define SECTION(name) KB_SECTION(kb_##name##_fields, #name),

const kb_runner_kind *const kb_runner_kinds[] = {KB_RUNNERS(KIND) NULL};
static const kb_field sections[] = {KB_RUNNERS(SECTION){0}};

const kb_field kb_recipe_step_fields[] = {
        KB_FIELD(kb_recipe, timeout_s, "timeout", .fallback = "600", .low = 0.001, .high = 1e6),
        KB_FIELD(kb_recipe, build, "build"),
        KB_FIELD(kb_recipe, packages, "packages"),
        KB_FIELD(kb_recipe, machine_code, "machineCode"),
        KB_FIELD(kb_recipe, environment, "environment"),
        KB_FIELD(kb_recipe, artifacts, "artifacts", .fallback = "[]"),
        {0},
};

static const kb_field place_fields[] = {
        KB_FIELD(kb_place, path, "path", .required = true),
        KB_FIELD(kb_place, repository, "repository", .required = true),
        {0},
};

const kb_field kb_recipe_fields[] = {
        KB_FIELD(kb_recipe, runner, "runner", .required = true),
        KB_FIELD(kb_recipe, folder, "folder", .required = true),
        KB_ALSO(kb_recipe_step_fields),
        KB_ALSO(sections),
        KB_OBJECTS(kb_recipe, places, place_fields, "places"),
        {0},
};

static kb_traits no_traits(const kb_recipe *recipe)
{
	(void)recipe;
	return (kb_traits){0};
}

const kb_runner_kind *kb_recipe_kind(const kb_recipe *recipe)
{
	static const kb_runner_kind none = {.traits = no_traits};

	for (const kb_runner_kind *const *kind = kb_runner_kinds; *kind != NULL; kind++)
		if (kb_text_equal((*kind)->name, recipe->runner))
			return *kind;
	return &none;
}

const kb_runner_kind *kb_runner_with(kb_ability ability)
{
	const kb_runner_kind *const *kind = kb_runner_kinds;

	while (kind[1] != NULL && ((*kind)->abilities & ability) == 0)
		kind++;
	return *kind;
}

void kb_runners_name(kb_buf *out, kb_ability ability)
{
	const char *names[KB_COUNT(sections)];
	size_t count = 0;

	for (const kb_runner_kind *const *kind = kb_runner_kinds; *kind != NULL; kind++)
		if ((*kind)->abilities & ability)
			names[count++] = (*kind)->name;
	kb_buf_puts(out, "the ");
	for (size_t i = 0; i < count; i++)
		kb_text_put_listed(out, names[i], i, count, " and ");
	kb_buf_printf(out, " runner%s", kb_plural(count));
}

kb_status kb_recipe_choose_runner(kb_recipe *recipe, kb_error *err)
{
	size_t given = 0, count = KB_COUNT(sections) - 1;
	const char *stated = recipe->runner;
	kb_buf names = {0};

	for (size_t i = 0; i < count; i++)
		if (kb_field_is_set(recipe, &sections[i])) {
			recipe->runner = sections[i].key;
			given++;
		}
	if (given == 1 && (stated == NULL || kb_text_equal(stated, recipe->runner)))
		return KB_OK;
	for (size_t i = 0; i < count; i++)
		kb_buf_printf(&names, "%s\"%s\"", i == 0 ? "" : i + 1 < count ? ", " : " or ", sections[i].key);
	kb_error_format(err, KB_EINPUT, "expected exactly one runner: give %s", kb_buf_text(&names));
	kb_buf_dispose(&names);
	return KB_EINPUT;
}

static kb_status check_artifacts(const kb_texts *artifacts, kb_error *err)
{
	char path[PATH_MAX];

	KB_EACH (artifact, *artifacts) {
		if (!kb_path_resolve(path, "", *artifact) || kb_name_is_ignored(path))
			return kb_fail(err, KB_EINPUT, "%s: expected an ordinary file in or below the spec's folder",
			               *artifact);
		KB_PASS(kb_name_check(path, err));
	}
	return KB_OK;
}

static kb_status check_packages(const kb_recipe *recipe, kb_error *err)
{
	char base[PATH_MAX], path[PATH_MAX], other[PATH_MAX];

	KB_PASS(kb_path_join(base, KB_MAIN_REPOSITORY, recipe->folder, err));
	if (recipe->packages.count > PACKAGES_MAX)
		return kb_fail(err, KB_EINPUT, "packages: expected at most %d", PACKAGES_MAX);
	KB_EACH (folder, recipe->packages) {
		if ((*folder)[0] == '\0' || !kb_path_resolve(path, base, *folder) || path[0] == '\0')
			return kb_fail(
			        err, KB_EINPUT,
			        "packages: \"%s\": expected a folder of the repository, relative to the spec, such as \".\"",
			        *folder);
		for (const char **earlier = recipe->packages.items; earlier < folder; earlier++)
			if (kb_path_resolve(other, base, *earlier) && kb_text_equal(path, other))
				return kb_fail(err, KB_EINPUT, "packages: \"%s\" is listed twice", *folder);
	}
	return KB_OK;
}

static kb_status check_environment(const kb_pairs *environment, kb_error *err)
{
	static const char word[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";
	static const char *const reserved[] = {"CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "HOME", "TMPDIR"};

	KB_EACH (variable, *environment) {
		const char *name = variable->name;
		bool is_reserved = kb_text_starts(name, "KBUNDLE_");

		for (size_t i = 0; i < KB_COUNT(reserved); i++)
			is_reserved |= strcmp(name, reserved[i]) == 0;
		if (name[0] == '\0' || name[strspn(name, word)] != '\0')
			return kb_fail(err, KB_EINPUT, "environment: \"%s\" is not a name of letters, digits and _",
			               name);
		if (is_reserved)
			return kb_fail(err, KB_EINPUT, "environment: kbundle sets %s itself; remove it", name);
	}
	return KB_OK;
}

/* Each becomes a link on this machine's disk, so none may lie behind another. */
static kb_status check_places(const kb_recipe *recipe, kb_error *err)
{
	KB_EACH (place, recipe->places) {
		KB_PASS(kb_name_check(place->path, err));
		KB_PASS(kb_name_check(place->repository, err));
		KB_EACH (other, recipe->places)
			if (place != other && kb_path_within(place->path, other->path))
				return kb_fail(err, KB_EINPUT,
				               "repositories: %s lies within %s; make it a submodule of that",
				               place->repository, other->repository);
	}
	return KB_OK;
}

kb_status kb_recipe_check(const kb_recipe *recipe, const kb_workload *workload, kb_error *err)
{
	const kb_runner_kind *kind = kb_recipe_kind(recipe);
	kb_recipe copy = *recipe;
	kb_status rc;

	if (kind->name == NULL)
		return kb_fail(err, KB_EVERSION, "the runner \"%s\" is newer than this kbundle; upgrade it",
		               recipe->runner);
	KB_PASS(kb_recipe_choose_runner(&copy, err));
	if (kind->check != NULL)
		KB_PASS(kind->check(recipe, workload, err));
	if (!kb_text_equal(recipe->folder, "."))
		KB_PASS(kb_name_check(recipe->folder, err));
	if (recipe->machine_code.items != NULL && !kb_recipe_has_build_command(recipe))
		return kb_fail(err, KB_EINPUT, "machineCode: names files of a \"build\" step, and there is none");
	KB_PASS(check_packages(recipe, err));
	KB_PASS(check_environment(&recipe->environment, err));
	KB_PASS(check_places(recipe, err));
	rc = check_artifacts(&recipe->artifacts, err);
	return kb_within(rc, err, "artifacts");
}

bool kb_recipe_has_build_command(const kb_recipe *recipe)
{
	return recipe->build.count + kb_recipe_traits(recipe).build.count > 0;
}

bool kb_recipe_has_build(const kb_recipe *recipe)
{
	return kb_recipe_has_build_command(recipe) || recipe->packages.count > 0;
}

bool kb_recipe_supports(const kb_recipe *recipe, kb_device_kind device)
{
	const kb_runner_kind *kind = kb_recipe_kind(recipe);

	return kind->supports == NULL || kind->supports(recipe, device);
}

void kb_recipe_describe(kb_buf *out, const kb_recipe *recipe, const kb_workload *workload, kb_words words)
{
	const kb_runner_kind *kind = kb_recipe_kind(recipe);

	if (kind->describe != NULL)
		kind->describe(out, recipe, workload, words);
}

static kb_build_step package_step(const char *folder, size_t number, const char *root, kb_arena *arena)
{
	kb_build_step step = {.name = number > 1 ? kb_arena_printf(arena, KB_PACKAGE_STEP " %zu", number)
	                                         : KB_PACKAGE_STEP};

	KB_PUSH(arena, &step.argv, "python3");
	KB_PUSH(arena, &step.argv, kb_arena_printf(arena, "%s/harness/kbundle_package.py", root));
	KB_PUSH(arena, &step.argv, folder);
	return step;
}

/* The first may generate a package's sources, and the last may import it. */
kb_build_steps kb_recipe_own_steps(const kb_recipe *recipe, const char *root, kb_arena *arena)
{
	const kb_texts last = kb_recipe_traits(recipe).build;
	kb_build_steps steps = {0};

	if (recipe->build.count > 0)
		KB_PUSH(arena, &steps, (kb_build_step){"build", recipe->build, false});
	for (size_t i = 0; i < recipe->packages.count; i++)
		KB_PUSH(arena, &steps, package_step(recipe->packages.items[i], i + 1, root, arena));
	if (last.count > 0)
		KB_PUSH(arena, &steps,
		        (kb_build_step){recipe->build.count > 0 ? "command build" : "build", last, false});
	return steps;
}

kb_build_steps kb_recipe_all_steps(const kb_recipe *recipe, kb_build_target target, kb_arena *arena)
{
	const kb_runner_kind *kind = kb_recipe_kind(recipe);
	kb_build_steps steps = kb_recipe_own_steps(recipe, target.root, arena);

	if (kind->list_build != NULL)
		kind->list_build(&steps, recipe, target, arena);
	return steps;
}

kb_recipe kb_recipe_of_build(const kb_recipe *recipe)
{
	const kb_runner_kind *kind = kb_recipe_kind(recipe);
	kb_recipe build = *recipe;

	build.artifacts = (kb_texts){0};
	if (kind->keep_build != NULL)
		kind->keep_build(&build);
	return build;
}
