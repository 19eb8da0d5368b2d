/* kbundle.json, in which an author says what to time. kbundle-spec(5) explains its keys. Faults are KB_EINPUT. */
#ifndef KB_SPEC_SPEC_H
#define KB_SPEC_SPEC_H

#include "spec/settings.h"

#define KB_SPEC_NAME "kbundle.json"

/* What to take from one repository. The spec's own has no name or path. */
typedef struct {
	const char *name, *path;
	kb_texts sources, generated; /* patterns */
} kb_source_list;

typedef struct {
	kb_plan plan; /* as far as it is the same on every device */
	kb_source_list own;
	KB_ARRAY(kb_source_list) repositories;
	json_t *matrix;
} kb_spec;

/* A spec as it is written. */
kb_status kb_spec_parse(json_t **out, const char *path, kb_error *err);

kb_status kb_spec_parse_bytes(json_t **out, const kb_buf *raw, kb_error *err);

/* What is known of how a problem was timed. Each may be NULL. */
typedef struct {
	const char *dtype, *backend, *mode;
} kb_problem_settings;

/* The spec that stands for a KernelBench problem's file name, as if it were written beside that file. */
kb_status kb_spec_of_problem(json_t **out, const char *file, kb_problem_settings known, kb_error *err);

/*
 * Read a written spec with `settings` in place of its own values, and check it. `folder` is the spec's, within its
 * repository. If the command line `has_candidate`, the spec's own is dropped.
 */
kb_status kb_spec_read(kb_spec *out, const json_t *written, const kb_settings *settings, const char *folder,
                       bool has_candidate, kb_arena *arena, kb_error *err);

/* The plan for running it on a device of this kind, so far without pins. */
kb_status kb_spec_plan(kb_plan *out, const kb_spec *spec, kb_device_kind device, kb_arena *arena, kb_error *err);

#endif
