#include "init/command/launch.h"

#include "base/json.h"
#include "base/text.h"
#include "init/command/benchmark.h"
#include "init/command/cmake.h"
#include "init/command/makefile.h"
#include "init/search.h"

#define MAKEFILES "GNUmakefile makefile Makefile"

/* PyTorch's timer waits for the GPU. Both take the set-up and the statement, and print seconds. */
#define TORCH_TIMER \
	"import sys; from torch.utils.benchmark import Timer; " \
	"print(*Timer(sys.argv[2], sys.argv[1]).blocked_autorange(min_run_time=1).times, sep='\\n')"
#define PLAIN_TIMER \
	"import sys, timeit; timer = timeit.Timer(sys.argv[2], sys.argv[1]); calls = timer.autorange()[0]; " \
	"print(*(s / calls for s in timer.repeat(5, calls)), sep='\\n')"

static kb_status set_steps(json_t *spec, json_t *build, json_t *run, kb_error *err)
{
	return kb_json_set(spec, "command", json_pack("{so* so}", "build", build, "run", run), err);
}

/* With a folder, so that it is neither looked for on PATH nor read as an option. */
static const char *program_path(kb_project *project, const char *folder, const char *name)
{
	char path[PATH_MAX];
	const char *way = kb_path_resolve(path, folder, name) ? kb_project_relative(project, path) : name;

	return kb_text_starts(way, "../") ? way : kb_arena_printf(&project->arena, "./%s", way);
}

static const char *or_ask(kb_project *project, const char *program, const kb_project_file *build_file)
{
	if (program == NULL)
		kb_project_ask(project, "the program that %s makes, in place of PROGRAM",
		               kb_project_relative(project, build_file->path));
	return kb_text_or(program, "PROGRAM");
}

static bool has_other_programs(kb_project *project, const kb_project_file *benchmark, const char *folder)
{
	KB_EACH (file, project->files)
		if (file != benchmark && file->submodule == NULL && kb_lies_in(file->path, folder) &&
		    kb_has_ending(file->path, KB_COMPILED_FILES) &&
		    kb_search_has(kb_project_text(project, file), KB_MAIN_FUNCTION))
			return true;
	return false;
}

static json_t *make_step(kb_project *project, const char *folder, const char *target)
{
	bool is_here = kb_text_equal(folder, project->folder);

	return json_pack("[s s* s* s*]", "make", is_here ? NULL : "-C",
	                 is_here ? NULL : kb_project_relative(project, folder), target);
}

static kb_status use_make(json_t *spec, kb_sources *sources, kb_project_file *makefile, kb_error *err)
{
	kb_project *project = sources->project;
	kb_arena *arena = &project->arena;
	const char *text = kb_project_text(project, makefile), *folder = kb_project_parent(project, makefile->path),
	           *usual = kb_makefile_default(text, arena), *target = NULL, *program = NULL;

	if (sources->benchmark != NULL) {
		target = kb_makefile_target(text, kb_path_name(sources->benchmark->path), arena);
		program = kb_makefile_output(text, kb_path_name(sources->benchmark->path), target, arena);
	}
	sources->builds_one_target = target != NULL && (!kb_text_equal(target, usual) ||
	                                                has_other_programs(project, sources->benchmark, folder));
	program = or_ask(project, kb_text_or(program, kb_text_or(target, usual)), makefile);
	kb_sources_add(sources, makefile);
	return set_steps(spec, make_step(project, folder, sources->builds_one_target ? target : NULL),
	                 json_pack("[s]", program_path(project, folder, program)), err);
}

