/* Finding the spec among a run's sources, and checking that the run's recipe is the one that it gives. */
#ifndef KB_VERIFY_ORIGIN_H
#define KB_VERIFY_ORIGIN_H

#include "spec/derive.h"

typedef enum {
	KB_FROM_SPEC,
	KB_FROM_PROBLEM, /* a KernelBench problem was run with no spec */
	KB_FROM_UNSEEN   /* the spec may be among the sources that are left out, so the recipe is only stated */
} kb_recipe_source;

typedef struct {
	kb_recipe_source source;
	const char *path;  /* of the spec or problem, in the main repository */
	bool is_unproven;  /* that file is in no commit */
	bool ignores_spec; /* a kbundle.json is packed beside it, and is not what was run */
	kb_overrides overrides;
} kb_recipe_origin;

/* KB_ECLAIM unless a spec gives the result's plan. `clones`, which may be NULL, supply a spec that is left out. */
kb_status kb_origin_find(kb_recipe_origin *out, const kb_result *result, const kb_fileset *files,
                         const char *const *clones, kb_arena *arena, kb_error *err);

/* Such as "protocol.launches 3 (spec: 5), seed 9 (spec: 42)". Empty if there are none. */
const char *kb_origin_describe_overrides(const kb_recipe_origin *origin, kb_arena *arena);

#endif
