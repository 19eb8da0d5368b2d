/* kbundle.json, as an author writes it. */
#ifndef KB_SPEC_SPEC_H
#define KB_SPEC_SPEC_H

#include "base/json.h"

#define KB_SPEC_NAME "kbundle.json"

/* Read and check a spec, with its defaults filled in. Errors name the file. */
kb_status kb_spec_load(json_t **out, const char *path, kb_error *err);

/*
 * The start of a bundle.json for running the spec on a device of this kind: its name, title, authors,
 * license, seed, recipe, workload and protocol. `folder` is the spec's, within its repository.
 */
kb_status kb_spec_plan(json_t **out, const json_t *spec, const char *folder, const char *device_kind, kb_error *err);

/* KB_EINPUT unless `name` can be a bundle's top folder and start its file name. */
kb_status kb_bundle_name_check(const char *name, kb_error *err);

#endif
