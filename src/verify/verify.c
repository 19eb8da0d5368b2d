#include "verify/verify.h"

#include "base/error.h"
#include "verify/bundle.h"
#include "verify/checks.h"

#include <stdio.h>
#include <stdlib.h>

kb_status kb_payload_check(kb_bundle *out, const kb_fileset *files, kb_error *err)
{
	kb_audit unused;
	kb_status rc;

	*out = (kb_bundle){.path = strdup(""), .files = *files};
	rc = out->path != NULL ? kb_check_payload(&unused, out, &(kb_trust){0}, err) : kb_fail_memory(err);
	out->files = (kb_fileset){0};
	return rc;
}

static kb_status check_all(kb_audit *audit, kb_bundle *self, const kb_trust *trust, kb_error *err)
{
	kb_status rc = kb_checklist_run(audit, 0, kb_bag_checks, self, trust, err);

	memcpy(audit->id, self->id, sizeof audit->id);
	audit->vouched = self->vouched;
	if (self->files.ignored > 0)
		snprintf(audit->note, sizeof audit->note, "ignored %zu file%s that macOS or Windows left, such as %s",
		         self->files.ignored, kb_plural(self->files.ignored), self->files.first_ignored);
	return rc == KB_OK ? kb_check_payload(audit, self, trust, err) : rc;
}

kb_status kb_bundle_open(kb_bundle **out, kb_audit *audit, const char *path, const kb_trust *trust, kb_error *err)
{
	static const kb_bundle unread;
	kb_bundle *self = calloc(1, sizeof *self);
	kb_audit unused;
	kb_status rc;

	*out = NULL;
	audit = memset(audit != NULL ? audit : &unused, 0, sizeof *audit);
	kb_checklist_name(audit, 0, kb_bag_checks, &unread);
	kb_checklist_name(audit, KB_BAG_CHECKS, kb_run_checks, &unread);
	if (self == NULL || (self->path = strdup(path)) == NULL)
		KB_TRY(kb_fail_memory(err));
	KB_TRY(kb_trust_check(trust, err));
	KB_TRY(check_all(audit, self, trust != NULL ? trust : &(kb_trust){0}, err));
	*out = self;
	return KB_OK;
done:
	kb_bundle_free(self);
	return kb_within(rc, err, "%s", path);
}
