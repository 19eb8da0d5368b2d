/* A claim's figures in bundle.json, and the claim in words. */
#include "base/buf.h"
#include "base/error.h"
#include "base/json.h"
#include "verify/attestation.h"
#include "verify/claim.h"
#include "verify/identity.h"

#include <math.h>

static const char *const figure_keys[] = {"value", "low", "high"};

kb_status kb_estimate_store(json_t *object, kb_estimate estimate, kb_error *err)
{
	const double figures[] = {estimate.value, estimate.low, estimate.high};

	for (size_t i = 0; i < KB_COUNT(figures); i++)
		if (isfinite(figures[i]))
			KB_PASS(kb_json_set(object, figure_keys[i], json_real(figures[i]), err));
	return KB_OK;
}

kb_status kb_estimate_check(const json_t *stated, kb_estimate computed, kb_error *err)
{
	const double figures[] = {computed.value, computed.low, computed.high};

	for (size_t i = 0; i < KB_COUNT(figures); i++)
		KB_PASS(kb_figure_check(stated, figure_keys[i], figures[i], err));
	return KB_OK;
}

const char *kb_claim_outcome_name(kb_claim_outcome outcome)
{
	static const char *const names[] = {[KB_CLAIM_NOT_RERUN] = "not rerun",
	                                    [KB_CLAIM_HOLDS] = "holds",
	                                    [KB_CLAIM_FAILS] = "fails",
	                                    [KB_CLAIM_INCONCLUSIVE] = "inconclusive"};

	return (size_t)outcome < KB_COUNT(names) ? names[outcome] : NULL;
}

static void write_statement(kb_buf *out, const json_t *claim)
{
	size_t cases = json_array_size(json_object_get(claim, "cases"));

	if (json_object_get(claim, "fastP") != NULL) {
		kb_buf_printf(out, "%s is correct and over %g times as fast as %s on at least %g%% of %.0f problem%s",
		              kb_json_text(claim, "implementation"), kb_json_number(claim, "fastP"),
		              kb_json_text(claim, "baseline"), 100 * kb_json_number(claim, "atLeast"),
		              kb_json_number(claim, "problems"), kb_json_number(claim, "problems") == 1 ? "" : "s");
	} else {
		kb_buf_printf(out, "%s is at least %g times as fast as %s", kb_json_text(claim, "implementation"),
		              kb_json_number(claim, "atLeast"), kb_json_text(claim, "baseline"));
		if (cases > 1)
			kb_buf_printf(out, ", as a geometric mean over %zu cases", cases);
	}
	if (!kb_json_is(claim, "workload", ""))
		kb_buf_printf(out, ", for %s", kb_json_text(claim, "workload"));
	if (json_object_size(json_object_get(claim, "axes")) > 0)
		kb_buf_puts(out, ", at ");
	kb_axes_write(out, json_object_get(claim, "axes"));
	if (!kb_json_is(claim, "device", ""))
		kb_buf_printf(out, ", on %s", kb_json_text(claim, "device"));
}

void kb_claim_write_figure(kb_buf *out, const kb_claim *claim, kb_estimate figure, bool with_interval)
{
	double scale = claim->is_score ? 100 : 1;
	int digits = claim->is_score ? 1 : 2;

	kb_buf_printf(out, "%.*f%s", digits, scale * figure.value, claim->is_score ? "%" : "x");
	if (with_interval && !isnan(figure.low))
		kb_buf_printf(out, " (%.*f to %.*f)", digits, scale * figure.low, digits, scale * figure.high);
}

static void write_summary(kb_buf *out, const kb_claim *claim, const kb_claim_test *rerun)
{
	kb_buf_printf(out, "%s: paper ", claim->label);
	kb_claim_write_figure(out, claim, claim->stored, rerun == NULL);
	if (rerun == NULL)
		return;
	if (!isnan(claim->rerun.value)) {
		kb_buf_puts(out, ", here ");
		kb_claim_write_figure(out, claim, claim->rerun, true);
	}
	kb_buf_printf(out, ", %s%s%s", kb_claim_outcome_name(claim->outcome), rerun->remark[0] != '\0' ? "; " : "",
	              rerun->remark);
}

void kb_claim_present(kb_claim *out, const json_t *claim, const kb_claim_test *rerun)
{
	kb_buf statement = {0}, summary = {0};

	*out = (kb_claim){
	        .is_score = json_object_get(claim, "fastP") != NULL,
	        .at_least = kb_json_number(claim, "atLeast"),
	        .margin = kb_json_number(claim, "margin"),
	        .stored = {kb_json_number(claim, "value"), kb_json_number(claim, "low"), kb_json_number(claim, "high")},
	        .rerun = rerun != NULL ? rerun->estimate : (kb_estimate){NAN, NAN, NAN},
	        .outcome = rerun != NULL ? rerun->outcome : KB_CLAIM_NOT_RERUN,
	};
	kb_escape(out->label, sizeof out->label, kb_json_text(claim, "label"));
	write_statement(&statement, claim);
	write_summary(&summary, out, rerun);
	kb_escape(out->statement, sizeof out->statement, kb_buf_text(&statement));
	kb_escape(out->summary, sizeof out->summary, kb_buf_text(&summary));
	kb_buf_dispose(&statement);
	kb_buf_dispose(&summary);
}
