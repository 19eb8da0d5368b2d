/* A claim and its outcome in words. */
#include "base/canonical.h"
#include "base/error.h"
#include "model/protocol.h"
#include "verify/bundle.h"
#include "verify/claim.h"

#include <inttypes.h>
#include <math.h>

/* In bytes, so that an author's text cannot push a warning off the end of a summary. */
enum { NAME_SHOWN = 64, WORK_SHOWN = 200 };

const char *kb_claim_outcome_name(kb_claim_outcome outcome)
{
	static const char *const names[] = {[KB_CLAIM_NOT_RERUN] = "not rerun",
	                                    [KB_CLAIM_HOLDS] = "holds",
	                                    [KB_CLAIM_FAILS] = "fails",
	                                    [KB_CLAIM_INCONCLUSIVE] = "inconclusive",
	                                    [KB_CLAIM_NOT_COMPARABLE] = "not-comparable"};

	return (size_t)outcome < KB_COUNT(names) ? names[outcome] : NULL;
}

static void put_clipped(kb_buf *out, const char *text, size_t bytes)
{
	char whole[2 * WORK_SHOWN], clipped[WORK_SHOWN];

	kb_buf_puts(out, kb_escape(clipped, bytes, text));
	kb_buf_puts(out, kb_text_equal(clipped, kb_escape(whole, sizeof whole, text)) ? "" : "...");
}

static const char *relation_of(const kb_stated_claim *claim)
{
	if (claim->over == KB_OVER_BEST)
		return claim->at_most > 0 ? "as little as" : "up to";
	return claim->at_most > 0 ? "at most" : "at least";
}

static void write_extent(kb_buf *out, const kb_stated_claim *claim, const char *before)
{
	if (claim->cases.count > 1)
		kb_buf_printf(out, "%s%s %zu cases", before,
		              claim->over == KB_OVER_BEST    ? "in the best of"
		              : claim->over == KB_OVER_EVERY ? "in every one of"
		                                             : "as a geometric mean over",
		              claim->cases.count);
}

static void write_work(kb_buf *out, const kb_stated_claim *claim, const char *before)
{
	kb_buf all = {0};

	KB_EACH (expression, claim->work)
		kb_buf_printf(&all, "%s%s", all.len > 0 ? " or " : "", *expression);
	if (claim->work.count > 0) {
		kb_buf_printf(out, "%sby the author's count of %s: ", before,
		              claim->measure.quantity == KB_FLOPS ? "operations" : "bytes");
		put_clipped(out, kb_buf_text(&all), WORK_SHOWN);
	}
	kb_buf_dispose(&all);
}

static void write_statement(kb_buf *out, const kb_stated_claim *claim)
{
	const char *name, *before = ", at ", *device = kb_claim_is_absolute(claim) ? claim->hardware : claim->device;
	json_t *value;

	if (claim->fast_p.is_set)
		kb_buf_printf(out,
		              "%s is correct and over %g times as fast as %s on at least %g%% of %" PRId64 " problem%s",
		              claim->names[KB_IMPLEMENTATION], claim->fast_p.value, claim->names[KB_BASELINE],
		              100 * claim->at_least, claim->problems, kb_plural((size_t)claim->problems));
	else if (kb_claim_is_absolute(claim))
		kb_buf_printf(out, "%s %s %s %g %s", claim->names[KB_IMPLEMENTATION],
		              claim->at_most > 0 ? "takes" : "reaches", relation_of(claim), kb_claim_bound(claim),
		              claim->measure.name);
	else
		kb_buf_printf(out, "%s is %s %g times as fast as %s", claim->names[KB_IMPLEMENTATION],
		              relation_of(claim), claim->at_least, claim->names[KB_BASELINE]);
	if (!claim->fast_p.is_set)
		write_extent(out, claim, ", ");
	if (!kb_text_is_empty(claim->workload))
		kb_buf_printf(out, ", for %s", claim->workload);
	json_object_foreach (claim->axes, name, value) {
		kb_buf_printf(out, "%s%s=", before, name);
		kb_json_put_text(out, value);
		before = " ";
	}
	if (!kb_text_is_empty(device))
		kb_buf_printf(out, ", on %s", device);
	write_work(out, claim, ", ");
}

static void write_number(kb_buf *out, const kb_stated_claim *claim, double value)
{
	if (kb_claim_is_absolute(claim))
		kb_figure_put(out, value);
	else if (claim->fast_p.is_set)
		kb_buf_printf(out, "%.1f", 100 * value);
	else
		kb_buf_printf(out, "%.2f", value);
}

void kb_claim_write_figure(kb_buf *out, const kb_stated_claim *claim, kb_estimate figure, bool with_interval)
{
	write_number(out, claim, figure.value);
	if (kb_claim_is_absolute(claim))
		kb_buf_printf(out, " %s", claim->measure.name);
	else
		kb_buf_puts(out, claim->fast_p.is_set ? "%" : "x");
	if (!with_interval || isnan(figure.low))
		return;
	kb_buf_puts(out, " (");
	write_number(out, claim, figure.low);
	kb_buf_puts(out, " to ");
	write_number(out, claim, figure.high);
	kb_buf_puts(out, ")");
}

