#include "publish/catalog.h"

#include "base/options.h"
#include "publish/rank.h"
#include "publish/reruns.h"
#include "verify/bundle.h"

#include <stdio.h>
#include <stdlib.h>

enum { PAIR_SIZE = 256 };

static int by_subject(const void *a, const void *b)
{
	const kb_bundle *first = *(const kb_bundle *const *)a, *second = *(const kb_bundle *const *)b;
	int order = strcmp(first->info.subject, second->info.subject);

	if (order == 0)
		order = strcmp(kb_attestation_date(first), kb_attestation_date(second));
	if (order == 0)
		order = (first->member_count > second->member_count) - (first->member_count < second->member_count);
	return order != 0 ? order : strcmp(first->id, second->id);
}

const kb_bundle *const *kb_catalog_attestations(size_t *count, const kb_catalog *catalog, const char *id)
{
	size_t low = 0, high = catalog->attestation_count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (strcmp(catalog->attestations[middle]->info.subject, id) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	for (*count = 0; low + *count < catalog->attestation_count &&
	                 kb_text_equal(catalog->attestations[low + *count]->info.subject, id);)
		++*count;
	return catalog->attestations + low;
}

static bool has_value(const kb_bundle *run, const char *key, const char *pattern)
{
	const kb_pair known[] = {{"name", run->info.name},        {"implementation", run->identity.implementation},
	                         {"device", run->info.device},    {"workload", run->identity.workload},
	                         {"status", run->info.status},    {"correctness", run->info.correctness},
	                         {"evidence", run->info.evidence}};
	const char *axis = kb_pairs_find(&run->identity.axes, key);

	for (size_t i = 0; i < KB_COUNT(known); i++)
		if (strcmp(key, known[i].name) == 0 && kb_text_matches(pattern, known[i].value))
			return true;
	return axis != NULL && kb_text_matches(pattern, axis);
}

static kb_status pick(bool *picked, const kb_bundle *run, const char *const *only, const char *const *where,
                      kb_error *err)
{
	char label[512];

	*picked = kb_run_is_picked(run, only);
	for (const char *const *filter = where; filter != NULL && *filter != NULL; filter++) {
		size_t len = strcspn(*filter, "=");

		if (len == 0 || (*filter)[len] == '\0')
			return kb_fail(err, KB_EINPUT,
			               "--where %s: expected KEY=PATTERN, such as n=512 or 'device=*H100*'", *filter);
		snprintf(label, sizeof label, "%.*s", (int)len, *filter);
		*picked &= has_value(run, label, *filter + len + 1);
	}
	return KB_OK;
}

static void add_run(kb_catalog *self, const kb_bundle *run)
{
	kb_listed *entry = &self->runs[self->count++];

	*entry = (kb_listed){.bundle = run, .path = (run->collection != NULL ? run->collection : run)->path};
	entry->attestations = kb_catalog_attestations(&entry->attestation_count, self, run->id);
	entry->attested = kb_reruns_count(self, entry->attestations, entry->attestation_count, &self->arena);
}

/* An entry of `own`: an id, and a key that has signed that bundle or a collection around it. */
static const char *pair_of(char out[PAIR_SIZE], const char *id, const kb_bundle *signed_one)
{
	snprintf(out, PAIR_SIZE, "%s %s", id, signed_one->signer.base64);
	return out;
}

static kb_status note_authors(kb_catalog *self, const kb_bundle *bundle, kb_error *err)
{
	char pair[PAIR_SIZE];

	KB_PASS(kb_index_set(&self->own, pair_of(pair, bundle->id, bundle), 0, err));
	if (bundle->collection != NULL)
		KB_PASS(kb_index_set(&self->own, pair_of(pair, bundle->id, bundle->collection), 0, err));
	return bundle->info.is_authors_own ? kb_index_set(&self->own, bundle->id, 0, err) : KB_OK;
}

bool kb_catalog_is_authors_own(const kb_catalog *catalog, const kb_bundle *attestation)
{
	bool is_own = attestation->info.is_authors_own || kb_index_has(&catalog->own, attestation->id);
	char pair[PAIR_SIZE];

	for (const kb_bundle *outer = attestation; outer != NULL; outer = outer->collection)
		is_own |= outer->info.is_authors_own ||
		          kb_index_has(&catalog->own, pair_of(pair, attestation->info.subject, outer));
	return is_own;
}

/* Put every bundle and member into `all`, each id once. `ids` gets them too. */
static kb_status flatten(const kb_bundle **all, size_t *count, kb_index *ids, kb_catalog *self, const kb_bundle *bundle,
                         kb_error *err)
{
	KB_PASS(note_authors(self, bundle, err));
	if (kb_index_has(ids, bundle->id))
		return KB_OK;
	KB_PASS(kb_index_set(ids, bundle->id, 0, err));
	if (bundle->collection == NULL)
		self->bundles[self->bundle_count++] = bundle;
	if (bundle->info.subject[0] != '\0')
		self->attestations[self->attestation_count++] = bundle;
	if (!kb_bundle_is_collection(bundle))
		all[(*count)++] = bundle;
	for (size_t i = 0; i < bundle->member_count; i++)
		KB_PASS(flatten(all, count, ids, self, &bundle->members[i], err));
	return KB_OK;
}

static kb_status fill(kb_catalog *self, const kb_bundle *const *bundles, size_t count, const char *const *only,
                      const char *const *where, kb_error *err)
{
	size_t most = count + 1, found = 0;
	kb_index ids = {0};
	const kb_bundle **all;
	kb_status rc = KB_OK;
	bool picked;

	for (size_t i = 0; i < count; i++)
		most += bundles[i]->member_count;
	all = kb_arena_alloc(&self->arena, most, sizeof(const kb_bundle *));
	self->bundles = kb_arena_alloc(&self->arena, most, sizeof(const kb_bundle *));
	self->attestations = kb_arena_alloc(&self->arena, most, sizeof(const kb_bundle *));
	if ((self->runs = kb_arena_alloc(&self->arena, most, sizeof *self->runs)) == NULL || all == NULL ||
	    self->bundles == NULL || self->attestations == NULL)
		KB_TRY(kb_fail_memory(err));
	for (size_t i = 0; i < count; i++)
		KB_TRY(flatten(all, &found, &ids, self, bundles[i], err));
	qsort((void *)self->attestations, self->attestation_count, sizeof(const kb_bundle *), by_subject);
	for (size_t i = 0; i < found; i++) {
		KB_TRY(pick(&picked, all[i], only, where, err));
		if (picked && !kb_index_has(&ids, all[i]->info.subject))
			add_run(self, all[i]);
	}
	if (self->count == 0 && found > 0)
		rc = kb_fail(err, KB_EINPUT, "--only and --where pick none of the %zu run%s", found, kb_plural(found));
done:
	kb_index_dispose(&ids);
	return rc;
}

kb_status kb_catalog_open(kb_catalog **out, const kb_bundle *const *bundles, size_t count, const kb_options *given,
                          kb_error *err)
{
	const kb_options options = kb_options_complete(given);
	kb_catalog *self = calloc(1, sizeof *self);
	kb_status rc;

	*out = NULL;
	if (self == NULL)
		return kb_fail_memory(err);
	KB_TRY(fill(self, bundles, count, options.only, options.where, err));
	KB_TRY(kb_runs_rank(self->runs, self->count, &self->arena, err));
	*out = self;
	return KB_OK;
done:
	kb_catalog_free(self);
	return rc;
}

void kb_catalog_free(kb_catalog *catalog)
{
	if (catalog == NULL)
		return;
	kb_arena_dispose(&catalog->arena);
	kb_list_dispose(&catalog->remarks);
	kb_list_dispose(&catalog->left_out);
	kb_index_dispose(&catalog->own);
	free(catalog);
}

const kb_listed *kb_catalog_list(size_t *count, const kb_catalog *catalog)
{
	*count = catalog->count;
	return catalog->runs;
}
