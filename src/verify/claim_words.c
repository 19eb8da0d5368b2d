/* A claim and its outcome in words. */
#include "base/canonical.h"
#include "base/error.h"
#include "model/protocol.h"
#include "verify/claim.h"

#include <inttypes.h>
#include <math.h>

const char *kb_claim_outcome_name(kb_claim_outcome outcome)
{
	static const char *const names[] = {[KB_CLAIM_NOT_RERUN] = "not rerun",
	                                    [KB_CLAIM_HOLDS] = "holds",
	                                    [KB_CLAIM_FAILS] = "fails",
	                                    [KB_CLAIM_INCONCLUSIVE] = "inconclusive"};

	return (size_t)outcome < KB_COUNT(names) ? names[outcome] : NULL;
}

static void write_statement(kb_buf *out, const kb_stated_claim *claim)
{
	const char *name, *before = ", at ";
	json_t *value;

	if (claim->fast_p.is_set)
		kb_buf_printf(out,
		              "%s is correct and over %g times as fast as %s on at least %g%% of %" PRId64 " problem%s",
		              claim->names[KB_IMPLEMENTATION], claim->fast_p.value, claim->names[KB_BASELINE],
		              100 * claim->at_least, claim->problems, kb_plural((size_t)claim->problems));
	else
		kb_buf_printf(out, "%s is at least %g times as fast as %s", claim->names[KB_IMPLEMENTATION],
		              claim->at_least, claim->names[KB_BASELINE]);
	if (!claim->fast_p.is_set && claim->cases.count > 1)
		kb_buf_printf(out, ", as a geometric mean over %zu cases", claim->cases.count);
	if (!kb_text_is_empty(claim->workload))
		kb_buf_printf(out, ", for %s", claim->workload);
	json_object_foreach (claim->axes, name, value) {
		kb_buf_printf(out, "%s%s=", before, name);
		kb_json_put_text(out, value);
		before = " ";
	}
	if (!kb_text_is_empty(claim->device))
		kb_buf_printf(out, ", on %s", claim->device);
}

void kb_claim_write_figure(kb_buf *out, const kb_claim *claim, kb_estimate figure, bool with_interval)
{
	double scale = claim->is_score ? 100 : 1;
	int digits = claim->is_score ? 1 : 2;

	kb_buf_printf(out, "%.*f%s", digits, scale * figure.value, claim->is_score ? "%" : "x");
	if (with_interval && !isnan(figure.low))
		kb_buf_printf(out, " (%.*f to %.*f)", digits, scale * figure.low, digits, scale * figure.high);
}

/* The speedup that a rerun's interval must reach: over all cases, or for a score in each that counts. */
static double threshold_of(const kb_stated_claim *claim)
{
	return (claim->fast_p.is_set ? claim->fast_p.value : claim->at_least) / (1 + claim->margin);
}

void kb_claim_write_caution(kb_buf *out, const kb_stated_claim *claim)
{
	/* A score with no speedup counts only correct outputs. */
	bool has_threshold = threshold_of(claim) > 0, is_wide = has_threshold && claim->margin > KB_WIDE_MARGIN;

	kb_buf_puts(out, is_wide ? "the margin is over 10%" : "");
	if (has_threshold && threshold_of(claim) < 1)
		kb_buf_printf(out, "%sthe threshold is under 1, so a slowdown would pass", is_wide ? ", and " : "");
}

void kb_claim_write_terms(kb_buf *out, const kb_stated_claim *claim, const char *weak_output)
{
	kb_buf caution = {0};

	if (claim->fast_p.is_set)
		kb_buf_printf(out, "; claimed %g%% over %gx", 100 * claim->at_least, claim->fast_p.value);
	else
		kb_buf_printf(out, "; claimed %gx", claim->at_least);
	kb_buf_printf(out, ", threshold %.4gx with the margin of %g%%", threshold_of(claim), 100 * claim->margin);
	if (weak_output != NULL)
		kb_buf_printf(out, "; output %s", weak_output);
	kb_claim_write_caution(&caution, claim);
	kb_buf_printf(out, "%s%s", caution.len > 0 ? "; warning: " : "", kb_buf_text(&caution));
	kb_buf_dispose(&caution);
}

static void write_summary(kb_buf *out, const kb_claim *shown, const kb_stated_claim *claim, const kb_claim_test *rerun)
{
	kb_buf_printf(out, "%s: paper ", shown->label);
	kb_claim_write_figure(out, shown, shown->stored, rerun == NULL);
	if (!isnan(shown->rerun.value)) {
		kb_buf_puts(out, ", here ");
		kb_claim_write_figure(out, shown, shown->rerun, true);
	}
	if (rerun != NULL)
		kb_buf_printf(out, ", %s%s%.400s", kb_claim_outcome_name(shown->outcome),
		              rerun->remark[0] != '\0' ? "; " : "", rerun->remark);
	kb_claim_write_terms(out, claim, rerun != NULL ? rerun->weak_output : claim->weak_output);
}

void kb_claim_present(kb_claim *out, const kb_stated_claim *claim, const kb_claim_test *rerun)
{
	kb_buf statement = {0}, summary = {0};

	*out = (kb_claim){
	        .is_score = claim->fast_p.is_set,
	        .at_least = claim->at_least,
	        .margin = claim->margin,
	        .stored = kb_estimate_of(claim->figure),
	        .rerun = rerun != NULL ? rerun->estimate : (kb_estimate){NAN, NAN, NAN},
	        .outcome = rerun != NULL ? rerun->outcome : KB_CLAIM_NOT_RERUN,
	};
	kb_escape(out->label, sizeof out->label, claim->label);
	write_statement(&statement, claim);
	write_summary(&summary, out, claim, rerun);
	kb_escape(out->statement, sizeof out->statement, kb_buf_text(&statement));
	kb_escape(out->summary, sizeof out->summary, kb_buf_text(&summary));
	kb_buf_dispose(&statement);
	kb_buf_dispose(&summary);
}
