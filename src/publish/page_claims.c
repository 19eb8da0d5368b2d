/* The report's claims, each with what every rerun made of it. */
#include "publish/escape.h"
#include "publish/page.h"
#include "publish/reruns.h"
#include "verify/bundle.h"
#include "verify/claim.h"

enum { RERUNS_CHARTED = 6 };

/* One claim, among the attestations of its collection. */
typedef struct {
	const kb_catalog *catalog;
	const kb_bundle *paper, *const *attestations;
	size_t count, index;
} judged_claim;

static judged_claim first_claim(const kb_catalog *catalog, const kb_bundle *const *paper)
{
	judged_claim out = {catalog, *paper, paper, .count = 1};

	if ((*paper)->listing.subject == NULL)
		out.attestations = kb_catalog_attestations(&out.count, catalog, (*paper)->id);
	return out;
}

/* The heaviest of the reruns that judged this claim and come after `last`, which may be NULL. */
static const kb_bundle *const *next_rerun(const judged_claim *self, const kb_bundle *const *last)
{
	int limit = last != NULL ? kb_claim_rerun_weight(self->catalog, *last, self->index) : INT_MAX, most = 0;
	const kb_bundle *const *next = NULL;

	for (const kb_bundle *const *one = self->attestations; one < self->attestations + self->count; one++) {
		int weight = kb_claim_rerun_weight(self->catalog, *one, self->index);

		if (weight > most && (weight < limit || (weight == limit && one > last))) {
			most = weight;
			next = one;
		}
	}
	return next;
}

static void put_badge(kb_buf *out, const judged_claim *self, const kb_bundle *const *rerun)
{
	kb_page_rerun_badge(
	        out, kb_claim_outcome_name(rerun != NULL ? (*rerun)->claims[self->index].outcome : KB_CLAIM_NOT_RERUN),
	        rerun != NULL && kb_catalog_is_authors_own(self->catalog, *rerun));
}

static void put_device(kb_buf *out, const kb_bundle *rerun)
{
	if (kb_text_equal(rerun->info.device, "several")) {
		kb_buf_puts(out, "several devices");
	} else {
		kb_buf_puts(out, rerun->info.on_cpu ? "the CPU " : "");
		kb_put_html(out, rerun->info.device);
	}
}

static bool is_on_other_hardware(const kb_bundle *rerun)
{
	for (size_t i = 0; i < rerun->member_count; i++)
		if (rerun->members[i].on_other_hardware)
			return true;
	return false;
}

/* `bundle` is the paper or a rerun of it. */
static void put_summary(kb_buf *out, const judged_claim *self, const kb_bundle *bundle)
{
	const char *summary = bundle->claims[self->index].summary;
	bool is_rerun = bundle->listing.subject != NULL;

	kb_buf_printf(out, "<p class=%s><small>", strstr(summary, "; warning: ") != NULL ? "unsure" : "soft");
	if (is_rerun && is_on_other_hardware(bundle)) {
		kb_buf_puts(out, "On ");
		put_device(out, bundle);
		kb_buf_puts(out, ". ");
	}
	if (is_rerun && kb_catalog_is_authors_own(self->catalog, bundle))
		kb_buf_puts(out, "The author's own rerun. ");
	kb_put_html(out, summary);
	kb_buf_puts(out, "</small></p>");
}

/*
 * The badge is that of the rerun that comes first. Every rerun has a line. One that is not comparable has no bar, which
 * would seem to reach the green or to miss it.
 */
