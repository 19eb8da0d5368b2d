#include "toolchain/toolchain.h"

#include "base/error.h"
#include "sandbox/sandbox.h"
#include "sandbox/scrub.h"
#include "toolchain/venv.h"

#include <gnu/libc-version.h>
#include <sys/utsname.h>

enum { PROBE_TIMEOUT_S = 120 };

void kb_pairs_read(kb_pairs *out, kb_buf *lines, kb_arena *arena)
{
	char *rest = lines->data, *line, key[200];

	while ((line = strsep(&rest, "\n")) != NULL) {
		kb_escape(key, sizeof key, strsep(&line, " "));
		if (!kb_text_is_empty(line) && strcmp(key, "has") != 0)
			kb_pairs_set(out, arena, kb_arena_copy(arena, key), kb_arena_clip(arena, line, 200));
	}
}

static kb_status ask(kb_exit *out, const kb_sandbox *sandbox, char *const *argv, kb_error *err)
{
	return kb_sandbox_run(
	        out, sandbox,
	        &(kb_command){.argv = argv, .folder = "build", .split_stdout = true, .timeout_s = PROBE_TIMEOUT_S},
	        err);
}

/* That needs a user namespace within the sandbox's own, which some systems forbid. */
static kb_status try_isolation(kb_sandbox *sandbox, kb_error *err)
{
	kb_exit ending = {0};
	kb_status rc;

	if (sandbox->bwrap[0] == '\0' || !sandbox->has_nvcc)
		return KB_OK;
	sandbox->isolates_nvcc = true;
	rc = ask(&ending, sandbox, (char *[]){"nvcc", "--version", NULL}, err);
	sandbox->isolates_nvcc = rc == KB_OK && kb_exit_is_success(&ending);
	kb_exit_dispose(&ending);
	return rc;
}

static void find_missing(kb_list *missing, const kb_list *programs, const char *answer)
{
	for (size_t i = 0; i < programs->count; i++) {
		kb_buf line = {0};

		kb_buf_printf(&line, "\nhas %s\n", programs->items[i]);
		if (strstr(answer, kb_buf_text(&line)) == NULL)
			kb_list_add(missing, programs->items[i]);
		kb_buf_dispose(&line);
	}
}

kb_status kb_toolchain_probe(kb_pairs *out, kb_list *missing, kb_sandbox *sandbox, const kb_list *programs,
                             kb_arena *arena, kb_error *err)
{
	struct utsname system = {0};
	kb_exit ending = {0};
	kb_list argv = {0};
	kb_status rc;

	uname(&system);
	kb_pairs_set(out, arena, "machine", kb_arena_copy(arena, system.machine));
	kb_pairs_set(out, arena, "glibc", gnu_get_libc_version());
	kb_list_add(&argv, "sh");
	kb_list_printf(&argv, "%s/harness/toolchain.sh", sandbox->root);
	kb_list_extend(&argv, programs);
	KB_TRY(kb_list_check(&argv, err));
	KB_TRY(try_isolation(sandbox, err));
	KB_TRY(ask(&ending, sandbox, argv.items, err));
	if (!kb_exit_is_success(&ending))
		KB_TRY(kb_fail(err, KB_ETOOL, "cannot ask the compilers for their versions: %s",
		               kb_buf_text(&ending.log)));
	kb_scrub_paths(&ending.out, sandbox);
	find_missing(missing, programs, kb_buf_text(&ending.out));
	kb_pairs_read(out, &ending.out, arena);
	if (kb_pairs_find(out, "nvcc") != NULL)
		kb_pairs_set(out, arena, "nvccIsolated", sandbox->isolates_nvcc ? "yes" : "no");
	if (!sandbox->has_first_layout)
		kb_pairs_set(out, arena, KB_LAYOUT, "2");
	rc = kb_arena_check(arena, err);
done:
	kb_exit_dispose(&ending);
	kb_list_dispose(&argv);
	return rc;
}

bool kb_toolchain_has_first_layout(const kb_result *stored)
{
	return stored != NULL && stored->toolchain.count > 0 && kb_pairs_find(&stored->toolchain, KB_LAYOUT) == NULL;
}

void kb_toolchain_narrow(kb_pairs *toolchain, const kb_recipe *recipe, bool is_gpu)
{
	static const char *const unused[] = {"clang", "cmake", "c++", "nvcc", "toolkitInstall", "nvccIsolated"};
	size_t count = kb_recipe_has_build(recipe)                            ? 0
	               : is_gpu || kb_recipe_traits(recipe).candidate != NULL ? 2
	                                                                      : KB_COUNT(unused);

	for (size_t i = 0; i < count; i++)
		if (!kb_text_equal(unused[i], "c++") || !kb_recipe_can(recipe, KB_USES_PYTORCH))
			kb_pairs_set(toolchain, NULL, unused[i], NULL);
}

void kb_recipe_programs(kb_list *out, const kb_recipe *recipe, bool builds_only)
{
	const kb_traits traits = kb_recipe_traits(recipe);
	const kb_texts commands[] = {recipe->build, traits.build, traits.run, traits.check};
	size_t count = builds_only ? 2 : KB_COUNT(commands);

	/* The spec's own PATH may lead to what its build makes. */
	if (kb_pairs_find(&recipe->environment, "PATH") != NULL)
		return;
	/* And a package may bring the programs of the steps that follow it. */
	if (recipe->packages.count > 0)
		count = 1;
	for (size_t i = 0; i < count; i++) {
		const char *program = commands[i].count > 0 ? commands[i].items[0] : "";

		if (program[0] != '\0' && strchr(program, '/') == NULL && !kb_list_has(out, program))
			kb_list_add(out, program);
	}
}

const char *kb_toolchain_label(const char *key)
{
	if (kb_text_equal(key, "toolkitInstall"))
		return "toolkit's place and date";
	if (kb_text_equal(key, "kernelHeader"))
		return "kbundle_kernel.h in version";
	if (kb_text_equal(key, KB_LAYOUT))
		return "the sandbox's layout";
	if (kb_text_equal(key, KB_PYTHON_BUILD))
		return "Python";
	return kb_text_equal(key, "nvccIsolated") ? "nested namespaces" : key;
}
