/* The files of a repository for which init proposes a spec. Paths start at its top, and the top itself is "". */
#ifndef KB_INIT_PROJECT_H
#define KB_INIT_PROJECT_H

#include "base/arena.h"
#include "base/file.h"
#include "base/index.h"

/* Lists of endings, for kb_has_ending. */
#define KB_C_FILES ".c .cc .cpp .cxx"
#define KB_COMPILED_FILES ".cu " KB_C_FILES
#define KB_C_FAMILY KB_COMPILED_FILES " .cuh .h .hh .hpp .hxx .inl .inc .ptx"

typedef struct {
	const char *path;
	const char *submodule; /* the folder of the one that holds it, or NULL */
	const char *text;      /* NULL until kb_project_text has read it */
	bool is_needed;        /* it goes into "sources" */
} kb_project_file;

/* Starts with its listener. */
typedef struct {
	kb_listener listener;
	kb_arena arena;
	const char *top;                 /* on this machine */
	const char *folder;              /* the spec's */
	KB_ARRAY(kb_project_file) files; /* those of `folder` come first, and shallow ones before deep ones */
	kb_index places;
	kb_texts steps; /* what the author has to fill in before the spec can run */
} kb_project;

kb_status kb_project_open(kb_project *project, const char *folder, kb_error *err);
void kb_project_dispose(kb_project *project);

/* The file at `name` from `folder`, or NULL. */
kb_project_file *kb_project_at(const kb_project *project, const char *folder, const char *name);

/* The nearest file with one of the space-separated names, in `folder` or above it, or NULL. */
kb_project_file *kb_project_above(kb_project *project, const char *folder, const char *names);

/* The first of the spec's own files that has one of the endings and holds `text`, or NULL. */
kb_project_file *kb_project_find(kb_project *project, const char *endings, const char *text);

/* Whether it lies in the spec's folder, and in no submodule. */
bool kb_project_owns(const kb_project *project, const kb_project_file *file);

const char *kb_project_text(kb_project *project, kb_project_file *file); /* "" if it is large or unreadable */
const char *kb_project_parent(kb_project *project, const char *path);

/* The way from the folder `from` to `path`, which is "." if they are the same. */
const char *kb_project_way(kb_project *project, const char *from, const char *path);

/* A path as the spec names it. */
static inline const char *kb_project_relative(kb_project *project, const char *path)
{
	return kb_project_way(project, project->folder, path);
}

#define kb_project_ask(project, ...) \
	KB_PUSH(&(project)->arena, &(project)->steps, kb_arena_printf(&(project)->arena, __VA_ARGS__))

bool kb_has_ending(const char *name, const char *endings);
bool kb_lies_in(const char *path, const char *folder);

#endif
