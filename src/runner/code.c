#include "runner/code.h"

#include "archive/name.h"
#include "base/tree.h"
#include "checkout/pattern.h"
#include "compare/code.h"
#include "device/architecture.h"
#include "model/paths.h"
#include "proof/listing.h"
#include "sandbox/scrub.h"
#include "toolchain/toolchain.h"

#include <stdlib.h>

enum { LINKED_MAX = 100, LEFT_OUT_MAX = 5 };

/* Logs can be cleared of the home folder, but machine code has to stay as it is. */
static void warn_of_home(const kb_execution *run, const char *relative)
{
	kb_buf data = {0};
	kb_error ignored;

	if (kb_file_read_beneath(&data, run->space.sandbox.work, relative, 256 * KB_MIB, &ignored) == KB_OK &&
	    kb_text_names_home(&data))
		kb_notify(run->listener, KB_NOTICE_WARNING,
		          "%s holds the path of your home folder, and is packed as it is", relative);
	kb_buf_dispose(&data);
}

kb_status kb_code_add(kb_execution *run, const char *relative, kb_error *err)
{
	kb_arena *arena = &run->result.arena;
	kb_fileset built = {0};
	char path[PATH_MAX];
	kb_status rc;

	KB_TRY(kb_path_join(path, KB_CODE, relative, err));
	KB_TRY(kb_fileset_put_file(&built, path, run->space.sandbox.work, relative, err));
	KB_PUSH(arena, &run->result.code,
	        (kb_listed_file){kb_arena_copy(arena, relative), kb_arena_copy(arena, built.files->sha256)});
	if (run->space.withholds_text || run->stored != NULL)
		goto done;
	warn_of_home(run, relative);
	/* A copy, because the launches can write where it lies. */
	KB_TRY(kb_file_save(built.files, run->space.bag, path, err));
	rc = kb_fileset_put_file(&run->space.files, path, run->space.bag, path, err);
done:
	kb_fileset_dispose(&built);
	return rc;
}

typedef struct {
	kb_execution *run;
	kb_list patterns, found;
	kb_list left_out; /* the programs and shared libraries that "machineCode" does not name */
	bool *used;
} search;

static bool is_named(search *self, const char *relative)
{
	bool named = self->run->result.plan.recipe.machine_code.items == NULL;

	for (size_t i = 0; i < self->patterns.count; i++)
		if (kb_pattern_match(self->patterns.items[i], relative) & KB_MATCH_WITHIN)
			named = self->used[i] = true;
	return named;
}

static bool is_compiled(const char *work, const char *relative)
{
	static const char *const endings[] = {".a", ".ptx", ".fatbin"};
	bool found = kb_file_is_elf(work, relative);

	for (size_t i = 0; i < KB_COUNT(endings); i++)
		found |= kb_text_ends(relative, endings[i]);
	return found;
}

/* The rest of a package is its sources again, and metadata. */
static bool is_wanted(search *self, const char *relative)
{
	const kb_recipe *recipe = &self->run->result.plan.recipe;
	const char *folder = self->run->space.folder;
	bool named;

	if (self->run->python.venv.executable != NULL && kb_path_within(relative, KB_BYTECODE))
		return false;
	if (recipe->packages.count > 0 && kb_path_within(relative, KB_BUILT_PACKAGES))
		return is_compiled(self->run->space.sandbox.work, relative);
	if (!kb_recipe_has_build_command(recipe))
		return false;
	named = is_named(self, relative);
	if (kb_code_is_bookkeeping(relative))
		return false;
	if (!named && !kb_text_ends(relative, ".o") && kb_file_is_elf(self->run->space.sandbox.work, relative))
		kb_list_add(&self->left_out, relative + (kb_path_within(relative, folder) ? strlen(folder) + 1 : 0));
	return named;
}

static kb_status refuse_unused(const search *self, const char *pattern, kb_error *err)
{
	size_t count = self->left_out.count < LEFT_OUT_MAX ? self->left_out.count : LEFT_OUT_MAX;
	kb_buf made = {0};

	for (size_t i = 0; i < count; i++)
		kb_text_put_listed(&made, self->left_out.items[i], i, count, " and ");
	kb_error_format(err, KB_EINPUT, "%s matches no file that the build created%s%s", pattern,
	                count > 0 ? ", which made " : "", kb_buf_text(&made));
	kb_buf_dispose(&made);
	return KB_EINPUT;
}

/* A project's kernels are often in a library of its own, and an identical program then says nothing of them. */
static void warn_of_libraries(const search *self)
{
	for (size_t i = 0; i < self->left_out.count; i++)
		if (kb_text_matches("*.so", kb_path_name(self->left_out.items[i])) ||
		    kb_text_matches("*.so.*", kb_path_name(self->left_out.items[i])))
			kb_notify(
			        self->run->listener, KB_NOTICE_WARNING,
			        "the build also made %s, which \"machineCode\" leaves out; add it if the program loads it, "
			        "or rebuild will not compare its code",
			        self->left_out.items[i]);
}

