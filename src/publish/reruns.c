#include "publish/reruns.h"

#include "base/error.h"
#include "verify/bundle.h"

/* In the order in which they are counted. Those that weigh AGAINST or more speak against their subject. */
enum { NEUTRAL = 1, INDEPENDENT = 10, AGAINST = 100 };

static const struct {
	const char *word;
	int weight;
} verdicts[] = {{"failed", 3 * AGAINST}, {"reproduced", 2},   {"slower", 2 * AGAINST},
                {"faster", AGAINST},     {"inconclusive", 3}, {"not-comparable", NEUTRAL}};

const char *kb_attestation_date(const kb_bundle *attestation)
{
	size_t count;
	const kb_bundle *runs = kb_bundle_runs(&count, attestation);
	const char *last = "";

	for (size_t i = 0; i < count; i++)
		if (strcmp(kb_text_or(runs[i].result.observed_at, ""), last) > 0)
			last = runs[i].result.observed_at;
	return last;
}

static int weight_of(const kb_bundle *attestation)
{
	for (size_t i = 0; i < KB_COUNT(verdicts); i++)
		if (kb_text_equal(attestation->info.verdict, verdicts[i].word))
			return verdicts[i].weight;
	return 0;
}

static int weight_of_claim(const kb_bundle *attestation, size_t claim)
{
	static const int weights[] = {[KB_CLAIM_HOLDS] = 2,
	                              [KB_CLAIM_INCONCLUSIVE] = 3,
	                              [KB_CLAIM_FAILS] = AGAINST,
	                              [KB_CLAIM_NOT_COMPARABLE] = NEUTRAL};

	return claim < attestation->info.claims ? weights[attestation->claims[claim].outcome] : 0;
}

/* `claim` is past the last for the verdict itself. A run that failed disagrees with one that only ran elsewhere. */
static bool differ(const kb_bundle *const *attestations, size_t count, size_t claim)
{
	int first = 0;
	bool has_failed = false, has_run = false;

	for (size_t i = 0; i < count; i++) {
		int weight = claim < attestations[i]->info.claims ? weight_of_claim(attestations[i], claim)
		                                                  : weight_of(attestations[i]);

		has_failed |= weight == verdicts[0].weight;
		has_run |= weight == NEUTRAL;
		if (weight > NEUTRAL && first > 0 && weight != first)
			return true;
		first = weight > NEUTRAL ? weight : first;
	}
	return has_failed && has_run;
}

bool kb_reruns_disagree(const kb_bundle *const *attestations, size_t count)
{
	bool found = false;

	for (size_t claim = 0; count > 1 && claim <= attestations[0]->info.claims; claim++)
		found |= differ(attestations, count, claim);
	return found;
}

void kb_reruns_count_verdicts(kb_buf *out, const kb_catalog *catalog, const kb_bundle *const *attestations,
                              size_t count, bool own)
{
	size_t start = out->len;

	for (size_t i = 0; i < KB_COUNT(verdicts); i++) {
		size_t found = 0;

		for (size_t j = 0; j < count; j++)
			found += kb_text_equal(attestations[j]->info.verdict, verdicts[i].word) &&
			         kb_catalog_is_authors_own(catalog, attestations[j]) == own;
		if (found > 0)
			kb_buf_printf(out, "%s%zu %s", out->len > start ? ", " : "", found, verdicts[i].word);
	}
}

const char *kb_reruns_count(const kb_catalog *catalog, const kb_bundle *const *attestations, size_t count,
                            kb_arena *arena)
{
	kb_buf others = {0}, own = {0};
	const char *text;

	kb_reruns_count_verdicts(&others, catalog, attestations, count, false);
	kb_reruns_count_verdicts(&own, catalog, attestations, count, true);
	text = kb_arena_printf(arena, "%s%s%s%s%s", kb_reruns_disagree(attestations, count) ? "they disagree: " : "",
	                       kb_buf_text(&others), others.len > 0 && own.len > 0 ? "; " : "",
	                       own.len > 0 ? "the author's own: " : "", kb_buf_text(&own));
	arena->failed |= others.failed || own.failed;
	kb_buf_dispose(&others);
	kb_buf_dispose(&own);
	return text;
}

static int with_standing(int weight, const kb_catalog *catalog, const kb_bundle *attestation)
{
	return weight > 0 && !kb_catalog_is_authors_own(catalog, attestation) ? weight + INDEPENDENT : weight;
}

const kb_bundle *kb_listed_rerun(const kb_catalog *catalog, const kb_listed *run)
{
	const kb_bundle *chosen = run->bundle->info.subject[0] != '\0' ? run->bundle : NULL;
	int most = 0;

	for (size_t i = 0; i < run->attestation_count; i++) {
		int weight = with_standing(weight_of(run->attestations[i]), catalog, run->attestations[i]);

		if (weight >= most) {
			most = weight;
			chosen = run->attestations[i];
		}
	}
	return chosen;
}

int kb_claim_rerun_weight(const kb_catalog *catalog, const kb_bundle *attestation, size_t claim)
{
	return with_standing(weight_of_claim(attestation, claim), catalog, attestation);
}

static void describe_attestation(kb_buf *out, const kb_bundle *attestation)
{
	bool is_in_rerun = attestation->collection != NULL && attestation->collection->listing.subject != NULL;
	size_t held = 0, elsewhere = 0, failed = 0;

	for (size_t i = 0; i < attestation->info.claims; i++) {
		held += attestation->claims[i].outcome == KB_CLAIM_HOLDS;
		elsewhere += attestation->claims[i].outcome == KB_CLAIM_NOT_COMPARABLE;
	}
	for (size_t i = 0; i < attestation->member_count; i++)
		failed += !kb_bundle_has_passed(&attestation->members[i]);
	if (kb_bundle_is_collection(attestation)) {
		kb_buf_printf(out, "%zu of %zu claims hold, ", held, attestation->info.claims);
		if (elsewhere > 0)
			kb_buf_printf(out, "%zu not-comparable, ", elsewhere);
		kb_buf_printf(out, "%zu runs", attestation->member_count);
	} else {
		kb_buf_puts(out, attestation->info.verdict);
	}
	if (failed > 0)
		kb_buf_printf(out, " of which %zu failed", failed);
	if (attestation->result.ratio.value.is_set)
		kb_buf_printf(out, ", ratio %.3f", attestation->result.ratio.value.value);
	kb_buf_printf(out, ", %.10s, %s%s, %.19s, key %s", kb_attestation_date(attestation),
	              attestation->info.on_cpu ? "CPU " : "", attestation->info.device, attestation->id,
	              (is_in_rerun ? attestation->collection : attestation)->signer.id);
}

void kb_catalog_describe_attestations(const kb_catalog *catalog, const kb_bundle *subject, kb_row_fn row, void *context)
{
	size_t count;
	const kb_bundle *const *found = kb_catalog_attestations(&count, catalog, subject->id);
	char safe[1024];

	if (kb_reruns_disagree(found, count))
		row("attested", "these reruns disagree, and a later date settles nothing", context);
	for (int own = 0; own < 2; own++)
		for (size_t i = 0; i < count; i++) {
			kb_buf line = {0};

			if (kb_catalog_is_authors_own(catalog, found[i]) != own)
				continue;
			kb_buf_puts(&line, own ? "the author's own: " : "");
			describe_attestation(&line, found[i]);
			row("attested", kb_escape(safe, sizeof safe, kb_buf_text(&line)), context);
			kb_buf_dispose(&line);
		}
}
