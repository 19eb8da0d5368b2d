/* The report as a whole: its head, the order of its parts, and what it rests on. */
#include "publish/page.h"

#include "base/embedded.h"
#include "compare/compare.h"
#include "publish/catalog.h"
#include "publish/escape.h"
#include "publish/facts.h"
#include "publish/reruns.h"
#include "verify/bundle.h"

#include <stdio.h>
#include <stdlib.h>

enum { LEFT_OUT_NAMED = 20 };

void kb_page_badge(kb_buf *out, const char *word)
{
	static const struct {
		const char *word, *class;
	} meanings[] = {
	        {"reproduced", "good"},     {"holds", "good"},  {"verified", "good"},          {"faster", "unsure"},
	        {"inconclusive", "unsure"}, {"slower", "bad"},  {"not vouched for", "unsure"}, {"not rerun", ""},
	        {"not-comparable", ""},     {"CPU timings", ""}};
	const char *class = "bad";

	for (size_t i = 0; i < KB_COUNT(meanings); i++)
		if (kb_text_equal(word, meanings[i].word))
			class = meanings[i].class;
	kb_buf_printf(out, "<span class=\"badge %s\">", class);
	kb_put_html(out, word);
	kb_buf_puts(out, "</span>");
}

void kb_page_rerun_badge(kb_buf *out, const char *word, bool is_authors_own)
{
	if (!is_authors_own) {
		kb_page_badge(out, word);
		return;
	}
	kb_buf_puts(out, "<span class=\"badge unsure\">author's own: ");
	kb_put_html(out, word);
	kb_buf_puts(out, "</span>");
}

/* The charts stand for the line of samples. */
static void put_row(const char *label, const char *text, void *context)
{
	if (kb_text_equal(label, "samples"))
		return;
	kb_buf_printf(context, "<dt>%s<dd>", label);
	kb_put_html(context, text);
}

kb_status kb_page_facts(kb_buf *out, const kb_catalog *catalog, const kb_bundle *bundle, kb_error *err)
{
	kb_buf_puts(out, "<dl>");
	KB_PASS(kb_bundle_describe(bundle, put_row, out, err));
	kb_catalog_describe_attestations(catalog, bundle, put_row, out);
	kb_buf_puts(out, "</dl>");
	return KB_OK;
}

bool kb_page_stands_alone(const kb_catalog *catalog, const kb_bundle *bundle)
{
	for (size_t i = 0; bundle->info.subject[0] != '\0' && i < catalog->bundle_count; i++) {
		if (kb_text_equal(catalog->bundles[i]->id, bundle->info.subject))
			return false;
		for (size_t j = 0; j < catalog->bundles[i]->member_count; j++)
			if (kb_text_equal(catalog->bundles[i]->members[j].id, bundle->info.subject))
				return false;
	}
	return true;
}

static void put_disagreements(kb_buf *out, const kb_catalog *catalog)
{
	size_t count;

	for (size_t i = 0; i < catalog->bundle_count; i++) {
		const kb_bundle *paper = catalog->bundles[i];
		const kb_bundle *const *attestations = kb_catalog_attestations(&count, catalog, paper->id);

		if (paper->info.claims > 0 && kb_reruns_disagree(attestations, count)) {
			kb_buf_puts(out, "<p class=bad>The reruns disagree about the claims of ");
			kb_put_html(out, paper->info.name);
			kb_buf_puts(out, ".</p>");
		}
	}
	count = 0;
	for (const kb_listed *run = catalog->runs; run < catalog->runs + catalog->count; run++) {
		if (!kb_reruns_disagree(run->attestations, run->attestation_count))
			continue;
		kb_buf_printf(out, "%s<a href=\"#run-%.12s\">",
		              count++ == 0 ? "<p class=bad>The reruns disagree about " : ", ",
		              run->bundle->id + strlen("sha256:"));
		kb_put_html(out, run->bundle->info.name);
		kb_buf_puts(out, "</a>");
	}
	kb_buf_puts(out, count > 0 ? ". Each is counted by its least favourable rerun.</p>" : "");
}

