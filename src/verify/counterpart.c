/* Which runs answer to each other. */
#include "verify/bundle.h"

/* Higher is closer, and 0 is no match. */
static int likeness(const kb_bundle *a, const kb_bundle *b)
{
	static const kb_field workload = KB_OBJECT(kb_plan, workload, kb_workload_identity_fields, "workload");

	if (strcmp(a->id, b->id) == 0 || strcmp(a->id, b->info.subject) == 0 || strcmp(a->info.subject, b->id) == 0)
		return 4;
	if (!kb_text_equal(a->identity.workload, b->identity.workload) ||
	    !kb_text_equal(a->identity.implementation, b->identity.implementation) ||
	    !kb_field_equal(&a->result.plan, &b->result.plan, &workload))
		return 0;
	return 1 + kb_text_equal(a->info.device, b->info.device) + kb_text_equal(a->info.name, b->info.name);
}

const kb_bundle *kb_bundle_counterpart(const kb_bundle *collection, const kb_bundle *run)
{
	const kb_bundle *best = NULL;
	int closest = 0;

	for (size_t i = 0; i < collection->member_count; i++) {
		int closeness = likeness(&collection->members[i], run);

		if (closeness > closest) {
			closest = closeness;
			best = &collection->members[i];
		}
	}
	return best;
}

bool kb_bundle_same_build(const kb_bundle *a, const kb_bundle *b)
{
	static const kb_field built_from[] = {
	        KB_OBJECTS(kb_result, code, kb_listed_file_fields, "code"),
	        KB_FIELD(kb_result, architectures, "architectures"),
	        KB_FIELD(kb_result, toolchain, "toolchain"),
	        KB_OBJECTS(kb_result, devices, kb_device_fields, "devices"),
	        KB_INLINE(kb_result, plan, kb_plan_source_fields),
	        KB_FIELD(kb_result, record.tree_digest, "sources"),
	        {0},
	};
	kb_recipe first = kb_recipe_of_build(&a->result.plan.recipe),
	          second = kb_recipe_of_build(&b->result.plan.recipe);

	first.timeout_s = second.timeout_s;
	return !kb_text_is_empty(a->result.record.tree_digest) && kb_fields_equal(&a->result, &b->result, built_from) &&
	       kb_fields_equal(&first, &second, kb_recipe_fields);
}
