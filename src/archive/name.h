/* The names that a bundle may hold. Faults are KB_EINPUT and name the file. */
#ifndef KB_ARCHIVE_NAME_H
#define KB_ARCHIVE_NAME_H

#include "base/buf.h"

#include <limits.h>

#define KB_NAME_MAX 3072

/* Check a relative path, which is then safe to put after any folder. */
kb_status kb_name_check(const char *path, kb_error *err);

/* Check that all of these paths can exist side by side, also on a disk that ignores case. */
kb_status kb_names_check_distinct(const kb_list *paths, kb_error *err);

/* Whether this is one of the files that macOS leaves in folders and archives. */
bool kb_name_is_ignored(const char *path);

/* Whether it is one that Windows leaves. A bundle may hold such a name too, so only an unlisted one is ignored. */
bool kb_name_is_of_windows(const char *path);

#define KB_BUNDLE_NAME_MAX 200

/* KB_EINPUT unless `name` can be a bundle's top folder and start its file name. */
kb_status kb_bundle_name_check(const char *name, kb_error *err);

/* The path in composed Unicode form, or as it is if it is not UTF-8. A Mac may have stored it decomposed. */
const char *kb_name_compose(char out[PATH_MAX], const char *path);

#endif