static kb_status use_cmake(json_t *spec, kb_sources *sources, kb_project_file *lists, kb_error *err)
{
	kb_project *project = sources->project;
	kb_arena *arena = &project->arena;
	const kb_cmake_build build = kb_cmake_guess(sources, lists);
	const char *target = or_ask(project, build.target, lists),
	           *program = program_path(project, build.base, kb_arena_printf(arena, "%s/%s", build.place, target));
	/* Its objects and Makefiles would only make the bundle larger. */
	json_t *code = json_pack("[s]", program + (kb_text_starts(program, "./") ? 2 : 0));
	kb_buf script = {0};

	KB_EACH (name, build.libraries)
		json_array_append_new(code, json_sprintf("**/lib%s.so*", *name));
	KB_PASS(kb_json_set(spec, "machineCode", code, err));
	kb_buf_puts(&script, "cmake -S ");
	kb_text_put_quoted(&script, kb_project_relative(project, build.root));
	kb_buf_puts(&script, " -B build -DCMAKE_BUILD_TYPE=Release");
	KB_EACH (name, build.variables) {
		kb_buf_printf(&script, " -D%s=FILL_IN", *name);
		kb_project_ask(project, "CMake's variable %s, in place of FILL_IN in \"build\"", *name);
	}
	kb_buf_puts(&script, " && cmake --build build --target ");
	kb_text_put_quoted(&script, target);
	return set_steps(spec, json_pack("[sss]", "sh", "-c", kb_text_or(kb_arena_take(arena, &script), "")),
	                 json_pack("[s]", program), err);
}

/* Each header's file of the same name is compiled too. */
static kb_status use_compiler(json_t *spec, kb_sources *sources, kb_error *err)
{
	static const kb_pair flags[] = {{"benchmark/benchmark\\.h", "-lbenchmark"},
	                                {"cublas(_v2)?\\.h", "-lcublas"},
	                                {"cublasLt\\.h", "-lcublasLt"},
	                                {"curand\\.h", "-lcurand"},
	                                {"cusparse\\.h", "-lcusparse"},
	                                {"<cuda\\.h", "-lcuda"}};
	static const char *const endings[] = {"cu", "cpp", "cc", "c"};
	kb_project *project = sources->project;
	const char *path = sources->benchmark->path;
	bool is_cuda = kb_text_ends(path, ".cu");
	json_t *build =
	        json_pack("[s s s* s s s]",
	                  is_cuda                    ? "nvcc"
	                  : kb_text_ends(path, ".c") ? "cc"
	                                             : "c++",
	                  "-O3", is_cuda ? "-arch=native" : NULL, "-o", "bench", program_path(project, "", path));
	kb_texts libraries = {0};

	for (size_t i = 0; i < sources->read.count; i++) {
		kb_project_file *file = sources->read.items[i];

		for (size_t j = 0; kb_has_ending(file->path, ".h .cuh .hpp") && j < KB_COUNT(endings); j++) {
			kb_project_file *code = kb_project_at(
			        project, "",
			        kb_arena_printf(&project->arena, "%.*s.%s",
			                        (int)(strrchr(file->path, '.') - file->path), file->path, endings[j]));

			if (code != NULL && !code->is_needed)
				json_array_append_new(build, json_string(program_path(project, "", code->path)));
			kb_sources_add(sources, code);
		}
		for (size_t j = 0; j < KB_COUNT(flags); j++)
			if (!kb_texts_have(&libraries, flags[j].value) &&
			    kb_search_has(kb_project_text(project, file), flags[j].name))
				KB_PUSH(&project->arena, &libraries, flags[j].value);
	}
	KB_PUSH(&project->arena, &libraries, "-lm");
	KB_EACH (library, libraries)
		json_array_append_new(build, json_string(*library));
	return set_steps(spec, build, json_pack("[s]", "./bench"), err);
}

static kb_status use_build_file(json_t *spec, kb_sources *sources, kb_error *err)
{
	kb_project *project = sources->project;
	const char *folder = kb_project_parent(project, sources->benchmark->path);
	kb_project_file *nearest = kb_project_above(project, folder, MAKEFILES " CMakeLists.txt"),
	                *lists = kb_project_above(project, folder, "CMakeLists.txt");

	if (nearest == NULL)
		return use_compiler(spec, sources, err);
	/* Many a Makefile only calls CMake. */
	if (lists != NULL && (nearest == lists || strcasestr(kb_project_text(project, nearest), "cmake") != NULL))
		return use_cmake(spec, sources, lists, err);
	/* One above the spec that does not know the benchmark belongs to something else. */
	if (!kb_project_owns(project, nearest) &&
	    strstr(kb_project_text(project, nearest), kb_path_name(sources->benchmark->path)) == NULL)
		return use_compiler(spec, sources, err);
	return use_make(spec, sources, nearest, err);
}

