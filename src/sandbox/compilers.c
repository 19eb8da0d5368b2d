#include "sandbox/compilers.h"

#include "base/error.h"
#include "base/text.h"
#include "sandbox/tools.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Below the sandbox's root: links that give compilers and libraries the names by which builds ask for them. */
#define LINKS "harness/links"

/* A cache would serve an earlier build, from a folder that the code cannot see. */
static bool is_wrapper(const char *program)
{
	static const char *const names[] = {"ccache", "sccache", "distcc", "icecc"};
	bool found = false;

	for (size_t i = 0; i < KB_COUNT(names); i++)
		found |= kb_text_equal(kb_path_name(program), names[i]);
	return found;
}

static bool is_compiler(const char *path)
{
	char real[PATH_MAX];

	return path[0] == '/' && realpath(path, real) != NULL && access(real, X_OK) == 0 && !kb_path_is_folder(real) &&
	       !is_wrapper(real);
}

/* The first folder that has either name decides, since a module's has gcc but no cc. `other` may be NULL. */
static bool find_in(char out[PATH_MAX], const char *folders, const char *name, const char *other)
{
	for (size_t len; folders != NULL && *folders != '\0'; folders += len + (folders[len] != '\0')) {
		len = strcspn(folders, ":");
		snprintf(out, PATH_MAX, "%.*s/%s", (int)len, folders, name);
		if (len > 0 && is_compiler(out))
			return true;
		snprintf(out, PATH_MAX, "%.*s/%s", (int)len, folders, kb_text_or(other, name));
		if (len > 0 && is_compiler(out))
			return true;
	}
	return false;
}

static bool find_in_env(char out[PATH_MAX], const kb_sandbox *self, const char *name)
{
	return self->env[0] != '\0' && snprintf(out, PATH_MAX, "%s/bin/%s", self->env, name) < PATH_MAX &&
	       is_compiler(out);
}

/* Of a value such as "ccache gcc-12 -m64". */
static bool find_named(char out[PATH_MAX], const char *variable)
{
	kb_list words = {0};
	size_t i = 0;
	bool found;

	kb_list_words(&words, kb_text_or(getenv(variable), ""));
	while (i < words.count && (words.items[i][0] == '\0' || is_wrapper(words.items[i])))
		i++;
	found = i < words.count &&
	        (words.items[i][0] == '/' ? kb_path_try_join(out, "", words.items[i]) && is_compiler(out)
	                                  : find_in(out, getenv("PATH"), words.items[i], NULL));
	kb_list_dispose(&words);
	return found;
}

static void add_link(kb_sandbox *self, const char *folder, const char *name, const char *target)
{
	char path[3 * PATH_MAX], inside[PATH_MAX];
	kb_error ignored;

	snprintf(path, sizeof path, "%s/" LINKS "/%s", self->work, folder);
	kb_folder_make(path, &ignored);
	snprintf(path + strlen(path), PATH_MAX, "/%s", name);
	self->patched.failed |= symlink(kb_sandbox_inside(inside, self, target), path) != 0;
}

/* pip's toolkit has no lib64, which nvcc searches, and only the libraries that programs need as they run. */
static void complete_libraries(kb_sandbox *self, const char *prefix)
{
	char name[PATH_MAX];
	kb_error ignored;
	glob_t found;

	kb_glob_below(&found, prefix, "lib/lib*.so.[0-9]*");
	for (size_t i = 0; i < found.gl_pathc; i++) {
		snprintf(name, sizeof name, "%s", kb_path_name(found.gl_pathv[i]));
		strstr(name, ".so.")[strlen(".so")] = '\0';
		if (i == 0 || !kb_text_starts(kb_path_name(found.gl_pathv[i - 1]), name))
			add_link(self, "lib", name, found.gl_pathv[i]);
	}
	globfree(&found);
	/* nvcc always asks for this one, which only dynamic parallelism needs. A real one is found first. */
	kb_file_write(self->work, LINKS "/lib/libcudadevrt.a", "!<arch>\n", strlen("!<arch>\n"), false, &ignored);
	kb_list_printf(&self->variables, "LIBRARY_PATH=%s/lib:%s/" LINKS "/lib", kb_sandbox_inside(name, self, prefix),
	               self->root);
}

static bool has_match(char first[PATH_MAX], const char *folder, const char *pattern)
{
	glob_t found;
	bool has;

	kb_glob_below(&found, folder, pattern);
	has = found.gl_pathc > 0 && realpath(found.gl_pathv[0], first) != NULL;
	globfree(&found);
	return has;
}

