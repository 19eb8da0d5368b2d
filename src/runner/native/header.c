#include "runner/native/header.h"

#include <stdio.h>

kb_status kb_header_supply(kb_execution *run, kb_error *err)
{
	const char *work = run->space.sandbox.work;
	const kb_plan *plan = &run->result.plan;
	char first[PATH_MAX], header[PATH_MAX];

	if (kb_recipe_can(&plan->recipe, KB_DECLARES_TENSORS) &&
	    (run->stored == NULL || kb_pairs_find(&run->stored->toolchain, KB_HEADER_KEY) != NULL)) {
		kb_pairs_set(&run->result.toolchain, &run->result.arena, KB_HEADER_KEY, KB_HEADER_VERSION);
		return kb_arena_check(&run->result.arena, err);
	}
	KB_PASS(kb_path_join(first, work, "harness/kbundle_kernel_1.h", err));
	KB_PASS(kb_path_join(header, work, "harness/kbundle_kernel.h", err));
	return rename(first, header) == 0 ? KB_OK : kb_fail_errno(err, header);
}
