#include "verify/attestation.h"

#include "archive/layout.h"
#include "archive/manifest.h"
#include "compare/comparability.h"
#include "compare/compare.h"
#include "model/description.h"
#include "model/paths.h"
#include "verify/agreement.h"

const char *const kb_carried_files[] = {KB_TAG_MANIFEST,      KB_MANIFEST,           KB_PAYLOAD KB_DESCRIPTION,
                                        KB_PAYLOAD KB_RECORD, KB_PAYLOAD KB_SAMPLES, NULL};

kb_texts kb_rerun_changes(const kb_protocol *subject, const kb_protocol *rerun, kb_arena *arena)
{
	static const kb_field changeable[] = {KB_FIELD(kb_protocol, launches, "launches"),
	                                      KB_FIELD(kb_protocol, warmup, "warmup"),
	                                      KB_FIELD(kb_protocol, samples, "samples")};
	kb_texts changed = {.items = kb_arena_alloc(arena, 0, 1)};

	if (subject->method == 0)
		KB_PUSH(arena, &changed, "protocol");
	for (size_t i = 0; subject->method > 0 && i < KB_COUNT(changeable); i++)
		if (!kb_field_equal(subject, rerun, &changeable[i]))
			KB_PUSH(arena, &changed, changeable[i].key);
	return changed;
}

/* A NULL `sha256` means that the subject has no such file, and then neither may the attestation. */
static kb_status find_carried(const kb_file **out, const kb_fileset *files, const char *name, const char *sha256,
                              kb_error *err)
{
	char path[PATH_MAX];

	KB_PASS(kb_path_join(path, KB_SUBJECT, kb_path_name(name), err));
	*out = kb_fileset_find(files, path);
	if (*out == NULL || sha256 == NULL ? (*out == NULL) == (sha256 == NULL) : kb_text_equal((*out)->sha256, sha256))
		return KB_OK;
	return kb_fail(err, KB_ECLAIM, "%s: is not that of the bundle named as the subject", path);
}

static kb_status open_manifest(kb_manifest *out, const kb_fileset *files, const char *name, const char *sha256,
                               kb_error *err)
{
	const kb_file *file;

	KB_PASS(find_carried(&file, files, name, sha256, err));
	if (file == NULL)
		return kb_fail(err, KB_ECLAIM, KB_SUBJECT "%s: is missing", name);
	return kb_manifest_parse(out, file, err);
}

static kb_status check_sources(const kb_manifest *manifest, const kb_fileset *files, kb_error *err)
{
	size_t count, listed = 0;
	const kb_file *sources = kb_fileset_range(&count, files, KB_SOURCES);

	for (size_t i = 0; i < count; i++) {
		const char *sha256 = kb_manifest_find(manifest, sources[i].path);

		if (sha256 == NULL || !kb_text_equal(sha256, sources[i].sha256))
			return kb_fail(err, KB_ECLAIM, "%s: is not the subject's file", sources[i].path);
	}
	for (size_t i = 0; i < manifest->count; i++)
		listed += kb_text_starts(manifest->entries[i].path, KB_SOURCES);
	return listed == count ? KB_OK : kb_fail(err, KB_ECLAIM, "some of the subject's sources are missing");
}

kb_status kb_subject_check(const char *id, const kb_fileset *files, kb_error *err)
{
	kb_manifest tags = {0}, payload = {0};
	const kb_file *file;
	kb_status rc;

	KB_TRY(open_manifest(&tags, files, KB_TAG_MANIFEST, kb_text_starts(id, "sha256:") ? id + 7 : NULL, err));
	KB_TRY(open_manifest(&payload, files, KB_MANIFEST, kb_manifest_find(&tags, KB_MANIFEST), err));
	for (size_t i = 2; kb_carried_files[i] != NULL; i++)
		KB_TRY(find_carried(&file, files, kb_carried_files[i], kb_manifest_find(&payload, kb_carried_files[i]),
		                    err));
	rc = check_sources(&payload, files, err);
done:
	kb_manifest_dispose(&tags);
	kb_manifest_dispose(&payload);
	return rc;
}

bool kb_subject_has_signer(const kb_fileset *files)
{
	const kb_file *tags = kb_fileset_find(files, KB_SUBJECT KB_TAG_MANIFEST),
	              *key = kb_fileset_find(files, KB_PUBLIC_KEY);

	return tags != NULL && key != NULL && strstr(tags->data, key->sha256) != NULL;
}

