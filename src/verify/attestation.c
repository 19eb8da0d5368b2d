#include "verify/attestation.h"

#include "archive/layout.h"
#include "archive/manifest.h"
#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "compare/comparability.h"
#include "compare/compare.h"
#include "proof/proof.h"
#include "spec/spec.h"
#include "stats/verdict.h"
#include "verify/bundle.h"

#include <math.h>
#include <stdio.h>

/* In the subject. Each is listed by the manifest before it. */
static const char *const carried[] = {KB_TAG_MANIFEST, KB_MANIFEST, KB_PAYLOAD KB_DESCRIPTION, KB_PAYLOAD KB_RECORD,
                                      KB_PAYLOAD KB_SAMPLES};

/* The keys of the protocol in which a rerun departs from its subject. NULL if memory ran out. */
static json_t *changes(const kb_result *subject, const kb_result *rerun)
{
	static const char *const keys[] = {"launches", "warmup", "samples"};
	const json_t *before = json_object_get(subject->meta, "protocol"),
	             *after = json_object_get(rerun->meta, "protocol");
	bool differs[KB_COUNT(keys)];

	if (!kb_result_has_protocol(subject))
		return json_pack("[s]", "protocol");
	for (size_t i = 0; i < KB_COUNT(keys); i++)
		differs[i] = !kb_json_equal(json_object_get(before, keys[i]), json_object_get(after, keys[i]));
	return json_pack("[s* s* s*]", differs[0] ? keys[0] : NULL, differs[1] ? keys[1] : NULL,
	                 differs[2] ? keys[2] : NULL);
}

kb_status kb_attestation_name(json_t *meta, const json_t *subject, kb_error *err)
{
	char name[NAME_MAX];
	kb_error ignored;

	snprintf(name, sizeof name, "%s" KB_RERUN_SUFFIX, kb_json_text(subject, "name"));
	return kb_json_set(
	        meta, "name",
	        json_string(kb_bundle_name_check(name, &ignored) == KB_OK ? name : kb_json_text(subject, "name")), err);
}

kb_status kb_subject_carry(kb_fileset *files, const kb_bundle *subject, kb_error *err)
{
	char path[PATH_MAX];
	kb_fileset own = {0};
	kb_status rc;

	KB_TRY(kb_bundle_files(&own, subject, err));
	for (size_t i = 0; i < KB_COUNT(carried); i++) {
		const kb_file *file = kb_fileset_find(&own, carried[i]);

		KB_TRY(kb_path_join(path, KB_SUBJECT, kb_path_name(carried[i]), err));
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
	KB_PASS(kb_subject_carry(files, subject, err));
	KB_PASS(kb_json_set(rerun->meta, "changed", changes(&subject->result, rerun), err));
	KB_PASS(kb_json_set(rerun->meta, "kind", json_string("attestation"), err));
	KB_PASS(kb_json_set(rerun->meta, "subject", json_pack("{ss}", "id", subject->id), err));
	return kb_json_set(rerun->meta, "verdict",
	                   json_pack("{si ss* so* so* so*}", "rule", KB_VERDICT_RULE, "result",
	                             kb_verdict_name(comparison->verdict, true), "ratio",
	                             kb_json_finite(comparison->ratio), "low", kb_json_finite(comparison->low), "high",
	                             kb_json_finite(comparison->high)),
	                   err);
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
	for (size_t i = 2; i < KB_COUNT(carried); i++)
		KB_TRY(find_carried(&file, files, carried[i], kb_manifest_find(&payload, carried[i]), err));
	rc = check_sources(&payload, files, err);
done:
	kb_manifest_dispose(&tags);
	kb_manifest_dispose(&payload);
	return rc;
}

/* Otherwise launches could be dropped from a rerun unseen. */
static kb_status check_changes(const kb_result *subject, const kb_result *rerun, kb_error *err)
{
	const json_t *stated = json_object_get(rerun->meta, "changed");
	json_t *found = changes(subject, rerun);
	kb_status rc = found != NULL ? KB_OK : kb_fail_memory(err);

	if (rc == KB_OK && json_array_size(found) + json_array_size(stated) > 0 && !kb_json_equal(found, stated))
		rc = kb_fail(err, KB_ECLAIM,
		             "\"changed\" does not list the rerun's changes to launches, warmup and samples");
	json_decref(found);
	return rc;
}

static kb_status load_subject(kb_result *out, const kb_result *rerun, const kb_fileset *files, kb_error *err)
{
	static const char *const replayed[] = {"seed", "implementation", "workload", "recipe", "pins", "executable"};
	size_t digests;

	KB_PASS(kb_subject_check(kb_json_text(rerun->meta, "subject.id"), files, err));
	KB_PASS(kb_result_load(out, files, KB_SUBJECT, err));
	KB_PASS(kb_result_check_record(&digests, out, files, err));
	KB_PASS(kb_result_check_statistics(out, err));
	for (size_t i = 0; i < KB_COUNT(replayed); i++)
		if (!kb_json_equal(kb_json_at(out->meta, replayed[i]), kb_json_at(rerun->meta, replayed[i])))
			return kb_fail(err, KB_ECLAIM, "\"%s\" is not the same in the rerun", replayed[i]);
	return check_changes(out, rerun, err);
}

kb_status kb_figure_check(const json_t *stated, const char *key, double computed, kb_error *err)
{
	double value = kb_json_number(stated, key);

	/* Loose enough for another libm, or another way to the t quantile. */
	if ((isnan(value) && !isfinite(computed)) || fabs(value - computed) <= 1e-6 * computed)
		return KB_OK;
	return kb_fail(err, KB_ECLAIM, "the \"%s\" is stated as %.9g, but the samples give %.9g", key, value, computed);
}

static kb_status check_verdict(const json_t *verdict, const kb_comparison *comparison, kb_error *err)
{
	const char *name = kb_verdict_name(comparison->verdict, true);

	if (!kb_json_is(verdict, "result", name != NULL ? name : ""))
		return kb_fail(err, KB_ECLAIM, "the stated verdict is false: the two runs give %s",
		               name != NULL ? name : "none");
	KB_PASS(kb_figure_check(verdict, "ratio", comparison->ratio, err));
	KB_PASS(kb_figure_check(verdict, "low", comparison->low, err));
	return kb_figure_check(verdict, "high", comparison->high, err);
}

kb_status kb_attestation_check(kb_bundle *rerun, kb_error *err)
{
	const kb_result *result = &rerun->result;
	kb_comparison *comparison = NULL;
	kb_result subject = {0};
	kb_status rc;

	if (kb_json_number(result->meta, "verdict.rule") != KB_VERDICT_RULE)
		return kb_fail(err, KB_EVERSION, "the verdict follows a rule newer than this kbundle; upgrade it");
	rc = load_subject(&subject, result, &rerun->files, err);
	KB_TRY(kb_within(rc, err, "subject"));
	KB_TRY(kb_results_compare(&comparison, &subject, result, err));
	rerun->on_other_hardware = !kb_devices_match(kb_result_device(&subject), kb_result_device(result));
	rc = check_verdict(json_object_get(result->meta, "verdict"), comparison, err);
done:
	kb_comparison_free(comparison);
	kb_result_dispose(&subject);
	return rc;
}
