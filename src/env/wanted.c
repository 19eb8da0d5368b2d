#include "env/wanted.h"

#include "compare/lock.h"
#include "toolchain/toolchain.h"

#include <ctype.h>

#define LOWER "abcdefghijklmnopqrstuvwxyz0123456789"
#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

enum { PACKAGES_MAX = 5000, WORD_MAX = 200 };

/* Such a word can be no option, path, address or second word. */
static bool is_word(const char *text, const char *characters)
{
	return (isalnum((unsigned char)text[0]) || text[0] == '_') && strlen(text) <= WORD_MAX &&
	       text[strspn(text, characters)] == '\0' && strstr(text, "..") == NULL;
}

static bool is_digest(const char *text)
{
	return text == NULL || kb_text_is_hex(text, KB_SHA256_HEX);
}

/* A file's ending would make a version such as 1.tar.gz the name of a source distribution. */
static bool is_version(const char *text)
{
	return isdigit((unsigned char)text[0]) && is_word(text, LOWER ".+!_") && !kb_text_ends(text, ".gz") &&
	       !kb_text_ends(text, ".zip") && !kb_text_ends(text, ".whl");
}

static kb_status check_lock(const kb_lock *lock, kb_arena *arena, kb_error *err)
{
	if (lock->conda.count + lock->python.count > PACKAGES_MAX)
		return kb_fail(err, KB_EINPUT, "lock: has more than the limit of %d packages", PACKAGES_MAX);
	KB_EACH (one, lock->conda) {
		if (!is_word(one->channel, LOWER UPPER "_-") || !is_word(one->subdir, LOWER "-"))
			return kb_fail(err, KB_EINPUT,
			               "lock: \"%.100s/%.100s\" is not the name of a channel and a platform",
			               one->channel, one->subdir);
		if (!is_word(one->file, LOWER UPPER "._+!-") || kb_conda_name_of(one->file, arena).name[0] == '\0' ||
		    !is_digest(one->sha256))
			return kb_fail(err, KB_EINPUT,
			               "lock: \"%.200s\" is not the file name of a conda package with its SHA-256",
			               one->file);
	}
	KB_EACH (one, lock->python)
		if (!is_word(one->name, LOWER "-") || !is_version(one->version) || !is_digest(one->files))
			return kb_fail(err, KB_EINPUT,
			               "lock: \"%.100s\" \"%.100s\" is not the name and version of a Python package",
			               one->name, one->version);
	return KB_OK;
}

const char *kb_version_in(const char *line, kb_arena *arena)
{
	const char *close = strchr(line, ')');

	/* GCC has its packager's version in brackets first. */
	for (const char *at = close != NULL && strstr(line, "clang") == NULL ? close : line; *at != '\0'; at++) {
		size_t len = strspn(at, "0123456789.");

		if (isdigit((unsigned char)*at) && (at == line || at[-1] == ' ') && memchr(at, '.', len) != NULL &&
		    len < 20)
			return kb_arena_printf(arena, "%.*s", (int)(len - (at[len - 1] == '.')), at);
	}
	return "";
}

void kb_wanted_put_specs(kb_list *out, const kb_wanted_tool *tool, size_t parts)
{
	size_t len = 0;

	for (size_t i = 0; i < parts && tool->version[len] != '\0'; i++)
		len += (i > 0) + strcspn(tool->version + len + (i > 0), ".");
	KB_EACH (name, tool->pinned)
		kb_list_printf(out, "%s%s%.*s", *name, len > 0 ? "=" : "", (int)len, tool->version);
	kb_list_add_texts(out, &tool->others);
}

static bool has_conda(kb_wanted *self, const char *name)
{
	KB_EACH (one, self->lock.conda)
		if (kb_text_starts(one->file, name) &&
		    kb_text_equal(kb_conda_name_of(one->file, &self->arena).name, name))
			return true;
	return false;
}

/* NULL if it is there already. */
static kb_wanted_tool *add_tool(kb_wanted *self, const char *key, const char *stated, const char *first,
                                const char *second)
{
	kb_wanted_tool tool = {key, stated, .version = kb_version_in(stated, &self->arena)};

	KB_EACH (earlier, self->tools)
		if (kb_text_equal(earlier->key, key))
			return NULL;
	KB_PUSH(&self->arena, &tool.pinned, first);
	if (second != NULL)
		KB_PUSH(&self->arena, &tool.pinned, second);
	KB_PUSH(&self->arena, &self->tools, tool);
	return self->arena.failed ? NULL : &self->tools.items[self->tools.count - 1];
}

static void add_nvcc(kb_wanted *self, const kb_result *run, const char *stated)
{
	static const kb_pair libraries[] = {{"libcublas", "libcublas-dev"},     {"libcurand", "libcurand-dev"},
	                                    {"libcusparse", "libcusparse-dev"}, {"libcusolver", "libcusolver-dev"},
	                                    {"libcufft", "libcufft-dev"},       {"libnvrtc", "cuda-nvrtc-dev"}};
	kb_wanted_tool *tool = add_tool(self, "nvcc", stated, "cuda-nvcc-impl", NULL);

	if (tool != NULL) {
		KB_PUSH(&self->arena, &tool->others, "cuda-cudart-dev");
		KB_PUSH(&self->arena, &tool->others, "cuda-driver-dev");
	}
	KB_EACH (one, self->tools)
		for (size_t i = 0; kb_text_equal(one->key, "nvcc") && i < KB_COUNT(libraries); i++) {
			/* PyTorch's headers include those of the first four. */
			bool is_used = i < 4 && run->software.pytorch != NULL;

			KB_EACH (library, run->software.libraries)
				is_used |= kb_text_starts(library->name, libraries[i].name);
			if (is_used && !kb_texts_have(&one->others, libraries[i].value))
				KB_PUSH(&self->arena, &one->others, libraries[i].value);
		}
}

