#include "publish/catalog.h"

#include "base/index.h"
#include "base/options.h"
#include "publish/rank.h"
#include "verify/bundle.h"

#include <stdio.h>
#include <stdlib.h>

static const char *date_of(const kb_bundle *attestation)
{
	size_t count;
	const kb_bundle *runs = kb_bundle_runs(&count, attestation);
	const char *last = "";

	for (size_t i = 0; i < count; i++)
		if (strcmp(kb_text_or(runs[i].result.observed_at, ""), last) > 0)
			last = runs[i].result.observed_at;
	return last;
}

static int by_subject(const void *a, const void *b)
{
	const kb_bundle *first = *(const kb_bundle *const *)a, *second = *(const kb_bundle *const *)b;
	int order = strcmp(first->info.subject, second->info.subject);

	if (order == 0)
		order = strcmp(date_of(first), date_of(second));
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

static void count_words(kb_buf *out, const kb_bundle *const *attestations, size_t count)
{
	static const char *const words[] = {"reproduced",   "slower",         "faster",
	                                    "inconclusive", "not-comparable", "failed"};

	for (size_t i = 0; i < KB_COUNT(words); i++) {
		size_t found = 0;

		for (size_t j = 0; j < count; j++)
			found += kb_text_equal(attestations[j]->info.verdict, words[i]);
		if (found > 0)
			kb_buf_printf(out, "%s%zu %s", out->len > 0 ? ", " : "", found, words[i]);
	}
}

const kb_bundle *kb_listed_rerun(const kb_listed *run)
{
	if (run->attestation_count > 0)
		return run->attestations[run->attestation_count - 1];
	return run->bundle->info.subject[0] != '\0' ? run->bundle : NULL;
}

void kb_catalog_count_verdicts(kb_buf *out, const kb_catalog *catalog)
{
	const kb_bundle **last = calloc(catalog->count + 1, sizeof(const kb_bundle *));
	size_t count = 0;

	out->failed |= last == NULL;
	for (size_t i = 0; last != NULL && i < catalog->count; i++)
		if ((last[count] = kb_listed_rerun(&catalog->runs[i])) != NULL)
			count++;
	count_words(out, last, count);
	free((void *)last);
}

static void add_run(kb_catalog *self, const kb_bundle *run)
{
	kb_listed *entry = &self->runs[self->count++];
	kb_buf words = {0};

	*entry = (kb_listed){.bundle = run, .path = (run->collection != NULL ? run->collection : run)->path};
	entry->attestations = kb_catalog_attestations(&entry->attestation_count, self, run->id);
	count_words(&words, entry->attestations, entry->attestation_count);
	entry->attested = kb_text_or(kb_arena_take(&self->arena, &words), "");
}

/* Put every bundle and member into `all`, each id once. `ids` gets them too. */
static kb_status flatten(const kb_bundle **all, size_t *count, kb_index *ids, kb_catalog *self, const kb_bundle *bundle,
                         kb_error *err)
{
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
	free(catalog);
}

const kb_listed *kb_catalog_list(size_t *count, const kb_catalog *catalog)
{
	*count = catalog->count;
	return catalog->runs;
}

static void describe_attestation(kb_buf *out, const kb_bundle *attestation)
{
	size_t held = 0;

	for (size_t i = 0; i < attestation->info.claims; i++)
		held += attestation->claims[i].outcome == KB_CLAIM_HOLDS;
	if (kb_bundle_is_collection(attestation))
		kb_buf_printf(out, "%zu of %zu claims hold, %zu runs", held, attestation->info.claims,
		              attestation->member_count);
	else
		kb_buf_puts(out, attestation->info.verdict);
	if (attestation->result.ratio.value.is_set)
		kb_buf_printf(out, ", ratio %.3f", attestation->result.ratio.value.value);
	kb_buf_printf(out, ", %.10s, %s%s, %.19s, key %s", date_of(attestation), attestation->info.on_cpu ? "CPU " : "",
	              attestation->info.device, attestation->id,
	              (attestation->collection != NULL ? attestation->collection : attestation)->signer.id);
}

void kb_catalog_describe_attestations(const kb_catalog *catalog, const kb_bundle *subject, kb_row_fn row, void *context)
{
	size_t count;
	const kb_bundle *const *found = kb_catalog_attestations(&count, catalog, subject->id);
	char safe[1024];

	for (size_t i = 0; i < count; i++) {
		kb_buf line = {0};

		describe_attestation(&line, found[i]);
		row("attested", kb_escape(safe, sizeof safe, kb_buf_text(&line)), context);
		kb_buf_dispose(&line);
	}
}
