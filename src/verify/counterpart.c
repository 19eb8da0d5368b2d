/* Which runs answer to a pattern, or to each other. */
#include "base/error.h"
#include "base/json.h"
#include "base/options.h"
#include "base/text.h"
#include "spec/settings.h"
#include "verify/bundle.h"
#include "verify/identity.h"

bool kb_bundle_is_picked(const kb_bundle *run, const kb_options *given)
{
	const kb_options options = kb_options_complete(given);
	char label[KB_LABEL_SIZE];

	return kb_name_is_picked(&options, run->info.name) ||
	       kb_name_is_picked(&options, kb_result_implementation(label, &run->result));
}

static bool has_same(const kb_bundle *a, const kb_bundle *b, const char *path)
{
	return kb_json_equal(kb_json_at(a->result.meta, path), kb_json_at(b->result.meta, path));
}

/* Higher is closer, and 0 is no match. */
static int likeness(const kb_bundle *a, const kb_bundle *b)
{
	char labels[2][KB_LABEL_SIZE];

	if (kb_text_equal(a->id, b->id) || kb_text_equal(a->id, b->info.subject) ||
	    kb_text_equal(a->info.subject, b->id))
		return 4;
	if (!has_same(a, b, "workload") ||
	    !kb_text_equal(kb_result_workload(&a->result), kb_result_workload(&b->result)) ||
	    !kb_text_equal(kb_result_implementation(labels[0], &a->result),
	                   kb_result_implementation(labels[1], &b->result)))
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
	static const char *const keys[] = {
	        "code",         "toolchain",     "executable",           "devices",
	        "pins",         "recipe.folder", "recipe.places",        "recipe.environment",
	        "recipe.build", "recipe.native", "recipe.command.build", "recipe.machineCode",
	        "recipe.torch"};
	static const char *const sources = "implementation.spec.projectRevision.treeDigest";

	for (size_t i = 0; i < KB_COUNT(keys); i++)
		if (!has_same(a, b, keys[i]))
			return false;
	return !kb_json_is(a->result.record, sources, "") &&
	       kb_json_is(a->result.record, sources, kb_json_text(b->result.record, sources));
}
