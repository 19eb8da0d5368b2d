#include "pack/attest.h"

#include "archive/name.h"
#include "base/error.h"
#include "model/paths.h"
#include "stats/verdict.h"
#include "verify/attestation.h"
#include "verify/bundle.h"

const char *kb_attestation_name(const char *subject, kb_arena *arena)
{
	return strlen(subject) + strlen(KB_RERUN_SUFFIX) <= KB_BUNDLE_NAME_MAX
	               ? kb_arena_printf(arena, "%s" KB_RERUN_SUFFIX, subject)
	               : subject;
}

kb_status kb_subject_carry(kb_fileset *files, const kb_bundle *subject, kb_error *err)
{
	char path[PATH_MAX];
	kb_fileset own = {0};
	kb_status rc;

	KB_TRY(kb_bundle_files(&own, subject, err));
	for (const char *const *name = kb_carried_files; *name != NULL; name++) {
		const kb_file *file = kb_fileset_find(&own, *name);

		KB_TRY(kb_path_join(path, KB_SUBJECT, kb_path_name(*name), err));
		if (file != NULL)
			KB_TRY(kb_fileset_put(files, path, file->data, file->size, err));
	}
done:
	kb_fileset_dispose(&own);
	return rc;
}

kb_status kb_attestation_add(kb_result *rerun, kb_fileset *files, const kb_bundle *subject,
                             const kb_comparison *comparison, kb_error *err)
{
	rerun->kind = KB_KIND_ATTESTATION;
	rerun->subject = subject->id;
	rerun->changed = kb_rerun_changes(&subject->result.plan.protocol, &rerun->plan.protocol, &rerun->arena);
	rerun->rule = KB_VERDICT_RULE;
	rerun->verdict = kb_verdict_name(comparison->verdict, true);
	rerun->ratio = kb_estimate_state((kb_estimate){comparison->ratio, comparison->low, comparison->high});
	return kb_subject_carry(files, subject, err);
}
