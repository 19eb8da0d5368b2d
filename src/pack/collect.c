/* From an author's bundles and claims file to a collection. */
#include "base/buf.h"
#include "base/error.h"
#include "base/fields.h"
#include "base/file.h"
#include "base/json.h"
#include "base/options.h"
#include "base/text.h"
#include "spec/spec.h"
#include "verify/bundle.h"
#include "verify/claim.h"
#include "verify/collection.h"

#include <stdlib.h>
#include <string.h>

static const kb_field paper_fields[] = {
        {.key = "name", .type = KB_FIELD_TEXT},
        {.key = "title", .type = KB_FIELD_TEXT},
        {.key = "authors", .type = KB_FIELD_TEXTS},
        {.key = "license", .type = KB_FIELD_TEXT},
        {.key = "claims", .type = KB_FIELD_OBJECTS, .fallback = "[]", .fields = kb_claim_spec_fields},
        {0},
};

typedef struct {
	kb_bundle **opened;
	size_t opened_count;
	const kb_bundle **members;
	size_t count, capacity;
} gathering;

static kb_status read_paper(json_t **out, const char *path, kb_error *err)
{
	json_t *written = NULL;
	kb_buf text = {0};
	kb_status rc;

	if (path == NULL)
		return (*out = json_pack("{s[]}", "claims")) != NULL ? KB_OK : kb_fail_memory(err);
	KB_TRY(kb_text_load(&text, path, 16 * KB_MIB, err));
	rc = kb_json_parse_saved(&written, &text, "claims file", err);
	if (rc == KB_OK && json_is_array(written))
		written = json_pack("{so}", "claims", written);
	if (rc == KB_OK)
		rc = kb_fields_read(out, written, paper_fields, KB_UNKNOWN_REFUSE, err);
	if (rc == KB_OK && json_object_get(*out, "name") != NULL)
		rc = kb_bundle_name_check(kb_json_text(*out, "name"), err);
	rc = kb_within(rc, err, "%s", path);
done:
	json_decref(written);
	kb_buf_dispose(&text);
	return rc;
}

static void note_path(const char *path, void *context)
{
	kb_list_add(context, path);
}

static int by_name(const void *a, const void *b)
{
	const kb_bundle *first = *(const kb_bundle *const *)a, *second = *(const kb_bundle *const *)b;
	int order = strverscmp(first->info.name, second->info.name);

	return order != 0 ? order : strcmp(first->id, second->id);
}

static kb_status add_runs(gathering *self, const kb_bundle *bundle, kb_error *err)
{
	size_t count;
	const kb_bundle *runs = kb_bundle_runs(&count, bundle);
	const kb_bundle **grown = kb_array_reserve((void *)self->members, &self->capacity, self->count + count,
	                                           sizeof(const kb_bundle *));

	if (grown == NULL)
		return kb_fail_memory(err);
	self->members = grown;
	for (size_t i = 0; i < count; i++)
		grown[self->count++] = &runs[i];
	return KB_OK;
}

/* In one order, whatever that of the arguments, and each once. A paper with a member missing would be another paper. */
static kb_status gather(gathering *self, const char *const *paths, kb_error *err)
{
	kb_list found = {0};
	size_t kept = 0;
	kb_status rc;

	for (; *paths != NULL; paths++)
		KB_TRY(kb_bundle_find(*paths, note_path, &found, err));
	KB_TRY(kb_list_check(&found, err));
	if ((self->opened = calloc(found.count + 1, sizeof(kb_bundle *))) == NULL)
		KB_TRY(kb_fail_memory(err));
	for (size_t i = 0; i < found.count; i++) {
		KB_TRY(kb_bundle_open(&self->opened[self->opened_count++], NULL, found.items[i], NULL, err));
		KB_TRY(add_runs(self, self->opened[i], err));
	}
	if (self->count == 0)
		KB_TRY(kb_fail(err, KB_EINPUT, "there is no bundle to collect"));
	qsort((void *)self->members, self->count, sizeof(const kb_bundle *), by_name);
	for (size_t i = 0; i < self->count; i++)
		if (kept == 0 || !kb_text_equal(self->members[i]->id, self->members[kept - 1]->id))
			self->members[kept++] = self->members[i];
	self->count = kept;
done:
	kb_list_dispose(&found);
	return rc;
}

/* What all members agree on holds for the paper too, unless it says otherwise. */
static json_t *common(const json_t *paper, const gathering *all, const char *key, const char *path)
{
	json_t *first = kb_json_at(all->members[0]->result.meta, path);

	if (json_object_get(paper, key) != NULL)
		return json_object_get(paper, key);
	for (size_t i = 1; i < all->count; i++)
		if (!kb_json_equal(first, kb_json_at(all->members[i]->result.meta, path)))
			return NULL;
	return first;
}

static json_t *describe(const json_t *paper, const gathering *all)
{
	const json_t *given = common(paper, all, "name", "workload.name");
	const char *name = given != NULL ? json_string_value(given) : "collection";
	char slug[128];

	return json_pack("{ss ss sO* sO* sO* s[]}", "kind", "collection", "name",
	                 json_object_get(paper, "name") != NULL ? name : kb_text_slug(slug, sizeof slug, name, "_"),
	                 "title", json_object_get(paper, "title"), "authors", common(paper, all, "authors", "authors"),
	                 "license", common(paper, all, "license", "license"), "claims");
}

static kb_status add_claim(json_t *meta, const json_t *written, const gathering *all, const kb_options *options,
                           kb_error *err)
{
	kb_claim_test test;
	kb_claim shown;
	json_t *claim;

	KB_PASS(kb_claim_resolve(&claim, written, all->members, all->count, err));
	KB_PASS(kb_json_append(json_object_get(meta, "claims"), claim, err));
	KB_PASS(kb_claim_evaluate(&test, claim, all->members, err));
	kb_claim_present(&shown, claim, NULL);
	kb_notify(options, KB_NOTICE_PROGRESS, "%s: %s", shown.summary, shown.statement);
	if (test.outcome != KB_CLAIM_HOLDS && all->members[kb_claim_member(claim, 0, 0)]->result.samples.launches > 0)
		kb_notify(options, KB_NOTICE_WARNING, "%s: a rerun just like yours would be inconclusive: %s",
		          shown.label, test.remark[0] != '\0' ? test.remark : "claim less, or time more launches");
	return KB_OK;
}

kb_status kb_collect(kb_written *out, const char *const *paths, const kb_options *given, kb_error *err)
{
	const kb_options options = kb_options_complete(given);
	json_t *paper = NULL, *meta = NULL, *written;
	gathering all = {0};
	kb_status rc;
	size_t i;

	*out = (kb_written){0};
	KB_TRY(read_paper(&paper, options.claims, err));
	KB_TRY(gather(&all, paths, err));
	if ((meta = describe(paper, &all)) == NULL)
		KB_TRY(kb_fail_memory(err));
	json_array_foreach (json_object_get(paper, "claims"), i, written) {
		rc = add_claim(meta, written, &all, &options, err);
		KB_TRY(kb_within(rc, err, "%s", options.claims));
	}
	KB_TRY(kb_collection_write(out, meta, all.members, all.count, NULL, &options, err));
	kb_notify(&options, KB_NOTICE_PROGRESS, "collected %zu bundle%s", all.count, kb_plural(all.count));
done:
	for (i = 0; i < all.opened_count; i++)
		kb_bundle_free(all.opened[i]);
	free((void *)all.opened);
	free((void *)all.members);
	json_decref(paper);
	json_decref(meta);
	return rc;
}
