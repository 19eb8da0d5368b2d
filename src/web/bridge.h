/*
 * What the web page's script calls in the verifier, once that is WebAssembly. One bundle is open at a time. Each
 * function returns a JSON object, which lasts until the next call, and which has "error" if the work failed.
 */
#ifndef KB_WEB_BRIDGE_H
#define KB_WEB_BRIDGE_H

#include <stddef.h>

/* Do what kbundle verify does, and keep the bundle open. `id` and `key` may be NULL. */
const char *web_verify(const char *path, const char *id, const char *key);

/* The page of kbundle report, as "text". */
const char *web_report(void);

/* The "files" of the bundle, or of its member `run`, each with its "path", that escaped as "name", and its "size". */
const char *web_files(size_t run);

/* The "text" of one of those, with control characters escaped. */
const char *web_file(size_t run, const char *path);

#endif