/* Each run counts once among the independent reruns, and once among the author's own. */
static void count_reruns(kb_buf *words, size_t *count, const kb_catalog *catalog, bool own)
{
	const kb_bundle **chosen = calloc(catalog->count + catalog->attestation_count + 1, sizeof(const kb_bundle *));

	words->failed |= chosen == NULL;
	*count = 0;
	for (size_t i = 0; chosen != NULL && i < catalog->count; i++) {
		kb_listed run = catalog->runs[i];
		const kb_bundle **kept = chosen + catalog->count, *rerun;
		size_t kept_count = 0;

		for (size_t j = 0; j < run.attestation_count; j++)
			if (kb_catalog_is_authors_own(catalog, run.attestations[j]) == own)
				kept[kept_count++] = run.attestations[j];
		run.attestations = kept;
		run.attestation_count = kept_count;
		if ((rerun = kb_listed_rerun(catalog, &run)) != NULL &&
		    kb_catalog_is_authors_own(catalog, rerun) == own)
			chosen[(*count)++] = rerun;
	}
	kb_reruns_count_verdicts(words, catalog, chosen, *count, own);
	free((void *)chosen);
}

static void put_verdict_counts(kb_buf *out, const kb_catalog *catalog)
{
	size_t rerun, own_count, alone = 0;
	kb_buf words = {0}, own = {0};

	for (size_t i = 0; i < catalog->count; i++)
		alone += kb_listed_rerun(catalog, &catalog->runs[i]) == catalog->runs[i].bundle;
	count_reruns(&words, &rerun, catalog, false);
	count_reruns(&own, &own_count, catalog, true);
	kb_buf_printf(out, "<p>%zu run%s", catalog->count, kb_plural(catalog->count));
	if (rerun > 0)
		kb_buf_printf(out, ", %zu of them rerun: %s.", rerun, kb_buf_text(&words));
	else
		kb_buf_printf(out, ", as stored. There is no %srerun in this report.",
		              own_count > 0 ? "independent " : "");
	if (own_count > 0)
		kb_buf_printf(out, " The author's own reruns, counted apart: %s.", kb_buf_text(&own));
	kb_buf_puts(out, "</p>");
	if (alone > 0)
		kb_buf_puts(
		        out,
		        "<p class=unsure>A rerun is shown alone where the bundle that it is about was not given.</p>");
	out->failed |= words.failed || own.failed;
	kb_buf_dispose(&words);
	kb_buf_dispose(&own);
}

/* Otherwise a rerun without a failure could be taken for a check of the results. */
static void put_unchecked_imports(kb_buf *out, const kb_catalog *catalog)
{
	size_t count = 0;

	for (size_t i = 0; i < catalog->count; i++) {
		const kb_bundle *run = catalog->runs[i].bundle, *rerun = kb_listed_rerun(catalog, &catalog->runs[i]);

		count += run->result.origin == KB_IMPORTED && kb_bundle_has_passed(run) &&
		         kb_result_correctness(&(rerun != NULL ? rerun : run)->result) == KB_OUTPUT_UNCHECKED;
	}
	if (count > 0)
		kb_buf_printf(out,
		              "<p class=unsure>The output of %zu run%s is unchecked, because " KB_NO_STORED_OUTPUT
		              ". A rerun can show only that the code runs, and how long it takes.</p>",
		              count, kb_plural(count));
}

static kb_status put_header(kb_buf *out, const kb_catalog *catalog, const kb_bundle *only, const char *title,
                            kb_error *err)
{
	bool vouched = true, on_cpu = false;
	kb_list authors = {0};

	for (size_t i = 0; i < catalog->count; i++) {
		vouched &= catalog->runs[i].bundle->vouched;
		on_cpu |= catalog->runs[i].bundle->info.on_cpu;
	}
	kb_buf_puts(out, "<header><p class=soft>kbundle report</p><h1>");
	kb_put_html(out, title);
	kb_buf_puts(out, "</h1><p class=soft>");
	if (only != NULL)
		kb_list_add_texts(&authors, &only->authors);
	kb_facts_join(out, &authors, "; ", SIZE_MAX, kb_put_html);
	kb_list_dispose(&authors);
	kb_buf_puts(out, "</p><p>");
	kb_page_badge(out, catalog->left_out.count > 0 ? "incomplete" : vouched ? "verified" : "not vouched for");
	kb_buf_puts(out, " ");
	if (on_cpu)
		kb_page_badge(out, "CPU timings");
	kb_buf_printf(out, " <code class=soft>%s</code></p>", only != NULL ? only->id : "");
	if (catalog->left_out.count > 0) {
		kb_buf_puts(out, "<p class=bad>This page leaves out inputs that failed a check or could not be read: ");
		kb_facts_join(out, &catalog->left_out, ", ", LEFT_OUT_NAMED, kb_put_html);
		kb_buf_puts(out, ".</p>");
	}
	put_disagreements(out, catalog);
	if (!vouched)
		kb_buf_puts(
		        out,
		        "<p class=unsure>The files are intact, but no id or key was given to check them against.</p>");
	KB_PASS(kb_page_other_hardware(out, catalog, err));
	put_verdict_counts(out, catalog);
	put_unchecked_imports(out, catalog);
	for (size_t i = 0; i < catalog->remarks.count; i++) {
		kb_buf_puts(out, "<p class=unsure>");
		kb_put_html(out, catalog->remarks.items[i]);
		kb_buf_puts(out, "</p>");
	}
	kb_buf_puts(out, "</header>\n");
	return KB_OK;
}

