#include "compare/differences.h"

#include "base/canonical.h"
#include "base/error.h"
#include "compare/lock.h"

#include <stdio.h>
#include <stdlib.h>

/* These change how sure a verdict is, but not what is measured. */
static bool may_differ(const char *label)
{
	return kb_text_equal(label, "protocol.margin") || kb_text_equal(label, "protocol.launches") ||
	       kb_text_equal(label, "protocol.settings.margin") || kb_text_equal(label, "protocol.settings.launches");
}

kb_status kb_difference_add(kb_comparison *out, const char *label, const char *before, const char *after, bool blocks,
                            kb_error *err)
{
	kb_difference *grown = reallocarray(out->differences, out->difference_count + 1, sizeof *grown), *added;

	if (grown == NULL)
		return kb_fail_memory(err);
	out->differences = grown;
	added = &grown[out->difference_count++];
	kb_escape(added->field, sizeof added->field, label);
	kb_escape(added->old_value, sizeof added->old_value, before != NULL ? before : "unknown");
	kb_escape(added->new_value, sizeof added->new_value, after != NULL ? after : "unknown");
	added->blocks = blocks && !may_differ(label);
	if (added->blocks)
		out->verdict = KB_VERDICT_NOT_COMPARABLE;
	return KB_OK;
}

kb_status kb_differences_of_texts(kb_comparison *out, const char *label, const char *before, const char *after,
                                  bool blocks, kb_error *err)
{
	return kb_text_equal(before, after) ? KB_OK : kb_difference_add(out, label, before, after, blocks, err);
}

static kb_status add_member(kb_comparison *out, const char *label, const char *key, const json_t *before,
                            const json_t *after, bool blocks, kb_error *err)
{
	char path[sizeof out->differences->field];

	snprintf(path, sizeof path, "%s.%s", label, key);
	return kb_differences_of_json(out, path, before, after, blocks, err);
}

static kb_status add_leaf(kb_comparison *out, const char *label, const json_t *before, const json_t *after, bool blocks,
                          kb_error *err)
{
	kb_arena texts = {0};
	kb_status rc = kb_difference_add(out, label, kb_json_as_text(&texts, before), kb_json_as_text(&texts, after),
	                                 blocks, err);

	kb_arena_dispose(&texts);
	return rc;
}

kb_status kb_differences_of_json(kb_comparison *out, const char *label, const json_t *before, const json_t *after,
                                 bool blocks, kb_error *err)
{
	const char *key;
	json_t *value;
	size_t i;

	if (kb_json_equal(before, after))
		return KB_OK;
	if (json_is_object(json_array_get(before, 0)) && json_array_size(before) == json_array_size(after)) {
		json_array_foreach (before, i, value)
			KB_PASS(add_member(out, label, kb_json_text(value, "name"), value, json_array_get(after, i),
			                   blocks, err));
		return KB_OK;
	}
	if (!json_is_object(before) || !json_is_object(after))
		return add_leaf(out, label, before, after, blocks, err);
	json_object_foreach ((json_t *)before, key, value)
		KB_PASS(add_member(out, label, key, value, json_object_get(after, key), blocks, err));
	json_object_foreach ((json_t *)after, key, value)
		if (json_object_get(before, key) == NULL)
			KB_PASS(add_member(out, label, key, NULL, value, blocks, err));
	return KB_OK;
}

kb_status kb_differences_of_field(kb_comparison *out, const void *before, const void *after, const kb_field *field,
                                  bool blocks, kb_error *err)
{
	json_t *values[] = {kb_field_write(before, field), kb_field_write(after, field)};
	kb_status rc = values[0] == NULL || values[1] == NULL
	                       ? kb_fail_memory(err)
	                       : kb_differences_of_json(out, field->key, json_is_null(values[0]) ? NULL : values[0],
	                                                json_is_null(values[1]) ? NULL : values[1], blocks, err);

	json_decref(values[0]);
	json_decref(values[1]);
	return rc;
}

