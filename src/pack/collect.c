/* From an author's bundles and claims file to a collection. */
#include "base/error.h"
#include "base/options.h"
#include "pack/collection.h"
#include "verify/bundle.h"
#include "verify/claim.h"

#include <stdlib.h>

typedef struct {
	kb_collection listing;
	KB_ARRAY(kb_bundle *) opened;
	KB_ARRAY(const kb_bundle *) members;
} gathering;

static kb_status read_paper(kb_collection *out, const char *path, kb_error *err)
{
	json_t *written = NULL;
	kb_buf text = {0};
	kb_status rc;

	KB_TRY(kb_text_load(&text, path, 16 * KB_MIB, err));
	if ((rc = kb_json_parse_saved(&written, &text, "claims file", err)) == KB_OK)
		rc = kb_claims_file_read(out, written, err);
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

/* In one order, whatever that of the arguments, and each once. A paper with a member missing would be another paper. */
static kb_status gather(gathering *self, const char *const *paths, kb_error *err)
{
	kb_arena *arena = &self->listing.arena;
	kb_list found = {0};
	size_t kept = 0, count;
	kb_status rc;

	for (; *paths != NULL; paths++)
		KB_TRY(kb_bundle_find(*paths, note_path, &found, err));
	KB_TRY(kb_list_check(&found, err));
	if ((self->opened.items = kb_arena_alloc(arena, found.count, sizeof(kb_bundle *))) == NULL)
		KB_TRY(kb_fail_memory(err));
	for (size_t i = 0; i < found.count; i++) {
		const kb_bundle *runs;

		KB_TRY(kb_bundle_open(&self->opened.items[self->opened.count++], NULL, found.items[i], NULL, err));
		runs = kb_bundle_runs(&count, self->opened.items[i]);
		for (size_t j = 0; j < count; j++)
			KB_PUSH(arena, &self->members, &runs[j]);
	}
	KB_TRY(kb_arena_check(arena, err));
	if (self->members.count == 0)
		KB_TRY(kb_fail(err, KB_EINPUT, "there is no bundle to collect"));
	qsort((void *)self->members.items, self->members.count, sizeof(const kb_bundle *), by_name);
	KB_EACH (member, self->members)
		if (kept == 0 || strcmp((*member)->id, self->members.items[kept - 1]->id) != 0)
			self->members.items[kept++] = *member;
	self->members.count = kept;
done:
	kb_list_dispose(&found);
	return rc;
}

static bool all_agree(const gathering *all, kb_field field)
{
	KB_EACH (member, all->members)
		if (!kb_field_equal(&(*member)->result.plan, &all->members.items[0]->result.plan, &field))
			return false;
	return true;
}

/* What all members agree on holds for the paper too, unless it says otherwise. */
static void describe(gathering *all)
{
	const kb_plan *first = &all->members.items[0]->result.plan;
	const char *workload =
	        all_agree(all, (kb_field)KB_FIELD(kb_plan, workload.name, "")) ? first->workload.name : NULL;
	kb_collection *listing = &all->listing;
	char slug[128];

	if (listing->name == NULL)
		listing->name = kb_arena_copy(&listing->arena,
		                              kb_text_slug(slug, sizeof slug, kb_text_or(workload, "collection"), "_"));
	if (listing->authors.items == NULL && all_agree(all, (kb_field)KB_FIELD(kb_plan, authors, "")))
		listing->authors = first->authors;
	if (listing->license == NULL && all_agree(all, (kb_field)KB_FIELD(kb_plan, license, "")))
		listing->license = first->license;
}

static kb_status add_claim(kb_stated_claim *claim, gathering *all, kb_listener listener, kb_error *err)
{
	const kb_bundle *const *members = all->members.items;
	kb_claim_test test;
	kb_buf caution = {0};
	kb_claim shown;

	KB_PASS(kb_claim_resolve(claim, members, all->members.count, &all->listing.arena, err));
	if (claim->untimed != NULL)
		return kb_fail(err, KB_EINPUT,
		               "%s: %s was not timed at %s; run that case, or take it out of the claim's \"axes\"",
		               claim->label, claim->names[KB_IMPLEMENTATION], claim->untimed);
	if (claim->skipped != NULL)
		return kb_fail(err, KB_EINPUT, "%s: %s; run that case, or narrow the claim's \"axes\"", claim->label,
		               claim->skipped);
	KB_PASS(kb_claim_evaluate(&test, claim, members, err));
	kb_claim_present(&shown, claim, NULL);
	kb_notify(listener, KB_NOTICE_PROGRESS, "%s: %s", shown.summary, shown.statement);
	kb_claim_write_caution(&caution, claim);
	if (caution.len > 0)
		kb_notify(listener, KB_NOTICE_WARNING, "%s: %s; every view of the claim will say so", shown.label,
		          caution.data);
	kb_buf_dispose(&caution);
	if (test.outcome != KB_CLAIM_HOLDS && claim->cases.count > 0 &&
	    members[claim->cases.items[0].members[KB_IMPLEMENTATION]]->result.samples.launches > 0)
		kb_notify(listener, KB_NOTICE_WARNING, "%s: a rerun just like yours would be inconclusive: %s",
		          shown.label, kb_text_or(test.remark, "claim less, or time more launches"));
	return KB_OK;
}

kb_status kb_collect(kb_written *out, const char *const *paths, const kb_options *given, kb_error *err)
{
	const kb_options options = kb_options_complete(given);
	gathering all = {.listing.kind = KB_KIND_COLLECTION};
	kb_status rc;

	*out = (kb_written){0};
	if (options.claims != NULL)
		KB_TRY(read_paper(&all.listing, options.claims, err));
	KB_TRY(gather(&all, paths, err));
	describe(&all);
	KB_EACH (claim, all.listing.claims) {
		rc = add_claim(claim, &all, kb_listener_of(&options), err);
		KB_TRY(kb_within(rc, err, "%s", options.claims));
	}
	KB_TRY(kb_collection_write(out, &all.listing, all.members.items, all.members.count, NULL,
	                           kb_destination_of(&options), err));
	kb_notify(kb_listener_of(&options), KB_NOTICE_PROGRESS, "collected %zu bundle%s", all.members.count,
	          kb_plural(all.members.count));
done:
	KB_EACH (bundle, all.opened)
		kb_bundle_free(*bundle);
	kb_arena_dispose(&all.listing.arena);
	return rc;
}
