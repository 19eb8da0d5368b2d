#include "init/command/cmake.h"

#include "base/text.h"
#include "init/search.h"

#define LISTS "CMakeLists.txt"
#define OUTPUT_FOLDER \
	"(RUNTIME_OUTPUT_DIRECTORY|EXECUTABLE_OUTPUT_PATH)\\s+\"?\\$\\{\\w*_(?<it>(BINARY|SOURCE)_DIR\\}[\\w./-]*)"

/* `source` is the name of the file with the program's main(), without a folder. */
static const char *target_of(const char *lists, const char *top, const char *modules, const char *source,
                             kb_arena *arena)
{
	const char *call = "(?i:add_executable)\\s*\\(\\s*\"?(?<it>[^\\s\")]+)",
	           *name = kb_search_first(
	                   lists, kb_arena_printf(arena, "%s[^)]*[\\s/\"]%s\\b", call, kb_search_quote(source, arena)),
	                   arena),
	           *variable;

	if (name == NULL)
		name = kb_search_first(lists, call, arena);
	if (name == NULL || (variable = kb_search_first(name, "^\\$\\{(?<it>\\w+)\\}$", arena)) == NULL)
		return name == NULL || strchr(name, '$') == NULL ? name : NULL;
	if (kb_text_ends(variable, "PROJECT_NAME"))
		return kb_search_first(top, "(?i)^\\s*project\\s*\\(\\s*\"?(?<it>[\\w.+-]+)", arena);
	name = kb_search_first(
	        lists, kb_arena_printf(arena, "(?i:set)\\(\\s*%s\\s+\"?(?<it>[\\w.+-]+)\"?\\s*\\)", variable), arena);
	/* Otherwise a loop or a function names each program after its file. */
	if (name == NULL)
		return kb_arena_printf(arena, "%.*s", (int)strcspn(source, "."), source);
	/* A module that computes the name overrides the plain one. */
	return kb_search_has(modules, kb_arena_printf(arena, "(?i:set)\\(\\s*%s\\s[^)]*\\$", variable)) ? NULL : name;
}

/* A folder with a project() of its own can be built alone, unless it names files from the top of the one above. */
static kb_project_file *find_top(kb_project *project, kb_project_file *lists)
{
	for (;;) {
		const char *folder = kb_project_parent(project, lists->path), *text = kb_project_text(project, lists);
		kb_project_file *above =
		        folder[0] != '\0' ? kb_project_above(project, kb_project_parent(project, folder), LISTS) : NULL;

		if (above == NULL)
			return lists;
		if (kb_search_has(text, "(?i)^\\s*project\\s*\\(") &&
		    (strstr(text, "{CMAKE_SOURCE_DIR}") == NULL ||
		     !kb_search_has(kb_project_text(project, above),
		                    kb_arena_printf(&project->arena, "(?i:add_subdirectory)\\s*\\([^)]*\\b%s\\b",
		                                    kb_search_quote(kb_path_name(folder), &project->arena)))))
			return lists;
		lists = above;
	}
}

static const char *joined(const kb_sources *sources, const char *endings)
{
	kb_buf text = {0};

	KB_EACH (file, sources->read)
		if (kb_has_ending((*file)->path, endings))
			kb_buf_printf(&text, "%s\n", kb_project_text(sources->project, *file));
	return kb_text_or(kb_arena_take(&sources->project->arena, &text), "");
}

static kb_texts find_libraries(const char *text, const char *target, kb_arena *arena)
{
	kb_texts shared = kb_search_all(text, "(?i:add_library)\\s*\\(\\s*(?<it>[\\w-]+)\\s+SHARED\\b", arena),
	         linked = {0};

	KB_EACH (name, shared)
		if (!kb_texts_have(&linked, *name) &&
		    kb_search_has(text,
		                  kb_arena_printf(arena,
		                                  "(?i:target_link_libraries)\\s*\\(\\s*(%s|\\$\\{\\w+\\})\\s[^)]*?"
		                                  "(?<![\\w:-])%s[\\s)]",
		                                  kb_search_quote(target, arena), *name)))
			KB_PUSH(arena, &linked, *name);
	return linked;
}

static kb_texts find_variables(const char *text, kb_arena *arena)
{
	kb_texts demanded = kb_search_all(
	                 text,
	                 "(?i)^if[ (]+NOT DEFINED (?!CMAKE_)(?<it>\\w+)\\s*\\).*\\s+message\\s*\\(\\s*FATAL_ERROR",
	                 arena),
	         unset = {0};

	KB_EACH (name, demanded)
		if (!kb_texts_have(&unset, *name) &&
		    !kb_search_has(text, kb_arena_printf(arena, "(?i:set|option|find_\\w+)\\s*\\(\\s*%s\\b", *name)))
			KB_PUSH(arena, &unset, *name);
	return unset;
}

kb_cmake_build kb_cmake_guess(kb_sources *sources, kb_project_file *lists)
{
	kb_project *project = sources->project;
	kb_arena *arena = &project->arena;
	kb_project_file *top = find_top(project, lists);
	const char *output = kb_search_first(kb_project_text(project, top), OUTPUT_FOLDER, arena), *text;
	kb_cmake_build self = {.root = kb_project_parent(project, top->path)};
	bool is_in_sources = output != NULL && kb_text_starts(output, "SOURCE");

	self.base = is_in_sources ? self.root : project->folder;
	self.place = kb_arena_printf(
	        arena, "%s/%s", is_in_sources ? "." : "build",
	        output != NULL ? strchr(output, '}') + 1
	                       : kb_project_way(project, self.root, kb_project_parent(project, lists->path)));
	kb_sources_add(sources, top);
	kb_sources_add(sources, lists);
	text = joined(sources, LISTS " .cmake");
	self.target = target_of(kb_project_text(project, lists), top->text, joined(sources, ".cmake"),
	                        kb_path_name(sources->benchmark->path), arena);
	self.libraries = find_libraries(text, kb_text_or(self.target, ""), arena);
	self.variables = find_variables(text, arena);
	return self;
}