kb_status kb_differences_of_aspects(kb_comparison *out, const kb_recipe *before, const kb_recipe *after, unsigned tags,
                                    kb_error *err)
{
	size_t count = 0;

	while (kb_runner_kinds[count] != NULL)
		count++;
	while (count-- > 0)
		for (const kb_field *aspect = kb_runner_kinds[count]->aspects; aspect->key != NULL; aspect++)
			if (aspect->tag & tags)
				KB_PASS(kb_differences_of_field(out, before, after, aspect, false, err));
	return KB_OK;
}

/* Of the lists of two machines, what only the first has. */
static kb_status add_lost(kb_comparison *out, const char *kind, const kb_texts *before, const kb_texts *after,
                          kb_error *err)
{
	char label[sizeof out->differences->field];

	KB_EACH (name, *before) {
		snprintf(label, sizeof label, "%s.%s", kind, *name);
		if (!kb_texts_have(after, *name))
			KB_PASS(kb_difference_add(out, label, "present", "absent", false, err));
	}
	return KB_OK;
}

static kb_status add_toolchains(kb_comparison *out, const kb_pairs *before, const kb_pairs *after, kb_error *err)
{
	char label[sizeof out->differences->field];

	KB_EACH (tool, *before) {
		snprintf(label, sizeof label, "toolchain.%s", tool->name);
		/* An attestation withholds it. */
		if (!kb_text_equal(tool->name, "toolkitInstall"))
			KB_PASS(kb_differences_of_texts(out, label, tool->value,
			                                kb_text_or(kb_pairs_find(after, tool->name), "none"), false,
			                                err));
	}
	return KB_OK;
}

/* An environment that is absent altogether would fill the list. */
static kb_status add_locks(kb_comparison *out, const kb_lock *before, const kb_lock *after, kb_error *err)
{
	enum { NAMED_MAX = 5 };
	kb_arena arena = {0};
	kb_lock_differences all = kb_lock_compare(before, after, &arena);
	kb_status rc = KB_OK;

	for (size_t i = 0; rc == KB_OK && i < all.count && i < NAMED_MAX; i++)
		rc = kb_difference_add(out, kb_arena_printf(&arena, "lock.%s", all.items[i].name), all.items[i].needed,
		                       all.items[i].found, false, err);
	if (rc == KB_OK && all.count > NAMED_MAX)
		rc = kb_difference_add(out, "lock", kb_arena_printf(&arena, "%zu more packages", all.count - NAMED_MAX),
		                       "others, or none", false, err);
	kb_arena_dispose(&arena);
	return rc;
}

kb_status kb_differences_of_environments(kb_comparison *out, const kb_result *before, const kb_result *after,
                                         kb_error *err)
{
	if (after->rebuilt_for != NULL)
		KB_PASS(kb_difference_add(out, "built for", "the author's architectures", after->rebuilt_for, false,
		                          err));
	return after->origin == KB_MEASURED ? add_locks(out, &before->lock, &after->lock, err) : KB_OK;
}

kb_status kb_differences_of_machines(kb_comparison *out, const kb_result *before, const kb_result *after, kb_error *err)
{
	static const kb_field memory = KB_FIELD(kb_device, memory_bytes, "device memory (bytes)");
	char counts[2][32];

	if (before->origin != KB_MEASURED || after->origin != KB_MEASURED)
		return KB_OK;
	KB_PASS(kb_differences_of_field(out, kb_result_device(before), kb_result_device(after), &memory, false, err));
	KB_PASS(add_toolchains(out, &before->toolchain, &after->toolchain, err));
	if (after->needs.version > 0) {
		KB_PASS(add_lost(out, "program", &before->needs.programs, &after->needs.programs, err));
		KB_PASS(add_lost(out, "library", &before->needs.libraries, &after->needs.libraries, err));
	}
	/* Where the second run lists packages too, their versions have been compared. */
	if (after->needs.python != NULL && after->packages.count == 0)
		KB_EACH (package, before->packages)
			KB_PASS(add_lost(out, "module", &package->imported, &(kb_texts){0}, err));
	snprintf(counts[0], sizeof counts[0], "%zu", before->mounts.count);
	snprintf(counts[1], sizeof counts[1], "%zu", after->mounts.count);
	return kb_differences_of_texts(out, "folders of --mount", counts[0], counts[1], false, err);
}
