/* kb_compare, which also lists how the sources of two bundles, and the way that they are built, differ. */
#include "base/index.h"
#include "compare/compare.h"
#include "compare/differences.h"
#include "compare/machine.h"
#include "model/paths.h"
#include "verify/bundle.h"

enum { FILES_SHOWN = 20 };

typedef struct {
	kb_pairs commits; /* by repository */
	kb_pairs digests; /* by "REPO/PATH" */
	kb_index places;  /* in `digests` */
} source_set;

static kb_status add_source(source_set *set, const char *source, const char *sha256, kb_arena *arena, kb_error *err)
{
	KB_PASS(kb_index_set(&set->places, source, set->digests.count, err));
	KB_PUSH(arena, &set->digests, (kb_pair){source, kb_arena_copy(arena, sha256)});
	return kb_arena_check(arena, err);
}

static kb_status gather(source_set *out, const kb_bundle *bundle, kb_arena *arena, kb_error *err)
{
	kb_fileset files = {0};
	const kb_file *sources;
	size_t count;
	kb_status rc;

	KB_TRY(kb_bundle_files(&files, bundle, err));
	sources = kb_fileset_range(&count, &files, KB_SOURCES);
	for (size_t i = 0; i < count; i++)
		KB_TRY(add_source(out, kb_arena_copy(arena, sources[i].path + strlen(KB_SOURCES)), sources[i].sha256,
		                  arena, err));
	out->commits.items = kb_arena_alloc(arena, 0, 1);
	KB_EACH (pin, bundle->result.plan.pins) {
		if (pin->commit != NULL)
			KB_PUSH(arena, &out->commits, (kb_pair){pin->name, pin->commit});
		KB_EACH (reference, pin->references)
			KB_TRY(add_source(out, kb_arena_printf(arena, "%s/%s", pin->name, reference->path),
			                  reference->sha256, arena, err));
	}
done:
	kb_fileset_dispose(&files);
	return rc;
}

static const char *digest_of(const source_set *set, const char *source)
{
	return kb_index_has(&set->places, source) ? set->digests.items[kb_index_get(&set->places, source)].value
	                                          : "absent";
}

static kb_status list_files(kb_comparison *out, const source_set sets[2], kb_arena *arena, kb_error *err)
{
	size_t count = 0;

	for (int i = 0; i < 2; i++)
		KB_EACH (source, sets[i].digests) {
			const char *before = digest_of(&sets[0], source->name),
			           *after = digest_of(&sets[1], source->name);

			if (kb_text_equal(before, after) || (i == 1 && kb_index_has(&sets[0].places, source->name)) ||
			    ++count > FILES_SHOWN)
				continue;
			KB_PASS(kb_difference_add(out, kb_arena_printf(arena, "source %s", source->name),
			                          kb_arena_printf(arena, "%.12s", before),
			                          kb_arena_printf(arena, "%.12s", after), false, err));
		}
	if (count <= FILES_SHOWN)
		return KB_OK;
	return kb_difference_add(out, kb_arena_printf(arena, "%zu more sources", count - FILES_SHOWN),
	                         kb_arena_printf(arena, "of %zu", sets[0].digests.count),
	                         kb_arena_printf(arena, "of %zu, changed", sets[1].digests.count), false, err);
}

/* None of these blocks a verdict. */
static kb_status list_changes(kb_comparison *out, const kb_bundle *old_bundle, const kb_bundle *new_bundle,
                              kb_error *err)
{
	static const kb_field commits = KB_FIELD(source_set, commits, "commit"),
	                      build = KB_FIELD(kb_recipe, build, "build");
	const kb_recipe *before = &old_bundle->result.plan.recipe, *after = &new_bundle->result.plan.recipe;
	source_set sets[2] = {0};
	kb_arena arena = {0};
	kb_status rc;

	KB_TRY(gather(&sets[0], old_bundle, &arena, err));
	KB_TRY(gather(&sets[1], new_bundle, &arena, err));
	/* A record without sources differs in all of them, which says nothing. */
	if (sets[0].digests.count == 0 || sets[1].digests.count == 0)
		goto done;
	KB_TRY(kb_differences_of_field(out, &sets[0], &sets[1], &commits, false, err));
	KB_TRY(list_files(out, sets, &arena, err));
	KB_TRY(kb_differences_of_field(out, before, after, &build, false, err));
	KB_TRY(kb_differences_of_aspects(
	        out, before, after,
	        KB_ASPECT_CODE | (new_bundle->info.on_cpu ? KB_ASPECT_CPU_CODE : KB_ASPECT_GPU_CODE), err));
	rc = kb_arena_check(&arena, err);
done:
	kb_index_dispose(&sets[0].places);
	kb_index_dispose(&sets[1].places);
	kb_arena_dispose(&arena);
	return rc;
}

kb_status kb_compare(kb_comparison **out, const kb_bundle *old_bundle, const kb_bundle *new_bundle, kb_error *err)
{
	kb_status rc;

	*out = NULL;
	KB_PASS(kb_bundle_check_single(old_bundle, err));
	KB_PASS(kb_bundle_check_single(new_bundle, err));
	KB_TRY(kb_results_compare(out, &old_bundle->result, &new_bundle->result, err));
	KB_TRY(kb_machine_compare(*out, &old_bundle->result, &new_bundle->result, KB_TOLD_IN_COMPARE, err));
	kb_escape((*out)->old_overrides, sizeof(*out)->old_overrides, old_bundle->info.overrides);
	kb_escape((*out)->new_overrides, sizeof(*out)->new_overrides, new_bundle->info.overrides);
	KB_TRY(list_changes(*out, old_bundle, new_bundle, err));
	return KB_OK;
done:
	kb_comparison_free(*out);
	*out = NULL;
	return rc;
}