static kb_status use_script(json_t *spec, kb_sources *sources, kb_project_file *script, kb_error *err)
{
	kb_project *project = sources->project;
	const char *folder = kb_project_parent(project, script->path), *path = program_path(project, "", script->path);
	kb_project_file *makefile = kb_project_at(project, project->folder, "Makefile");

	if (kb_text_ends(path, ".sh")) {
		kb_sources_add(sources, makefile);
		return set_steps(spec, makefile != NULL ? json_pack("[s]", "make") : NULL,
		                 json_pack("[ss]", "bash", path), err);
	}
	if (!kb_search_has(kb_project_text(project, script), KB_PYTEST_BENCHMARK))
		return set_steps(spec, NULL, json_pack("[ss]", "python3", path), err);
	kb_sources_add(sources, kb_project_above(project, folder, "conftest.py"));
	kb_sources_add(sources, kb_project_above(project, folder, "pytest.ini"));
	return set_steps(spec, NULL, json_pack("[ssss]", "python3", "-m", "pytest", path), err);
}

static kb_status propose_timer(json_t *spec, kb_sources *sources, const char *package, kb_error *err)
{
	kb_project *project = sources->project;
	bool uses_torch = kb_project_find(project, ".py", "import torch") != NULL;
	const char *module = NULL;

	KB_EACH (file, project->files)
		if (module == NULL && file->submodule == NULL && kb_lies_in(file->path, package) &&
		    kb_search_has(kb_project_way(project, package, file->path),
		                  "^(src/|python/)?(?!(tests?|bench\\w*|scripts|examples?)/)\\w+/__init__\\.py$"))
			module = kb_project_parent(project, file->path);
	kb_sources_add_package(sources, package, module);
	kb_notify(project->listener, KB_NOTICE_PROGRESS,
	          "found a Python package but no benchmark, so \"run\" is a timer");
	kb_project_ask(project,
	               "the call to time, in place of FILL_IN at the end of \"run\"; the word before it runs first, "
	               "untimed, and can make the inputs");
	return kb_json_set(
	        spec, "command",
	        json_pack("{s[sssss] ss ss}", "run", "python3", "-c", uses_torch ? TORCH_TIMER : PLAIN_TIMER,
	                  kb_arena_printf(&project->arena, "import %s%s%s", uses_torch ? "torch" : "sys",
	                                  module != NULL ? ", " : "", module != NULL ? kb_path_name(module) : ""),
	                  "FILL_IN", "format", "lines", "unit", "s"),
	        err);
}

kb_status kb_launch_guess(json_t *spec, kb_sources *sources, kb_project_file *benchmark, kb_error *err)
{
	kb_project *project = sources->project;
	const char *package = kb_sources_find_package(project, project->folder);
	kb_project_file *makefile = kb_project_above(project, project->folder, MAKEFILES);

	sources->benchmark = benchmark;
	if (benchmark != NULL) {
		kb_sources_add(sources, benchmark);
		kb_benchmark_ask_arguments(project, benchmark);
		return kb_has_ending(benchmark->path, ".py .sh") ? use_script(spec, sources, benchmark, err)
		                                                 : use_build_file(spec, sources, err);
	}
	if (package != NULL)
		return propose_timer(spec, sources, package, err);
	if (makefile == NULL || !kb_project_owns(project, makefile))
		return kb_fail(err, KB_EINPUT,
		               "holds no Makefile, program, script, Python package, kernel or PyTorch problem; "
		               "kbundle-spec(5) describes a spec");
	kb_sources_add_folder(sources, project->folder);
	return use_make(spec, sources, makefile, err);
}
