/* Choosing a spec's sources: the benchmark, and whatever it includes, imports or names, in turn. */
#ifndef KB_INIT_SOURCES_H
#define KB_INIT_SOURCES_H

#include "init/project.h"

/* Starts with its project. */
typedef struct {
	kb_project *project;
	const kb_project_file *benchmark; /* may be NULL */
	bool builds_one_target;           /* make is told which, so its other programs are not needed */
	const char *package;              /* the folder of a Python project that has to be built, or NULL */
	const char *import_folder;        /* one that has to be on PYTHONPATH, or NULL */
	KB_ARRAY(kb_project_file *) read; /* the files that were followed, the first one first */
} kb_sources;

/* Mark a file as needed, with all that it leads to. `file` may be NULL. */
void kb_sources_add(kb_sources *sources, kb_project_file *file);

/* Mark all that lies in a folder, without following it. */
void kb_sources_add_folder(kb_sources *sources, const char *folder);

/* The folder of the nearest Python project in or above `folder`, or NULL. */
const char *kb_sources_find_package(kb_project *project, const char *folder);

/* Have that project built, with the package at `module`, which may be NULL, and what its build names. */
void kb_sources_add_package(kb_sources *sources, const char *folder, const char *module);

/* Set "sources", "packages" and "environment". The licence is added, since a bundle passes the code on. */
kb_status kb_sources_write(json_t *spec, kb_sources *sources, kb_error *err);

#define KB_MAIN_FUNCTION "\\bmain\\s*\\([^)]*\\)\\s*(try\\s*)?\\{|\\bBENCHMARK_MAIN\\b"

#endif
