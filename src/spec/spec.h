/* kbundle.json, as an author writes it. */
#ifndef KB_SPEC_SPEC_H
#define KB_SPEC_SPEC_H

#include "base/json.h"

#define KB_SPEC_NAME "kbundle.json"

/* A spec as it is written. */
kb_status kb_spec_parse(json_t **out, const char *path, kb_error *err);
/* The spec that stands for a KernelBench problem's file name, as if it lay beside that file. */
kb_status kb_spec_of_problem(json_t **out, const char *file, kb_error *err);

/*
 * Put `settings` into a written spec, check it, and give it with its defaults filled in. `folder` is the spec's,
 * within its repository.
 */
kb_status kb_spec_read(json_t **out, json_t *written, const json_t *settings, const char *folder, kb_error *err);

/*
 * The start of a bundle.json for running the spec on a device of this kind: its name, title, authors,
 * license, seed, recipe, workload and protocol.
 */
kb_status kb_spec_plan(json_t **out, const json_t *spec, const char *folder, const char *device_kind, kb_error *err);

/* Give a plan for the torch runner a title that says what it times. */
kb_status kb_plan_entitle(json_t *plan, kb_error *err);

/* KB_EINPUT unless `name` can be a bundle's top folder and start its file name. */
kb_status kb_bundle_name_check(const char *name, kb_error *err);

#endif
