#include "sandbox/tools.h"

#include "base/error.h"
#include "base/text.h"
#include "process/process.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* These are patterns below a prefix. First, what only an installed compiler or Python has. */
#define MARKS "{conda-meta,pyvenv.cfg,nvvm,lib{,64,exec}/{gcc,clang},lib{,64}/python3*/os.py}"
/* What is shown of any prefix of a compiler, and of a Python. */
#define COMPILER_PARTS \
	"{include,libexec,nvvm,targets,*-linux-gnu,compiler_compat," \
	"share/{cmake*,pkgconfig,aclocal*,gcc*,clang},lib{,32,64}/{gcc,clang,cmake,pkgconfig,*.o}}"
#define PYTHON_PARTS "{pyvenv.cfg,bin/{python,python3*,ninja},{include,lib,lib64}/python3*}"
/* And of one that holds nothing but an installation. */
#define WHOLE_PARTS "{bin,include,lib,lib32,lib64,libexec,cmake,compat,extras,version.json}"
/* And of conda's, whose packages keep data there. Its settings, caches and other environments stay out. */
#define CONDA_PARTS "{share,sbin,ssl,opt}"
/* What a compiler starts, among the programs of any other. */
#define PROGRAMS \
	"{{,*-}{cc,c++,cpp,gcc,g++,gfortran,clang,clang++,as,ld,ar,nm,ranlib,strip,objcopy,objdump}{,-[0-9]*}," \
	"cmake,ctest,ld.*,lld,llvm-*,gcc-*,nvcc,nvcc.profile,crt,cicc,cudafe++,ptxas,fatbinary,nvlink,bin2c,cuobjdump,nvdisasm}"
/* A library's plug-ins lie in a folder beside it. */
#define LIBRARIES "{,*/}*.{so,so.[0-9]*,a}"

void kb_glob_below(glob_t *out, const char *folder, const char *pattern)
{
	kb_buf whole = {0};

	for (const char *at = folder; *at != '\0'; at++)
		kb_buf_printf(&whole, "%s%c", strchr("\\*?[]{},", *at) != NULL ? "\\" : "", *at);
	kb_buf_printf(&whole, "/%s", pattern);
	*out = (glob_t){0};
	if (!whole.failed)
		glob(whole.data, GLOB_BRACE, NULL, out);
	kb_buf_dispose(&whole);
}

static bool holds(const char *folder, const char *pattern)
{
	glob_t found;
	size_t count;

	kb_glob_below(&found, folder, pattern);
	count = found.gl_pathc;
	globfree(&found);
	return count > 0;
}

static void show_matches(kb_sandbox *self, const char *folder, const char *pattern)
{
	glob_t found;

	kb_glob_below(&found, folder, pattern);
	for (size_t i = 0; i < found.gl_pathc; i++)
		kb_sandbox_show(self, found.gl_pathv[i]);
	globfree(&found);
}

/* A compiler or a Python may also be installed into ~/.local or a project, among whatever else is there. */
static bool is_installation(const kb_sandbox *self, const char *prefix)
{
	char real[PATH_MAX];

	return realpath(prefix, real) != NULL && kb_sandbox_may_show(self, real) && !kb_text_ends(real, "/.local") &&
	       !kb_text_ends(prefix, "/.local") && !holds(real, ".git") && holds(real, MARKS);
}

/* Whether a folder lies in the home folder or a project, and so may hold the user's own files. */
static bool is_personal(const char *real)
{
	char folder[PATH_MAX];

	if ((kb_home_find(folder) && kb_path_within(real, folder)) ||
	    (getcwd(folder, sizeof folder) != NULL && kb_path_within(folder, real)))
		return true;
	for (snprintf(folder, sizeof folder, "%s", real); strlen(folder) > 1; kb_path_parent(folder, folder))
		if (holds(folder, ".git"))
			return true;
	return false;
}

/* conda's gcc has its folder in a file of settings, from which it goes into every program as a run path. */
static void patch_specs(kb_sandbox *self, const char *given)
{
	char name[32], inside[PATH_MAX];
	kb_error ignored;
	glob_t found;

	kb_glob_below(&found, self->moved, "lib/gcc/*/*/specs");
	for (size_t i = 0; i < found.gl_pathc; i++) {
		kb_buf text = {0};

		snprintf(name, sizeof name, "specs-%zu", i);
		if (kb_file_read_beneath(&text, self->moved, found.gl_pathv[i] + strlen(self->moved) + 1, KB_MIB,
		                         &ignored) == KB_OK) {
			kb_buf_replace(&text, self->moved, KB_SANDBOX_TOOLS);
			kb_buf_replace(&text, given, KB_SANDBOX_TOOLS);
			self->patched.failed |= text.failed || kb_file_write(self->scratch, name, text.data, text.len,
			                                                     false, &ignored) != KB_OK;
			kb_list_printf(&self->patched, "%s/%s", self->scratch, name);
			kb_list_add(&self->patched, kb_sandbox_inside(inside, self, found.gl_pathv[i]));
		}
		kb_buf_dispose(&text);
	}
	globfree(&found);
}

