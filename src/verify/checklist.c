#include "verify/checklist.h"

#include "base/error.h"

void kb_check_report(kb_check *line, kb_outcome outcome, const char *format, ...)
{
	char raw[sizeof line->detail];
	va_list args;

	va_start(args, format);
	kb_vformat(raw, sizeof raw, format, args);
	va_end(args);
	line->outcome = outcome;
	kb_escape(line->detail, sizeof line->detail, raw);
}

kb_status kb_check_enter(kb_check *line, kb_status rc, const kb_error *err)
{
	if (rc != KB_OK)
		kb_check_report(line, kb_status_is_failure(rc) ? KB_CHECK_FAILED : KB_CHECK_ERROR, "%s", err->message);
	return rc;
}

void kb_checklist_name(kb_audit *audit, size_t first, const kb_checker *checks, const kb_bundle *bundle)
{
	for (audit->count = first; checks->name != NULL; checks++)
		if (checks->applies == NULL || checks->applies(bundle))
			audit->checks[audit->count++].name = checks->name;
}

kb_status kb_checklist_run(kb_audit *audit, size_t first, const kb_checker *checks, kb_bundle *bundle,
                           const kb_trust *trust, kb_error *err)
{
	kb_check *line = &audit->checks[first];

	for (const kb_checker *check = checks; check->name != NULL; check++) {
		if (check->applies != NULL && !check->applies(bundle))
			continue;
		KB_PASS(kb_check_enter(line, check->make(line, bundle, trust, err), err));
		line++;
		/* What has just been read may show that a further check applies. */
		if (first >= KB_BAG_CHECKS)
			kb_checklist_name(audit, first, checks, bundle);
	}
	return KB_OK;
}
