/* Protocols that have a name: those by which KernelBench's baselines were timed. */
#ifndef KB_SPEC_PRESET_H
#define KB_SPEC_PRESET_H

#include "base/json.h"

#define KB_PRESET_NAMES "kernelbench-2025-07, kernelbench-2025-12 or a JSON file"

typedef struct {
	const char *name;
	const char *commit; /* of KernelBench, whose scripts show the rest */
	const char *pytorch, *cuda;
	int discard;
	bool flush_l2, empty_cache;
	double tolerance; /* for fp32 */
} kb_preset;

const kb_preset *kb_preset_of_commit(const char *commit); /* NULL for any other commit */

bool kb_preset_exists(const char *name);

/* The settings of the protocol with this name, or else of the file at this path. No default is filled in. */
kb_status kb_preset_load(json_t **out, const char *name, kb_error *err);

#endif