void kb_claim_write_caution(kb_buf *out, const kb_stated_claim *claim)
{
	/* A score with no speedup counts only correct outputs. */
	bool has_threshold = kb_claim_threshold(claim) > 0, is_wide = has_threshold && claim->margin > KB_WIDE_MARGIN;
	size_t start = out->len;

	kb_buf_puts(out, is_wide ? "the margin is over 10%" : "");
	if (has_threshold && !kb_claim_is_absolute(claim) && kb_claim_threshold(claim) < 1)
		kb_buf_printf(out, "%sthe threshold is under 1, so a slowdown would pass", is_wide ? ", and " : "");
	if (claim->untimed != NULL)
		kb_buf_printf(out, "%s%s was not timed at %s", out->len > start ? ", and " : "",
		              claim->names[KB_IMPLEMENTATION], claim->untimed);
	if (claim->skipped != NULL)
		kb_buf_printf(out, "%s%s", out->len > start ? ", and " : "", claim->skipped);
}

static void write_bound(kb_buf *out, const kb_stated_claim *claim)
{
	if (claim->fast_p.is_set)
		kb_buf_printf(out, "%g%% over %gx", 100 * claim->at_least, claim->fast_p.value);
	else if (kb_claim_is_absolute(claim))
		kb_buf_printf(out, "%s %g %s", relation_of(claim), kb_claim_bound(claim), claim->measure.name);
	else
		kb_buf_printf(out, "%s%gx", claim->over == KB_OVER_BEST ? "up to " : "", claim->at_least);
	if (kb_claim_is_absolute(claim) || kb_claim_is_extreme(claim))
		write_extent(out, claim, " ");
	if (claim->hardware != NULL) {
		kb_buf_puts(out, " on ");
		put_clipped(out, claim->hardware, NAME_SHOWN);
	}
}

void kb_claim_write_terms(kb_buf *out, const kb_stated_claim *claim, const char *weak_output)
{
	kb_buf caution = {0};

	kb_buf_puts(out, "; claimed ");
	write_bound(out, claim);
	kb_buf_puts(out, ", threshold ");
	if (kb_claim_is_absolute(claim))
		kb_claim_write_figure(out, claim, (kb_estimate){kb_claim_threshold(claim), NAN, NAN}, false);
	else
		kb_buf_printf(out, "%.4gx", kb_claim_threshold(claim));
	kb_buf_printf(out, " with the margin of %g%%", 100 * claim->margin);
	if (weak_output != NULL)
		kb_buf_printf(out, "; output %s", weak_output);
	kb_claim_write_caution(&caution, claim);
	kb_buf_printf(out, "%s%s", caution.len > 0 ? "; warning: " : "", kb_buf_text(&caution));
	write_work(out, claim, "; ");
	kb_buf_dispose(&caution);
}

static void write_summary(kb_buf *out, const kb_claim *shown, const kb_stated_claim *claim, const kb_claim_test *rerun)
{
	const char *extreme_case = rerun != NULL ? rerun->extreme_case : claim->extreme_case;

	kb_buf_printf(out, "%s: paper ", shown->label);
	kb_claim_write_figure(out, claim, shown->stored, rerun == NULL);
	if (!isnan(shown->rerun.value)) {
		kb_buf_puts(out, ", here ");
		kb_claim_write_figure(out, claim, shown->rerun, true);
	}
	if (extreme_case != NULL) {
		kb_buf_puts(out, claim->over == KB_OVER_BEST ? " at best, with " : " at worst, with ");
		put_clipped(out, extreme_case, NAME_SHOWN);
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
	        .at_least = claim->at_least > 0 ? claim->at_least : NAN,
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

const kb_stated_claim *kb_bundle_stated_claim(const kb_bundle *bundle, size_t index)
{
	return &(bundle->listing.subject != NULL ? &bundle->subject : &bundle->listing)->claims.items[index];
}

kb_claim_form kb_bundle_claim_form(const kb_bundle *bundle, size_t index)
{
	const kb_stated_claim *claim;

	if (index >= bundle->info.claims)
		return (kb_claim_form){.at_most = NAN};
	claim = kb_bundle_stated_claim(bundle, index);
	return (kb_claim_form){
	        .kind = claim->fast_p.is_set ? "fastP" : kb_quantity_names[claim->measure.quantity],
	        .over = claim->fast_p.is_set ? NULL
	                                     : kb_over_names[kb_claim_is_extreme(claim) ? claim->over : KB_OVER_MEAN],
	        .unit = claim->measure.name,
	        .at_most = claim->at_most > 0 ? claim->at_most : NAN,
	        .hardware = claim->hardware,
	        .work = claim->work.items,
	        .work_count = claim->work.count,
	};
}
