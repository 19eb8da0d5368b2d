#include "init/sources.h"

#include "base/json.h"
#include "base/text.h"
#include "init/search.h"

#define INCLUDE "^\\s*#\\s*include\\s*[\"<](?<it>[^\">\\n]+)"
#define FILE_NAME "[\"'](?<it>[\\w./+-]*\\w\\.\\w+)[\"']"
/* A comment gives a word that names nothing. The variable in ${DIR}/src is dropped. */
#define WORD "(?:^|\\s)(?<it>#).*|(?:\\$[({]\\w+[)}]/|(?<!\\w)-[IL])?(?<it>[\\w.*][\\w./*+-]*)"
#define NOT_SHIPPED "(^|/)(tests?|testing|bench\\w*|scripts|examples?|docs?)$"

enum { GLOB_FROM = 4 }; /* files of one kind */

static void mark(kb_sources *sources, kb_project_file *file)
{
	if (file == NULL || file->is_needed)
		return;
	file->is_needed = true;
	KB_PUSH(&sources->project->arena, &sources->read, file);
}

void kb_sources_add_folder(kb_sources *sources, const char *folder)
{
	KB_EACH (file, sources->project->files)
		file->is_needed |= kb_lies_in(file->path, folder);
}

/* Without the build's -I flags, every file that the name fits is taken. Of a submodule, all its headers are. */
static void mark_by_name(kb_sources *sources, const char *folder, const char *name)
{
	kb_project *project = sources->project;
	kb_project_file *beside = kb_project_at(project, folder, name);

	if (beside != NULL && beside->submodule == NULL) {
		mark(sources, beside);
		return;
	}
	while (kb_text_starts(name, "../") || kb_text_starts(name, "./"))
		name = strchr(name, '/') + 1;
	KB_EACH (file, project->files) {
		size_t len = strlen(file->path) - strlen(name);

		if (file->is_needed || !kb_text_ends(file->path, name) || (len > 0 && file->path[len - 1] != '/'))
			continue;
		if (file->submodule == NULL)
			mark(sources, file);
		else
			kb_sources_add_folder(
			        sources, len > strlen(file->submodule)
			                         ? kb_arena_printf(&project->arena, "%.*s", (int)len - 1, file->path)
			                         : file->submodule);
	}
}

/* CMake wants the sources of all its targets, and make only those of the one that it builds. */
static void mark_named(kb_sources *sources, kb_project_file *file, const kb_project_file *by)
{
	/* A program or object that was committed would look up to date, and be timed in place of its sources. */
	if (kb_has_ending(by->path, "akefile .mk CMakeLists.txt") && strstr(kb_path_name(file->path), ".so") == NULL &&
	    kb_file_is_elf(sources->project->top, file->path))
		return;
	if (!sources->builds_one_target || !kb_has_ending(by->path, "akefile .mk") ||
	    !kb_has_ending(file->path, KB_COMPILED_FILES) ||
	    !kb_search_has(kb_project_text(sources->project, file), KB_MAIN_FUNCTION))
		mark(sources, file);
}