/* Otherwise a rerun could pass with a wider tolerance than its subject's, and a claim hold by it. */
static kb_status check_protocol(const kb_result *subject, const kb_result *rerun, kb_error *err)
{
	kb_protocol before = subject->plan.protocol, after = rerun->plan.protocol;

	after.launches = before.launches;
	after.warmup = before.warmup;
	after.samples = before.samples;
	if (kb_device_kind_of(kb_result_device(subject)) != kb_device_kind_of(kb_result_device(rerun))) {
		kb_protocol_forget_device(&before);
		kb_protocol_forget_device(&after);
	}
	return subject->plan.protocol.method == 0 || kb_fields_equal(&before, &after, kb_protocol_fields)
	               ? KB_OK
	               : kb_fail(err, KB_ECLAIM, "\"protocol\" is not the same in the rerun, apart from its counts");
}

/* Otherwise launches could be dropped from a rerun unseen. */
static kb_status check_changes(kb_result *subject, const kb_result *rerun, kb_error *err)
{
	kb_texts found = kb_rerun_changes(&subject->plan.protocol, &rerun->plan.protocol, &subject->arena);
	bool same = found.count == rerun->changed.count;

	KB_PASS(kb_arena_check(&subject->arena, err));
	for (size_t i = 0; same && i < found.count; i++)
		same = kb_text_equal(found.items[i], rerun->changed.items[i]);
	return same ? KB_OK
	            : kb_fail(err, KB_ECLAIM,
	                      "\"changed\" does not list the rerun's changes to launches, warmup and samples");
}

static kb_status load_subject(kb_result *out, const kb_result *rerun, const kb_fileset *files, kb_error *err)
{
	static const kb_field replayed[] = {
	        KB_FIELD(kb_plan, seed, "seed"),
	        KB_FIELD(kb_plan, implementation, "implementation"),
	        KB_OBJECT(kb_plan, workload, kb_workload_fields, "workload"),
	        KB_OBJECT(kb_plan, recipe, kb_recipe_fields, "recipe"),
	        KB_OBJECTS(kb_plan, pins, kb_pin_fields, "pins"),
	        KB_FIELD(kb_plan, executable, "executable"),
	};
	size_t digests;

	KB_PASS(kb_subject_check(rerun->subject, files, err));
	KB_PASS(kb_result_load(out, files, KB_SUBJECT, err));
	KB_PASS(kb_result_check_record(&digests, out, files, err));
	KB_PASS(kb_result_check_statistics(out, err));
	for (size_t i = 0; i < KB_COUNT(replayed); i++)
		if (!kb_field_equal(&out->plan, &rerun->plan, &replayed[i]))
			return kb_fail(err, KB_ECLAIM, "\"%s\" is not the same in the rerun", replayed[i].key);
	KB_PASS(check_protocol(out, rerun, err));
	return check_changes(out, rerun, err);
}

static kb_status check_figure(kb_maybe_number stated, const char *key, double computed, kb_error *err)
{
	/* Loose enough for another libm, or another way to the t quantile. */
	if (stated.is_set ? fabs(stated.value - computed) <= 1e-6 * computed : !isfinite(computed))
		return KB_OK;
	return kb_fail(err, KB_ECLAIM, "the \"%s\" is stated as %.9g, but the samples give %.9g", key,
	               kb_number_or_nan(stated), computed);
}

kb_status kb_estimate_check(kb_stated_estimate stated, const char *key, kb_estimate computed, kb_error *err)
{
	KB_PASS(check_figure(stated.value, key, computed.value, err));
	KB_PASS(check_figure(stated.low, "low", computed.low, err));
	return check_figure(stated.high, "high", computed.high, err);
}

kb_status kb_attestation_check(bool *on_other_hardware, const kb_result *rerun, const kb_fileset *files, kb_error *err)
{
	kb_comparison *found = NULL;
	kb_result subject = {0};
	const char *verdict;
	kb_status rc;

	if (rerun->rule != KB_VERDICT_RULE)
		return kb_fail(err, KB_EVERSION, "the verdict follows a rule newer than this kbundle; upgrade it");
	rc = load_subject(&subject, rerun, files, err);
	KB_TRY(kb_within(rc, err, "subject"));
	KB_TRY(kb_results_compare(&found, &subject, rerun, err));
	*on_other_hardware = !kb_devices_match(kb_result_device(&subject), kb_result_device(rerun));
	verdict = kb_verdict_name(found->verdict, true);
	if (!kb_text_equal(kb_text_or(rerun->verdict, NULL), verdict))
		KB_TRY(kb_fail(err, KB_ECLAIM, "the stated verdict is false: the two runs give %s",
		               kb_text_or(verdict, "none")));
	rc = kb_estimate_check(rerun->ratio, "ratio", (kb_estimate){found->ratio, found->low, found->high}, err);
done:
	kb_comparison_free(found);
	kb_result_dispose(&subject);
	return rc;
}