/* NVIDIA's HPC SDK keeps cuBLAS and the like in SDK/math_libs/VERSION, beside SDK/cuda/VERSION. */
static void add_math_libraries(kb_sandbox *self, const char *prefix)
{
	char sdk[PATH_MAX], pattern[PATH_MAX + 32], folder[PATH_MAX], libraries[PATH_MAX];

	snprintf(pattern, sizeof pattern, "math_libs/%s", kb_path_name(prefix));
	if (!kb_text_equal(kb_path_name(kb_path_parent(sdk, prefix)), "cuda") ||
	    !has_match(folder, kb_path_parent(sdk, sdk), pattern) || !kb_sandbox_show(self, folder) ||
	    !kb_path_try_join(libraries, folder, "lib64"))
		return;
	kb_sandbox_rename(self, folder, "(compiler)");
	kb_sandbox_search_libraries(self, libraries);
	kb_list_printf(&self->variables, "CPATH=%s/include", folder);
	kb_list_printf(&self->variables, "LIBRARY_PATH=%s", libraries);
}

static bool add_nvcc(kb_sandbox *self, const char *program)
{
	char real[PATH_MAX], prefix[PATH_MAX], other[PATH_MAX];

	if (!is_compiler(program) || realpath(program, real) == NULL)
		return false;
	kb_path_parent(prefix, kb_path_parent(prefix, real));
	/* The SDK's compilers/bin/nvcc only starts that of its default toolkit. */
	if (kb_text_equal(kb_path_name(prefix), "compilers") && has_match(real, prefix, "../cuda/{bin,*/bin}/nvcc"))
		kb_path_parent(prefix, kb_path_parent(prefix, real));
	if (!kb_sandbox_show_compiler(self, real))
		return false;
	snprintf(self->nvcc, sizeof self->nvcc, "%s", real);
	/* The name by which it was found, since a build may use that too, as in /usr/local/cuda/bin/nvcc. */
	kb_sandbox_show(self, program);
	if (has_match(other, prefix, "lib/libcudart.so.*") && !has_match(other, prefix, "{lib64,targets}"))
		complete_libraries(self, prefix);
	add_math_libraries(self, prefix);
	return true;
}

static void choose_nvcc(kb_sandbox *self)
{
	const char *toolkits[] = {getenv("CUDA_HOME"), getenv("CUDA_PATH"), "/usr/local/cuda"};
	char program[PATH_MAX];

	self->has_nvcc = (find_in_env(program, self, "nvcc") || find_in(program, getenv("PATH"), "nvcc", NULL)) &&
	                 add_nvcc(self, program);
	for (size_t i = 0; i < KB_COUNT(toolkits) && !self->has_nvcc; i++)
		self->has_nvcc = !kb_text_is_empty(toolkits[i]) && kb_path_try_join(program, toolkits[i], "bin/nvcc") &&
		                 add_nvcc(self, program);
}

/* Returns whether it needed a link. nvcc and many a Makefile ask for `gnu_name`, so a GCC gets that name too. */
static bool choose_host_compiler(kb_sandbox *self, const char *variable, const char *name, const char *gnu_name)
{
	char program[PATH_MAX], real[PATH_MAX], usual[PATH_MAX];
	bool is_alone;

	if (!find_in_env(program, self, name) && !find_named(program, variable) &&
	    !find_in(program, getenv("PATH"), name, gnu_name))
		return false;
	if (realpath(program, real) == NULL || !kb_sandbox_show_compiler(self, real))
		return false;
	is_alone = self->moved[0] == '\0' && self->env[0] == '\0';
	if (is_alone && find_in(program, KB_SYSTEM_PATH, name, NULL) && realpath(program, usual) != NULL &&
	    kb_text_equal(real, usual))
		return false;
	add_link(self, "bin", name, real);
	if (strstr(kb_path_name(real), gnu_name) != NULL || strstr(kb_path_name(real), "-linux-gnu-") != NULL)
		add_link(self, "bin", gnu_name, real);
	return true;
}

void kb_compilers_add(kb_sandbox *sandbox)
{
	char program[PATH_MAX], real[PATH_MAX], inside[PATH_MAX];
	bool has_links = false;

	choose_nvcc(sandbox);
	if (!sandbox->has_first_layout) {
		has_links = choose_host_compiler(sandbox, "CC", "cc", "gcc");
		has_links |= choose_host_compiler(sandbox, "CXX", "c++", "g++");
	} else if (find_in(program, getenv("PATH"), "cc", NULL)) {
		kb_sandbox_show_compiler(sandbox, program);
	}
	/* Not pip's, which is a script for its own Python. */
	if (!sandbox->has_first_layout && find_in(program, getenv("PATH"), "cmake", NULL) &&
	    realpath(program, real) != NULL && !kb_sandbox_always_shows(real) &&
	    has_match(program, kb_path_parent(real, real), "../share/cmake*/Modules") &&
	    kb_path_try_join(program, real, "cmake"))
		kb_sandbox_show_compiler(sandbox, program);
	kb_buf_puts(&sandbox->path, KB_SYSTEM_PATH);
	if (sandbox->env[0] != '\0' && kb_path_try_join(program, sandbox->env, "bin") &&
	    strstr(kb_buf_text(&sandbox->path), kb_sandbox_inside(inside, sandbox, program)) == NULL)
		kb_sandbox_search_first(sandbox, program);
	if (has_links && kb_path_try_join(program, sandbox->root, LINKS "/bin"))
		kb_sandbox_search_first(sandbox, program);
}