static bool starts_program(const kb_result *run, const char *name)
{
	kb_list programs = {0};
	bool found;

	kb_recipe_programs(&programs, &run->plan.recipe, false);
	found = kb_list_has(&programs, name) || kb_texts_have(&run->needs.programs, name);
	kb_list_dispose(&programs);
	return found;
}

static void add_tools(kb_wanted *self, const kb_result *run)
{
	const kb_recipe *recipe = &run->plan.recipe;
	const char *cc = kb_text_or(kb_pairs_find(&run->toolchain, "cc"), kb_text_or(run->software.compiler, "")),
	           *nvcc = kb_text_or(kb_pairs_find(&run->toolchain, "nvcc"), run->software.cuda_toolkit);
	bool builds = kb_recipe_can(recipe, KB_COMPILES) || run->code.count > 0 || kb_recipe_has_build_command(recipe);

	if ((run->software.python != NULL || kb_recipe_can(recipe, KB_USES_PYTORCH) || self->lock.python.count > 0) &&
	    !has_conda(self, "python"))
		add_tool(self, "python", kb_text_or(run->software.python, ""), "python", NULL);
	/* Triton and Inductor compile a launcher or a kernel as they run. */
	if (strstr(cc, "conda") != NULL && run->lock.conda.count > 0)
		self->uses_conda_cc = true;
	else if (builds || kb_recipe_traits(recipe).compiles_when_run || run->triton.count > 0)
		add_tool(self, "cc", cc, strstr(cc, "clang") != NULL ? "clang" : "gcc",
		         strstr(cc, "clang") != NULL ? "clangxx" : "gxx");
	if (builds && nvcc != NULL && !kb_result_on_cpu(run) && !has_conda(self, "cuda-nvcc-tools"))
		add_nvcc(self, run, nvcc);
	if (starts_program(run, "cmake") && !has_conda(self, "cmake"))
		add_tool(self, "cmake", kb_text_or(kb_pairs_find(&run->toolchain, "cmake"), ""), "cmake", NULL);
	if ((starts_program(run, "make") || starts_program(run, "cmake")) && !has_conda(self, "make"))
		add_tool(self, "make", "", "make", NULL);
}

/* What a run without a lock names. What is no name or version is left out, since nobody chose it to be installed. */
static kb_lock infer_lock(const kb_result *run, kb_arena *arena)
{
	kb_lock lock = {0};
	char name[WORD_MAX];

	if (run->software.pytorch != NULL || kb_recipe_can(&run->plan.recipe, KB_USES_PYTORCH))
		KB_PUSH(arena, &lock.python,
		        (kb_python_package){
		                "torch", is_version(kb_text_or(run->software.pytorch, "")) ? run->software.pytorch : "",
		                NULL});
	KB_EACH (package, run->packages)
		if (package->imported.items != NULL && !kb_text_equal(package->name, "torch") &&
		    is_word(package->name, LOWER UPPER "._-") && is_version(kb_text_or(package->version, "")))
			KB_PUSH(arena, &lock.python,
			        (kb_python_package){
			                kb_arena_copy(arena, kb_text_slug(name, sizeof name, package->name, "")),
			                package->version, NULL});
	return lock;
}

static bool is_allowed(const char *channel, const char *const *channels)
{
	for (; channels != NULL && *channels != NULL; channels++)
		if (kb_text_equal(channel, *channels))
			return true;
	return kb_text_equal(channel, KB_CONDA_FORGE) || kb_text_equal(channel, "nvidia");
}

static void merge(kb_wanted *self, const kb_lock *lock, const char *const *channels)
{
	KB_EACH (one, lock->conda) {
		if (has_conda(self, kb_conda_name_of(one->file, &self->arena).name))
			continue;
		KB_PUSH(&self->arena, &self->lock.conda, *one);
		if (!is_allowed(one->channel, channels))
			KB_PUSH(&self->arena, &self->refused, one->file);
	}
	KB_EACH (one, lock->python) {
		bool is_there = false;

		KB_EACH (earlier, self->lock.python)
			is_there |= kb_text_equal(earlier->name, one->name);
		if (!is_there)
			KB_PUSH(&self->arena, &self->lock.python, *one);
	}
}

kb_status kb_wanted_add(kb_wanted *wanted, const kb_result *run, const char *const *channels, kb_listener listener,
                        kb_error *err)
{
	bool has_lock = run->origin == KB_MEASURED && !kb_toolchain_has_first_layout(run);
	kb_lock lock = has_lock ? run->lock : infer_lock(run, &wanted->arena);
	kb_lock_differences left;

	KB_PASS(check_lock(&run->lock, &wanted->arena, err));
	wanted->is_inferred |= !has_lock;
	left = kb_lock_compare(&lock, &wanted->lock, &wanted->arena);
	KB_EACH (one, left)
		if (!kb_text_equal(one->found, "none")) {
			kb_notify(listener, KB_NOTICE_WARNING,
			          "%s had %s %s, but an earlier run %s, which is taken; --only picks runs",
			          run->plan.name, one->name, one->needed, one->found);
			break;
		}
	if (left.count > 0)
		merge(wanted, &lock, channels);
	add_tools(wanted, run);
	return kb_arena_check(&wanted->arena, err);
}