static void follow_word(kb_sources *sources, const kb_project_file *by, const char *folder, const char *word)
{
	static const char *const compiled[] = {"c", "cc", "cpp", "cxx", "cu"};
	kb_project *project = sources->project;
	bool is_glob = strchr(word, '*') != NULL, is_python = kb_has_ending(by->path, ".py .toml .cfg .in");
	char path[PATH_MAX];

	if (!kb_path_resolve(path, folder, word))
		return;
	for (size_t i = 0; kb_text_ends(word, ".o") && i < KB_COUNT(compiled); i++)
		mark_by_name(sources, folder,
		             kb_arena_printf(&project->arena, "%.*s%s", (int)strlen(kb_path_name(word)) - 1,
		                             kb_path_name(word), compiled[i]));
	if (kb_project_at(project, "", path) != NULL) {
		mark_named(sources, kb_project_at(project, "", path), by);
		return;
	}
	if (kb_has_ending(word, KB_C_FAMILY " .cmake .mk .in") && !is_glob) {
		mark_by_name(sources, folder, word);
		return;
	}
	if (kb_lies_in(folder, path) && !(kb_text_equal(word, ".") && kb_text_ends(by->path, "CMakeLists.txt")))
		return;
	if (kb_text_ends(by->path, "CMakeLists.txt"))
		mark(sources, kb_project_at(project, path, "CMakeLists.txt"));
	if (is_python && kb_project_at(project, path, "__init__.py") != NULL && !kb_search_has(path, NOT_SHIPPED))
		kb_sources_add_folder(sources, path);
	KB_EACH (file, project->files)
		if (file->submodule != NULL)
			file->is_needed |=
			        !is_glob && kb_lies_in(path, file->submodule) && kb_lies_in(file->path, path);
		else if (!file->is_needed && kb_has_ending(file->path, KB_COMPILED_FILES) &&
		         (is_glob ? kb_text_matches(path, file->path) : kb_lies_in(file->path, path)))
			mark_named(sources, file, by);
}

static void follow_words(kb_sources *sources, const kb_project_file *by, const char *folder, const char *text)
{
	kb_texts words = kb_search_all(text, WORD, &sources->project->arena);
	kb_index seen = {0};
	kb_error ignored;

	KB_EACH (word, words)
		if (!kb_index_has(&seen, *word) && kb_index_set(&seen, *word, 0, &ignored) == KB_OK)
			follow_word(sources, by, folder, *word);
	kb_index_dispose(&seen);
}

const char *kb_sources_find_package(kb_project *project, const char *folder)
{
	kb_project_file *found = kb_project_above(project, folder, "setup.py pyproject.toml");

	/* A pyproject.toml may hold only a linter's settings. */
	return found != NULL && (kb_text_ends(found->path, ".py") ||
	                         kb_search_has(kb_project_text(project, found), "^\\[(project|build-system)\\]"))
	               ? kb_project_parent(project, found->path)
	               : NULL;
}

static void mark_package(kb_sources *sources, const char *folder, const char *module)
{
	static const char *const names[] = {"pyproject.toml", "setup.py", "setup.cfg", "MANIFEST.in"};

	sources->package = folder;
	for (size_t i = 0; i < KB_COUNT(names); i++)
		mark(sources, kb_project_at(sources->project, folder, names[i]));
	if (module != NULL)
		kb_sources_add_folder(sources, module);
}

/* Mark each part of a.b.c that is a module below `root`, and say whether any was. */
static bool mark_module(kb_sources *sources, const char *root, const char *name)
{
	kb_project *project = sources->project;
	bool found = false;
	kb_buf path = {0};

	for (size_t len; *name != '\0'; name += len + (name[len] != '\0')) {
		kb_project_file *file;

		len = strcspn(name, ".");
		kb_buf_printf(&path, "%s%.*s", path.len > 0 ? "/" : "", (int)len, name);
		file = kb_project_at(project, root, kb_arena_printf(&project->arena, "%s.py", kb_buf_text(&path)));
		if (file == NULL)
			file = kb_project_at(project, root,
			                     kb_arena_printf(&project->arena, "%s/__init__.py", kb_buf_text(&path)));
		mark(sources, file);
		found |= file != NULL;
	}
	kb_buf_dispose(&path);
	return found;
}

static bool mark_if_shipped(kb_sources *sources, const char *folder, const char *name)
{
	static const char *const roots[] = {".", "src", "python"};
	kb_project *project = sources->project;
	const char *package = kb_sources_find_package(project, folder),
	           *top = kb_arena_printf(&project->arena, "%.*s", (int)strcspn(name, "."), name);
	kb_project_file *setup = package != NULL ? kb_project_at(project, package, "setup.py") : NULL, *start;

	for (size_t i = 0; package != NULL && i < KB_COUNT(roots) && !kb_search_has(top, NOT_SHIPPED); i++)
		if ((start = kb_project_at(project, package,
		                           kb_arena_printf(&project->arena, "%s/%s/__init__.py", roots[i], top))) !=
		    NULL) {
			mark_package(sources, package, kb_project_parent(project, start->path));
			return true;
		}
	/* An extension has no file of its name. */
	if (setup != NULL &&
	    kb_search_has(kb_project_text(project, setup),
	                  kb_arena_printf(&project->arena, "(Extension\\(|\\bname\\s*=)\\s*[\"']%s[\"'.]", top)))
		mark_package(sources, package, NULL);
	return false;
}

