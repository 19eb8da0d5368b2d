/* The files of a folder that has no spec yet, and searching them. */
#ifndef KB_INIT_SCAN_H
#define KB_INIT_SCAN_H

#include "base/buf.h"

/* Starts as {0}. Paths are relative to the folder. */
typedef struct {
	const char *folder;
	kb_list sources; /* its files and folders, the latter ending in a slash, that belong in a spec */
	kb_list files;   /* the small files in those, shallow ones first, without those of submodules */
} kb_folder_scan;

kb_status kb_folder_scan_open(kb_folder_scan *out, const char *folder, kb_error *err);
void kb_folder_scan_dispose(kb_folder_scan *scan);

/* Empty if it cannot be read. */
void kb_folder_scan_read(kb_buf *out, const kb_folder_scan *scan, const char *file);

/* The first file that holds `text` and has one of the space-separated endings, or NULL. */
const char *kb_folder_scan_find(const kb_folder_scan *scan, const char *endings, const char *text);

#endif
