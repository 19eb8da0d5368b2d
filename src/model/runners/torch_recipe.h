/* The torch runner's part of a recipe: a KernelBench problem, timed as it is, under torch.compile or by a candidate. */
#ifndef KB_MODEL_RUNNERS_TORCH_RECIPE_H
#define KB_MODEL_RUNNERS_TORCH_RECIPE_H

#include "base/fields.h"

typedef struct {
	const char *problem, *candidate; /* as "REPO/PATH"; the candidate may be NULL */
	const char *backend, *mode;      /* of torch.compile; both NULL without it */
	kb_maybe_bool check, in_place;
} kb_torch_recipe;

#endif