static void follow_import(kb_sources *sources, const char *folder, const char *name)
{
	kb_project *project = sources->project;
	const char *beside = sources->benchmark != NULL ? kb_project_parent(project, sources->benchmark->path) : folder;
	const char *roots[] = {project->folder, "", "src"};

	if (name[0] == '.') {
		for (name++; name[0] == '.'; name++)
			folder = kb_project_parent(project, folder);
		mark_module(sources, folder, name);
		return;
	}
	if (mark_if_shipped(sources, folder, name) || mark_module(sources, beside, name))
		return;
	for (size_t i = 0; i < KB_COUNT(roots); i++)
		if (mark_module(sources, roots[i], name)) {
			sources->import_folder = roots[i];
			return;
		}
}

static void follow_imports(kb_sources *sources, const char *folder, const char *text)
{
	kb_arena *arena = &sources->project->arena;
	kb_texts statements =
	        kb_search_all(text, "^[ \\t]*(?<it>from [\\w.]+ import (\\([^)]*|.*)|import [^;#\\n]*)", arena);

	KB_EACH (statement, statements) {
		const char *from = kb_search_first(*statement, "\\Afrom (?<it>\\S+)", arena);
		kb_texts names = kb_search_all(*statement, "(?:\\bimport[ (]+|,)\\s*(?<it>[\\w.]+)", arena);

		if (from != NULL && names.count == 0)
			follow_import(sources, folder, from);
		KB_EACH (name, names)
			follow_import(sources, folder,
			              from != NULL ? kb_arena_printf(arena, "%s%s%s", from,
			                                             kb_text_ends(from, ".") ? "" : ".", *name)
			                           : *name);
	}
}

/* Of a pyproject.toml, only the tables that a build reads. */
static const char *build_tables(const char *text, kb_arena *arena)
{
	kb_texts tables = kb_search_all(text,
	                                "^\\[(project|build-system|tool\\.(setuptools|hatch|poetry|flit|scikit-build))"
	                                ".*(\\n(?!\\[).*)*+",
	                                arena);
	kb_buf joined = {0};

	KB_EACH (table, tables)
		kb_buf_printf(&joined, "%s\n", *table);
	if (strstr(text, "scikit") != NULL)
		kb_buf_puts(&joined, "CMakeLists.txt");
	return kb_text_or(kb_arena_take(arena, &joined), "");
}

static void follow(kb_sources *sources, kb_project_file *file)
{
	kb_project *project = sources->project;
	const char *folder = kb_project_parent(project, file->path), *text = kb_project_text(project, file);
	kb_texts names = {0};

	if (kb_text_ends(file->path, ".toml"))
		follow_words(sources, file, folder, build_tables(text, &project->arena));
	else if (kb_has_ending(file->path, "akefile .mk CMakeLists.txt .cmake .sh setup.py setup.cfg MANIFEST.in"))
		follow_words(sources, file, folder, text);
	if (kb_text_ends(file->path, ".sh"))
		follow_words(sources, file, project->folder, text);
	if (kb_text_ends(file->path, ".py"))
		follow_imports(sources, folder, text);
	if (kb_has_ending(file->path, KB_C_FAMILY))
		names = kb_search_all(text, INCLUDE, &project->arena);
	KB_EACH (name, names)
		mark_by_name(sources, folder, *name);
	if (kb_has_ending(file->path, KB_C_FAMILY " .py"))
		names = kb_search_all(text, FILE_NAME, &project->arena);
	KB_EACH (name, names)
		if (kb_has_ending(*name, KB_C_FAMILY)) {
			mark_by_name(sources, folder, *name);
		} else {
			mark(sources, kb_project_at(project, folder, *name));
			mark(sources, kb_project_at(project, project->folder, *name));
		}
}

