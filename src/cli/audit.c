#include "cli/cli.h"

static const char *const outcomes[] = {
        [KB_CHECK_SKIPPED] = "skipped", [KB_CHECK_PASSED] = "ok",     [KB_CHECK_PARTIAL] = "partial",
        [KB_CHECK_NONE] = "none",       [KB_CHECK_FAILED] = "failed", [KB_CHECK_ERROR] = "error",
};

int cli_status_of(const kb_error *err)
{
	if (err->status == KB_EUNVOUCHED)
		return EXIT_UNVOUCHED;
	return kb_status_is_failure(err->status) ? EXIT_FAILED : EXIT_UNCHECKED;
}

const char *cli_outcome_name(kb_outcome outcome)
{
	return outcomes[outcome];
}

const char *cli_audit_verdict(int status)
{
	if (status == EXIT_OK)
		return "verified";
	if (status == EXIT_UNVOUCHED)
		return "intact, but nothing vouches for it";
	return status == EXIT_FAILED ? "FAILED: do not rely on this copy" : "could not be checked";
}

void cli_audit_remarks(const kb_bundle *bundle, kb_row_fn row, void *context)
{
	const kb_info *info = bundle != NULL ? kb_bundle_info(bundle) : NULL;

	if (info == NULL)
		return;
	for (size_t i = 0; i < info->claims; i++)
		row("", kb_bundle_claim(bundle, i)->summary, context);
	if (info->has_excessive_speedup)
		row("caution", info->members > 0 ? CLI_EXCESSIVE_SPEEDUP " in a member" : CLI_EXCESSIVE_SPEEDUP,
		    context);
	row("only stated",
	    "the timings, output check, audits, device, software, dates, titles and logs, "
	    "and the machine code until a rebuild",
	    context);
}

json_t *cli_checks_json(const kb_audit *audit)
{
	json_t *checks = json_array();

	for (size_t i = 0; i < audit->count; i++)
		json_array_append_new(checks,
		                      json_pack("{ss ss ss}", "name", audit->checks[i].name, "outcome",
		                                outcomes[audit->checks[i].outcome], "detail", audit->checks[i].detail));
	return checks;
}
