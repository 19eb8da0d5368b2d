/* Whole folders, in which no link is followed. Errors name the path. */
#ifndef KB_BASE_TREE_H
#define KB_BASE_TREE_H

#include "kbundle.h"

#include <sys/stat.h>

/* `relative` starts below the root. */
typedef kb_status (*kb_tree_fn)(const char *relative, const struct stat *info, void *context, kb_error *err);

/* Visit everything below `root`/`folder` in bytewise order of names, a folder before what it holds. */
kb_status kb_tree_walk(const char *root, const char *folder, kb_tree_fn visit, void *context, kb_error *err);

/* Give every regular file this time of last change. */
kb_status kb_tree_date(const char *root, const char *folder, time_t time, kb_error *err);

/* Replace `to`/`folder` with a copy of `from`/`folder`: its folders, links, and files with their modes and times. */
kb_status kb_tree_copy(const char *from, const char *to, const char *folder, kb_error *err);

#endif