static kb_status note_if_created(const char *relative, const struct stat *info, void *context, kb_error *err)
{
	search *self = context;
	const kb_execution *run = self->run;
	char composed[PATH_MAX];
	bool is_source = kb_text_starts(relative, "sources/") && info->st_mtime == KB_SOURCE_DATE &&
	                 kb_sources_find(&run->space.files, &run->result.plan.pins,
	                                 kb_name_compose(composed, relative + strlen("sources/"))) != NULL;

	if (!S_ISREG(info->st_mode) || is_source || kb_name_is_ignored(relative) || !is_wanted(self, relative))
		return KB_OK;
	kb_list_add(&self->found, relative);
	return kb_name_check(relative, err);
}

static kb_status find_created(search *self, kb_error *err)
{
	const kb_texts *named = &self->run->result.plan.recipe.machine_code;
	char pattern[PATH_MAX];

	for (size_t i = 0; i < named->count; i++)
		kb_list_add(&self->patterns,
		            kb_path_resolve(pattern, self->run->space.folder, named->items[i]) ? pattern : "/");
	KB_PASS(kb_list_check(&self->patterns, err));
	if ((self->used = calloc(self->patterns.count + 1, sizeof *self->used)) == NULL)
		return kb_fail_memory(err);
	KB_PASS(kb_tree_walk(self->run->space.sandbox.work, "build", note_if_created, self, err));
	KB_PASS(kb_tree_walk(self->run->space.sandbox.work, "sources", note_if_created, self, err));
	/* In a rebuild this is a difference, which the comparison reports. */
	for (size_t i = 0; i < named->count && self->run->stored == NULL; i++)
		if (!self->used[i])
			return refuse_unused(self, named->items[i], err);
	if (self->run->stored == NULL)
		warn_of_libraries(self);
	return kb_names_check_distinct(&self->found, err);
}

kb_status kb_code_add_created(kb_execution *run, kb_error *err)
{
	search self = {.run = run};
	kb_status rc = find_created(&self, err);

	if (rc == KB_EINPUT)
		rc = kb_fail(err, KB_EINPUT, "%s; name the files to keep in \"machineCode\"", err->message);
	for (size_t i = 0; rc == KB_OK && i < self.found.count; i++)
		rc = kb_code_add(run, self.found.items[i], err);
	kb_list_dispose(&self.patterns);
	kb_list_dispose(&self.found);
	kb_list_dispose(&self.left_out);
	free(self.used);
	return rc;
}

kb_status kb_code_record_libraries(kb_execution *run, kb_error *err)
{
	const kb_texts program = kb_recipe_traits(&run->result.plan.recipe).run;
	const kb_sandbox *sandbox = &run->space.sandbox;
	kb_list argv = {0};
	kb_step step = {.name = "libraries", .argv = &argv, .split_stdout = true, .is_quiet = true};
	kb_exit ending = {0};
	kb_status rc;

	kb_list_add(&argv, "sh");
	kb_list_printf(&argv, "%s/harness/libraries.sh", sandbox->root);
	if (program.count > 0)
		kb_list_add(&argv, program.items[0]);
	KB_EACH (file, run->result.code)
		if (argv.count < LINKED_MAX && !kb_text_ends(file->path, ".o") &&
		    kb_file_is_elf(sandbox->work, file->path))
			kb_list_printf(&argv, "%s/%s", sandbox->root, file->path);
	rc = argv.count > 2 ? kb_step_run(&ending, run, &step, err) : KB_OK;
	kb_pairs_read(&run->result.software.libraries, &ending.out, &run->result.arena);
	kb_exit_dispose(&ending);
	kb_list_dispose(&argv);
	/* What cannot be found out stays unknown. */
	return rc == KB_ETOOL ? KB_OK : rc;
}

kb_status kb_code_record_architectures(kb_execution *run, kb_error *err)
{
	kb_result *result = &run->result;

	result->architectures = (kb_texts){0};
	KB_EACH (file, result->code) {
		kb_buf data = {0};

		if (kb_file_is_elf(run->space.sandbox.work, file->path) &&
		    kb_file_read_beneath(&data, run->space.sandbox.work, file->path, 1024 * KB_MIB, err) == KB_OK)
			kb_architectures_read(&result->architectures, &data, &result->arena);
		kb_buf_dispose(&data);
	}
	if (result->architectures.count == 0)
		result->architectures = (kb_texts){0};
	KB_PASS(kb_arena_check(&result->arena, err));
	return run->builds_only
	               ? KB_OK
	               : kb_architectures_check(&result->architectures, &run->device.entry, run->stored != NULL, err);
}

kb_status kb_code_check_unchanged(kb_execution *run, kb_error *err)
{
	const char *work = run->space.sandbox.work;

	KB_EACH (file, run->result.code) {
		kb_fileset now = {0};
		bool changed = kb_file_is_elf(work, file->path) &&
		               kb_fileset_put_file(&now, "now", work, file->path, err) == KB_OK &&
		               strcmp(file->sha256, now.files->sha256) != 0;

		kb_fileset_dispose(&now);
		if (changed)
			return kb_execution_fail(run, KB_RUN_POLICY_VIOLATION, err,
			                         "the run replaced %s, so what was built is not what was timed; "
			                         "compile in \"build\" alone",
			                         file->path);
	}
	return kb_cancel_check(err);
}