static void follow_from(kb_sources *sources, size_t first)
{
	for (size_t i = first; i < sources->read.count; i++)
		follow(sources, sources->read.items[i]);
}

void kb_sources_add(kb_sources *sources, kb_project_file *file)
{
	size_t first = sources->read.count;

	mark(sources, file);
	follow_from(sources, first);
}

void kb_sources_add_package(kb_sources *sources, const char *folder, const char *module)
{
	size_t first = sources->read.count;

	mark_package(sources, folder, module);
	follow_from(sources, first);
}

/* Count each file under its folders, and under the glob for its kind. */
static kb_status count_files(kb_index *needed, kb_index *spare, kb_project *project, kb_error *err)
{
	KB_EACH (file, project->files) {
		kb_index *counts = file->is_needed ? needed : spare;
		const char *name = kb_path_name(file->path),
		           *key = kb_arena_printf(&project->arena, "%.*s*%s", (int)(name - file->path), file->path,
		                                  kb_text_or(strrchr(name, '.'), "/"));

		for (const char *folder = file->path; key[0] != '\0'; key = folder = kb_project_parent(project, folder))
			KB_PASS(kb_index_set(counts, key, kb_index_get(counts, key) + 1, err));
	}
	return KB_OK;
}

/* The widest folder or glob that holds a needed file and no spare one. */
static const char *entry_for(const kb_project_file *file, const kb_index *needed, const kb_index *spare,
                             kb_project *project)
{
	const char *name = kb_path_name(file->path), *ending = strrchr(name, '.'), *widest = NULL, *glob;

	for (const char *folder = kb_project_parent(project, file->path);
	     !kb_lies_in(project->folder, folder) && !kb_index_has(spare, folder);
	     folder = kb_project_parent(project, folder))
		widest = folder;
	if (widest != NULL)
		return kb_arena_printf(&project->arena, "%s/", kb_project_relative(project, widest));
	glob = kb_arena_printf(&project->arena, "%.*s*%s", (int)(name - file->path), file->path,
	                       kb_text_or(ending, ""));
	return kb_project_relative(project, kb_has_ending(name, KB_C_FAMILY " .py") && !kb_index_has(spare, glob) &&
	                                                    kb_index_get(needed, glob) >= GLOB_FROM
	                                            ? glob
	                                            : file->path);
}

kb_status kb_sources_write(json_t *spec, kb_sources *sources, kb_error *err)
{
	kb_project *project = sources->project;
	kb_index needed = {0}, spare = {0}, listed = {0};
	json_t *list = json_object_get(spec, "sources");
	kb_status rc;

	mark(sources, kb_project_above(project, project->folder, "LICENSE LICENSE.txt LICENSE.md LICENCE COPYING"));
	KB_TRY(count_files(&needed, &spare, project, err));
	KB_EACH (file, project->files) {
		const char *entry = file->is_needed ? entry_for(file, &needed, &spare, project) : NULL;

		if (entry == NULL || kb_index_has(&listed, entry))
			continue;
		KB_TRY(kb_index_set(&listed, entry, 0, err));
		KB_TRY(kb_json_append(list, json_string(entry), err));
	}
	if (sources->package != NULL)
		KB_TRY(kb_json_set(spec, "packages", json_pack("[s]", kb_project_relative(project, sources->package)),
		                   err));
	if (sources->import_folder != NULL)
		rc = kb_json_set(spec, "environment",
		                 json_pack("{ss}", "PYTHONPATH", kb_project_relative(project, sources->import_folder)),
		                 err);
done:
	kb_index_dispose(&needed);
	kb_index_dispose(&spare);
	kb_index_dispose(&listed);
	return rc;
}