static kb_status put_collections(kb_buf *out, const kb_catalog *catalog, kb_error *err)
{
	const char *heading = "<h2>Provenance</h2>";

	for (size_t i = 0; i < catalog->bundle_count; i++) {
		const kb_bundle *bundle = catalog->bundles[i];

		if (!kb_bundle_is_collection(bundle))
			continue;
		kb_buf_printf(out, "%s<details class=card%s><summary>The %s ", heading,
		              kb_page_stands_alone(catalog, bundle) ? " open" : "", bundle->info.kind);
		kb_put_html(out, bundle->info.name);
		kb_buf_puts(out, "</summary>");
		KB_PASS(kb_page_facts(out, catalog, bundle, err));
		kb_buf_puts(out, "</details>\n");
		heading = "";
	}
	return KB_OK;
}

static kb_status put_page(kb_buf *out, const kb_catalog *catalog, kb_error *err)
{
	const kb_bundle *only = NULL;
	size_t alone = 0;
	char several[48];
	const char *title = several;

	for (size_t i = 0; i < catalog->bundle_count; i++)
		if (kb_page_stands_alone(catalog, catalog->bundles[i])) {
			title = alone == 0 ? catalog->bundles[i]->info.title : several;
			only = alone++ == 0 ? catalog->bundles[i] : NULL;
		}
	snprintf(several, sizeof several, "%zu benchmark bundles", alone);
	kb_buf_puts(
	        out,
	        "<!DOCTYPE html>\n<html lang=en><head><meta charset=utf-8><meta name=viewport content=\"width=device-width,initial-scale=1\">"
	        "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src 'unsafe-inline'\"><title>");
	kb_put_html(out, title);
	kb_buf_printf(out, "</title>\n<style>\n%s</style></head><body><main>\n",
	              kb_embedded_text("publish/report.css"));
	KB_PASS(put_header(out, catalog, only, title, err));
	for (size_t i = 0; i < catalog->bundle_count; i++)
		if (catalog->bundles[i]->info.claims > 0 && kb_page_stands_alone(catalog, catalog->bundles[i]))
			kb_page_claims(out, catalog, &catalog->bundles[i], alone == 1);
	KB_PASS(kb_page_plots(out, catalog, err));
	KB_PASS(kb_page_runs(out, catalog, err));
	KB_PASS(put_collections(out, catalog, err));
	KB_PASS(kb_page_sources(out, catalog, err));
	kb_buf_printf(
	        out,
	        "<footer><p>Written by kbundle %s, which recomputed every figure from the bundles. The samples, devices and dates in those are their signers' own word. This page is not signed, and anyone "
	        "can make an attestation: check the files with <code>kbundle verify</code>. Intervals cover the noise between launches, "
	        "not the differences between machines. Samples far above the rest are drawn at a chart's edge.</p></footer></main></body></html>\n",
	        kb_version());
	return KB_OK;
}

kb_status kb_catalog_remark(kb_catalog *catalog, const char *text, kb_error *err)
{
	kb_list_add(&catalog->remarks, text);
	return kb_list_check(&catalog->remarks, err);
}

kb_status kb_catalog_leave_out(kb_catalog *catalog, const char *name, kb_error *err)
{
	kb_list_add(&catalog->left_out, name);
	return kb_list_check(&catalog->left_out, err);
}

kb_status kb_catalog_report(char **out, const kb_catalog *catalog, kb_error *err)
{
	kb_buf page = {0};

	return kb_text_hand_over(out, &page, put_page(&page, catalog, err), err);
}