static void put_claim(kb_buf *out, const judged_claim *self)
{
	const kb_bundle *const *first = next_rerun(self, NULL), *const * one;
	const kb_claim *claim = &self->paper->claims[self->index], *reruns[RERUNS_CHARTED];
	size_t shown = 0;

	for (one = first; one != NULL && shown < RERUNS_CHARTED; one = next_rerun(self, one)) {
		const kb_claim *found = &(*one)->claims[self->index];

		if (found->outcome != KB_CLAIM_NOT_COMPARABLE &&
		    (shown == 0 || !kb_text_equal(found->summary, reruns[shown - 1]->summary)))
			reruns[shown++] = found;
	}
	kb_buf_puts(out, "<section class=card><div class=head><h3>");
	kb_put_html(out, claim->label);
	kb_buf_puts(out, "</h3>");
	put_badge(out, self, first);
	kb_buf_puts(out, "</div><p>");
	kb_put_html(out, claim->statement);
	kb_buf_puts(out, ".</p>");
	kb_chart_claim(out, kb_bundle_stated_claim(self->paper, self->index), reruns, shown);
	if (first == NULL)
		put_summary(out, self, self->paper);
	for (one = first; one != NULL; one = next_rerun(self, one))
		put_summary(out, self, *one);
	kb_buf_puts(out, "</section>\n");
}

void kb_page_claims(kb_buf *out, const kb_catalog *catalog, const kb_bundle *const *paper, bool is_only)
{
	kb_buf_puts(out, is_only ? "<h2>Claims" : "<h2>Claims of ");
	kb_put_html(out, is_only ? "" : (*paper)->info.title);
	kb_buf_puts(out, "</h2><p class=soft>Bars are 90% intervals. A claim holds if its whole bar lies in the shaded "
	                 "band, which allows for the margin that the author signed.</p><div class=\"grid claims\">");
	for (judged_claim self = first_claim(catalog, paper); self.index < (*paper)->info.claims; self.index++)
		put_claim(out, &self);
	kb_buf_puts(out, "</div>");
}

/* An outcome never stands without what makes it say less. */
static void put_cautions(kb_buf *out, const kb_stated_claim *stated, const kb_claim *claim)
{
	kb_buf words = {0};

	kb_claim_write_caution(&words, stated);
	if (strstr(claim->summary, "; output unchecked") != NULL)
		kb_buf_printf(&words, "%sthe output is unchecked", words.len > 0 ? "; " : "");
	if (strstr(claim->summary, "; output vacuous") != NULL)
		kb_buf_printf(&words, "%sthe output check is vacuous", words.len > 0 ? "; " : "");
	if (words.len > 0)
		kb_buf_printf(out, " <span class=unsure>Warning: %s.</span>", kb_buf_text(&words));
	out->failed |= words.failed;
	kb_buf_dispose(&words);
}

static void put_outcome(kb_buf *out, const judged_claim *self)
{
	const kb_bundle *const *first = next_rerun(self, NULL);
	const kb_stated_claim *stated = kb_bundle_stated_claim(self->paper, self->index);
	const kb_claim *claim = &(first != NULL ? *first : self->paper)->claims[self->index];

	kb_buf_puts(out, "<li>");
	put_badge(out, self, first);
	kb_buf_puts(out, " <b>");
	kb_put_html(out, claim->label);
	kb_buf_puts(out, ":</b> ");
	kb_put_html(out, claim->statement);
	kb_buf_puts(out, ". <span class=soft>The paper has ");
	kb_claim_write_figure(out, stated, claim->stored, false);
	if (first != NULL) {
		kb_buf_puts(out, ", and the rerun on ");
		put_device(out, *first);
		kb_buf_puts(out, isnan(claim->rerun.value) ? " has no figure" : " has ");
		if (!isnan(claim->rerun.value))
			kb_claim_write_figure(out, stated, claim->rerun, true);
	}
	kb_buf_puts(out, ".</span>");
	put_cautions(out, stated, claim);
}

void kb_page_outcomes(kb_buf *out, const kb_catalog *catalog, const kb_bundle *const *paper)
{
	kb_buf_puts(out, "<ul class=outcomes>");
	for (judged_claim self = first_claim(catalog, paper); self.index < (*paper)->info.claims; self.index++)
		put_outcome(out, &self);
	kb_buf_puts(out, "</ul>");
}
