/* The files of a folder that has no spec yet, and searching them. */
#ifndef KB_SPEC_SURVEY_H
#define KB_SPEC_SURVEY_H

#include "base/file.h"

/* Starts as {0}. Paths are relative to the folder. */
typedef struct {
	const char *folder;
	kb_list sources; /* its files and folders, the latter ending in a slash, that belong in a spec */
	kb_list files;   /* the small files in those, shallow ones first, without those of submodules */
} kb_survey;

kb_status kb_survey_open(kb_survey *out, const char *folder, kb_error *err);
void kb_survey_dispose(kb_survey *survey);

/* Empty if it cannot be read. */
void kb_survey_read(kb_buf *out, const kb_survey *survey, const char *file);

/* The first file that holds `text` and has one of the space-separated endings, or NULL. */
const char *kb_survey_find(const kb_survey *survey, const char *endings, const char *text);

#endif