/* For the first conda environment that has a compiler, or pip's toolkit, whose folder goes into each cubin. */
static void fix_place(kb_sandbox *self, const char *prefix)
{
	bool is_conda = holds(prefix, "conda-meta") && holds(prefix, "{bin/nvcc,bin/clang,lib/gcc/*/*/specs}");

	if (self->moved[0] == '\0' && self->bwrap[0] != '\0' && !self->has_first_layout &&
	    (is_conda || (holds(prefix, "nvvm") && !holds(prefix, "{lib64,targets}"))) &&
	    realpath(prefix, self->moved) != NULL)
		patch_specs(self, prefix);
}

static void show_prefix(kb_sandbox *self, const char *prefix, const char *parts)
{
	if (kb_sandbox_always_shows(prefix))
		return;
	if (!is_installation(self, prefix)) {
		show_matches(self, prefix, "lib{,64}/" LIBRARIES);
	} else {
		show_matches(self, prefix, WHOLE_PARTS);
		fix_place(self, prefix);
		if (holds(prefix, "conda-meta")) {
			show_matches(self, prefix, CONDA_PARTS);
			show_matches(self, prefix, COMPILER_PARTS);
		}
	}
	show_matches(self, prefix, parts);
}

void kb_sandbox_show_python(kb_sandbox *sandbox, const char *prefix)
{
	show_prefix(sandbox, prefix, PYTHON_PARTS);
}

/* A link into another prefix would give a program without the files that it needs. */
static void show_programs(kb_sandbox *self, const char *bin, const char *prefix)
{
	char real[PATH_MAX];
	glob_t found;

	kb_glob_below(&found, bin, PROGRAMS);
	for (size_t i = 0; i < found.gl_pathc; i++)
		if (realpath(found.gl_pathv[i], real) != NULL &&
		    (kb_path_within(real, prefix) || kb_sandbox_always_shows(real)))
			kb_sandbox_show(self, found.gl_pathv[i]);
	globfree(&found);
}

static void show_libraries(kb_sandbox *self, const char *real)
{
	char prefix[PATH_MAX];

	if (is_personal(real) &&
	    !(kb_text_starts(kb_path_name(real), "lib") && is_installation(self, kb_path_parent(prefix, real))))
		show_matches(self, real, LIBRARIES);
	else
		kb_sandbox_show(self, real);
}

static bool is_usable(const kb_sandbox *self, const char *real)
{
	return self->bwrap[0] == '\0' || kb_sandbox_may_show(self, real);
}

/* False if the folder is left out. */
static bool search_libraries(char real[PATH_MAX], kb_sandbox *self, const char *folder)
{
	char inside[PATH_MAX];

	if (folder[0] != '/' || realpath(folder, real) == NULL || !is_usable(self, real))
		return false;
	kb_buf_printf(&self->library_path, "%s%s", self->library_path.len > 0 ? ":" : "",
	              kb_sandbox_inside(inside, self, real));
	kb_sandbox_rename(self, real, "(libraries)");
	return true;
}

/* Containers and clusters supply the driver this way. */
static void add_user_libraries(kb_sandbox *self)
{
	const char *folders = getenv("LD_LIBRARY_PATH");
	char folder[PATH_MAX], real[PATH_MAX];

	for (; folders != NULL && *folders != '\0'; folders += strspn(folders, ":")) {
		size_t len = strcspn(folders, ":");

		snprintf(folder, sizeof folder, "%.*s", (int)len, folders);
		if (search_libraries(real, self, folder))
			show_libraries(self, real);
		folders += len;
	}
}

void kb_sandbox_search_libraries(kb_sandbox *sandbox, const char *folder)
{
	char real[PATH_MAX];

	if (search_libraries(real, sandbox, folder))
		show_libraries(sandbox, real);
}

bool kb_sandbox_show_compiler(kb_sandbox *sandbox, const char *program)
{
	static const char *const libraries[] = {"lib64", "lib"};
	char real[PATH_MAX], bin[PATH_MAX], prefix[PATH_MAX], path[2 * PATH_MAX];

	if (realpath(program, real) == NULL)
		return false;
	kb_path_parent(prefix, kb_path_parent(bin, real));
	if (kb_text_equal(prefix, "/usr"))
		return true;
	if (!is_usable(sandbox, prefix))
		return false;
	show_prefix(sandbox, prefix, COMPILER_PARTS);
	show_programs(sandbox, bin, prefix);
	kb_sandbox_show(sandbox, real);
	kb_sandbox_rename(sandbox, prefix, "(compiler)");
	snprintf(path, sizeof path, "%s:", kb_sandbox_inside(real, sandbox, bin));
	if (strstr(kb_buf_text(&sandbox->path), path) != NULL)
		return true;
	kb_buf_puts(&sandbox->path, path);
	kb_list_add(&sandbox->compiler_prefixes, prefix);
	for (size_t i = 0; i < KB_COUNT(libraries); i++) {
		snprintf(path, sizeof path, "%s/%s", prefix, libraries[i]);
		search_libraries(real, sandbox, path);
	}
	return true;
}

void kb_sandbox_show_libraries(kb_sandbox *sandbox)
{
	char home[PATH_MAX];

	/* Either may lie under /usr. */
	if (kb_home_find(home))
		kb_sandbox_hide(sandbox, home);
	kb_sandbox_hide(sandbox, sandbox->scratch);
	add_user_libraries(sandbox);
	sandbox->user_library_len = sandbox->library_path.len;
}
