/* How the sources are built and started. Faults are KB_EINPUT. */
#ifndef KB_MODEL_RECIPE_H
#define KB_MODEL_RECIPE_H

#include "base/buf.h"
#include "base/fields.h"
#include "base/json.h"

/* Shared by specs and recipes. */
#define KB_TIMEOUT_FIELD \
	{ \
		.key = "timeout", .type = KB_FIELD_NUMBER, .fallback = "600", .low = 0.001, .high = 1e6 \
	}
#define KB_STEP_FIELDS \
	KB_TIMEOUT_FIELD, {.key = "build", .type = KB_FIELD_TEXTS}, {.key = "machineCode", .type = KB_FIELD_TEXTS}, \
	        {.key = "environment", .type = KB_FIELD_OBJECT}, \
	{ \
		.key = "artifacts", .type = KB_FIELD_TEXTS, .fallback = "[]" \
	}
#define KB_CODE_FIELDS \
	{.key = "files", .type = KB_FIELD_TEXTS, .required = true}, \
	        {.key = "flags", .type = KB_FIELD_TEXTS, .fallback = "[]"}, \
	{ \
		.key = "libraries", .type = KB_FIELD_TEXTS, .fallback = "[]" \
	}

enum { KB_RUNNERS = 3 };
extern const char *const kb_runner_names[KB_RUNNERS];

extern const kb_field kb_reference_fields[], kb_command_spec_fields[];
/* A spec's "torch", and the part of it that options can set. */
extern const kb_field kb_torch_spec_fields[], kb_torch_setting_fields[];
/* bundle.json's "recipe". */
extern const kb_field kb_recipe_fields[];

/* Check what the tables cannot. An unknown runner is KB_EVERSION. */
kb_status kb_recipe_check(const json_t *recipe, const json_t *workload, kb_error *err);

/* The name of the first runner that a spec or recipe has a key for; "command" if there is none. */
const char *kb_recipe_runner(const json_t *recipe);

/* Whether the recipe has a build step of the spec's own. */
bool kb_recipe_has_build(const json_t *recipe);

/* Say what a torch recipe times, such as "torch.compile (inductor, default)". */
void kb_recipe_describe(kb_buf *out, const json_t *recipe);

/* Whether the recipe, or a spec, has code for a device of this kind. */
bool kb_recipe_supports(const json_t *recipe, const char *device_kind);

/* False unless `text` is a decimal number below 2^64. */
bool kb_seed_parse(uint64_t *out, const char *text);

#endif
