/* The parts of the HTML report. */
#ifndef KB_PUBLISH_PAGE_H
#define KB_PUBLISH_PAGE_H

#include "model/claim.h"

/* A verdict, outcome or status, coloured by what it means. */
void kb_page_badge(kb_buf *out, const char *word);

/* The same for a rerun's, which is never green if the author made it. */
void kb_page_rerun_badge(kb_buf *out, const char *word, bool is_authors_own);

/* A definition list of what kb_bundle_describe says, and of the attestations. */
kb_status kb_page_facts(kb_buf *out, const kb_catalog *catalog, const kb_bundle *bundle, kb_error *err);

/* Whether a bundle heads a part of the page. An attestation is shown with its subject, if that is there. */
bool kb_page_stands_alone(const kb_catalog *catalog, const kb_bundle *bundle);

/* If any rerun was on other hardware than its subject: both machines, and the outcome of each claim. */
kb_status kb_page_other_hardware(kb_buf *out, const kb_catalog *catalog, kb_error *err);

/* A card for each claim of a collection, or of an attestation that stands alone. */
void kb_page_claims(kb_buf *out, const kb_catalog *catalog, const kb_bundle *const *paper, bool is_only);
/* A line for each, with the outcome that heads its card. */
void kb_page_outcomes(kb_buf *out, const kb_catalog *catalog, const kb_bundle *const *paper);

/* The implementations against size. Nothing if no workload was timed at two sizes. */
kb_status kb_page_plots(kb_buf *out, const kb_catalog *catalog, kb_error *err);

kb_status kb_page_runs(kb_buf *out, const kb_catalog *catalog, kb_error *err);

kb_status kb_page_sources(kb_buf *out, const kb_catalog *catalog, kb_error *err);
/* What links to a run's sources there. Empty if it has none. */
const char *kb_page_sources_anchor(char out[32], const kb_bundle *run);

/* Charts, as SVG that takes the width of its place. `rerun` may be NULL, or the run itself if that stands alone. */

/* A claim as stored, with what each of `count` reruns made of it. */
void kb_chart_claim(kb_buf *out, const kb_stated_claim *claim, const kb_claim *const *reruns, size_t count);
/* A verdict's interval over its margin. */
void kb_chart_ratio(kb_buf *out, kb_estimate ratio, double margin);
/* At most about `points` samples of each run, in their order. */
void kb_chart_launches(kb_buf *out, const kb_bundle *stored, const kb_bundle *rerun, size_t points);
void kb_chart_distributions(kb_buf *out, const kb_listed *stored, const kb_bundle *rerun);

#endif
