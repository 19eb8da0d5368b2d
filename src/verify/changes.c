#include "verify/changes.h"

#include "archive/fileset.h"
#include "base/error.h"
#include "base/file.h"
#include "base/json.h"
#include "compare/comparability.h"
#include "model/result.h"
#include "proof/proof.h"
#include "verify/bundle.h"

#include <stdio.h>
#include <string.h>

enum { FILES_SHOWN = 20, DIGITS_SHOWN = 12 };

static kb_status add_source(json_t *digests, const char *source, const char *sha256, kb_error *err)
{
	return kb_json_set(digests, source, json_string(sha256), err);
}

/* The digests by "REPO/PATH", and the commits by repository. */
static kb_status gather(json_t *digests, json_t *commits, const kb_bundle *bundle, kb_error *err)
{
	json_t *pin, *reference;
	char source[PATH_MAX];
	kb_fileset files = {0};
	const kb_file *sources;
	size_t count, i, j;
	kb_status rc;

	KB_TRY(kb_bundle_files(&files, bundle, err));
	sources = kb_fileset_range(&count, &files, KB_SOURCES);
	for (i = 0; i < count; i++)
		KB_TRY(add_source(digests, sources[i].path + strlen(KB_SOURCES), sources[i].sha256, err));
	json_array_foreach (json_object_get(bundle->result.meta, "pins"), i, pin) {
		if (json_object_get(pin, "commit") != NULL)
			KB_TRY(kb_json_set(commits, kb_json_text(pin, "name"),
			                   json_incref(json_object_get(pin, "commit")), err));
		json_array_foreach (json_object_get(pin, "references"), j, reference) {
			KB_TRY(kb_path_join(source, kb_json_text(pin, "name"), kb_json_text(reference, "path"), err));
			KB_TRY(add_source(digests, source, kb_json_text(reference, "sha256"), err));
		}
	}
done:
	kb_fileset_dispose(&files);
	return rc;
}

static json_t *short_digest(const json_t *digest)
{
	return digest != NULL ? json_stringn(json_string_value(digest), DIGITS_SHOWN) : json_string("absent");
}

/* `before` and `after` are stolen. */
static kb_status note(kb_comparison *out, const char *field, json_t *before, json_t *after, kb_error *err)
{
	kb_status rc = before != NULL && after != NULL ? kb_differences_add(out, field, before, after, err)
	                                               : kb_fail_memory(err);

	json_decref(before);
	json_decref(after);
	return rc;
}

static kb_status list_files(kb_comparison *out, json_t *before, json_t *after, kb_error *err)
{
	json_t *all = json_copy(before), *ignored;
	char field[sizeof out->differences->field];
	kb_status rc = json_object_update(all, after) == 0 ? KB_OK : kb_fail_memory(err);
	const char *source;
	size_t count = 0;

	json_object_foreach (rc == KB_OK ? all : NULL, source, ignored) {
		const json_t *old_digest = json_object_get(before, source),
		             *new_digest = json_object_get(after, source);

		if (kb_json_equal(old_digest, new_digest) || ++count > FILES_SHOWN)
			continue;
		snprintf(field, sizeof field, "source %s", source);
		KB_TRY(note(out, field, short_digest(old_digest), short_digest(new_digest), err));
	}
	if (count > FILES_SHOWN) {
		snprintf(field, sizeof field, "%zu more sources", count - FILES_SHOWN);
		rc = note(out, field, json_sprintf("of %zu", json_object_size(before)),
		          json_sprintf("of %zu, changed", json_object_size(after)), err);
	}
done:
	json_decref(all);
	return rc;
}

kb_status kb_changes_list(kb_comparison *out, const kb_bundle *old_bundle, const kb_bundle *new_bundle, kb_error *err)
{
	const json_t *before = old_bundle->result.meta, *after = new_bundle->result.meta;
	const char *kind = kb_json_text(kb_result_device(&new_bundle->result), "kind");
	json_t *digests[] = {json_object(), json_object()}, *commits[] = {json_object(), json_object()};
	kb_status rc;

	KB_TRY(gather(digests[0], commits[0], old_bundle, err));
	KB_TRY(gather(digests[1], commits[1], new_bundle, err));
	/* A record without sources differs in all of them, which says nothing. */
	if (json_object_size(digests[0]) == 0 || json_object_size(digests[1]) == 0)
		goto done;
	KB_TRY(kb_differences_add(out, "commit", commits[0], commits[1], err));
	KB_TRY(list_files(out, digests[0], digests[1], err));
	KB_TRY(kb_differences_add(out, "build", kb_json_at(before, "recipe.build"), kb_json_at(after, "recipe.build"),
	                          err));
	KB_TRY(kb_differences_add(out, "command", kb_json_at(before, "recipe.command"),
	                          kb_json_at(after, "recipe.command"), err));
	rc = kb_differences_add(out, "kernel", json_object_get(kb_json_at(before, "recipe.native"), kind),
	                        json_object_get(kb_json_at(after, "recipe.native"), kind), err);
done:
	for (size_t i = 0; i < KB_COUNT(digests); i++) {
		json_decref(digests[i]);
		json_decref(commits[i]);
	}
	return rc;
}
