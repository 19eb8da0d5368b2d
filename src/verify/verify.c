#include "archive/bag.h"
#include "archive/fileset.h"
#include "archive/layout.h"
#include "base/buf.h"
#include "base/digest.h"
#include "base/error.h"
#include "base/format.h"
#include "base/json.h"
#include "base/text.h"
#include "checkout/reference.h"
#include "compare/code.h"
#include "compare/peaks.h"
#include "model/result.h"
#include "model/samples.h"
#include "proof/proof.h"
#include "verify/attestation.h"
#include "verify/bundle.h"
#include "verify/collection.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { ID_DIGITS_MIN = 32 };

enum { CONTENTS, SIGNATURE, VOUCHED, DESCRIPTION, PROOF, DIGESTS, STATISTICS, VERDICT };
/* A collection has these in place of the last ones. */
enum { MEMBERS = PROOF, MEMBERS_PROOF, TABLE, CLAIMS };

static const char *const check_names[] = {"contents",  "signature",      "vouched by", "description",
                                          "git proof", "record digests", "statistics", "verdict"};

static void audit_start(kb_audit *audit)
{
	memset(audit, 0, sizeof *audit);
	audit->count = VERDICT;
	for (size_t i = 0; i < KB_COUNT(check_names); i++)
		audit->checks[i].name = check_names[i];
}

static void KB_PRINTF(3) report(kb_check *check, kb_outcome outcome, const char *format, ...)
{
	char raw[sizeof check->detail];
	va_list args;

	va_start(args, format);
	kb_vformat(raw, sizeof raw, format, args);
	va_end(args);
	check->outcome = outcome;
	kb_escape(check->detail, sizeof check->detail, raw);
}

/* Pass `rc` on, and enter it in the audit if it is a failure. */
static kb_status enter(kb_check *check, kb_status rc, const kb_error *err)
{
	if (rc != KB_OK)
		report(check, kb_status_is_failure(rc) ? KB_CHECK_FAILED : KB_CHECK_ERROR, "%s", err->message);
	return rc;
}

static const char *id_digits(const char *id)
{
	return strncasecmp(id, "sha256:", 7) == 0 ? id + 7 : id;
}

kb_status kb_trust_check(const kb_trust *trust, kb_error *err)
{
	const char *digits;
	size_t len;

	if (trust == NULL || trust->id == NULL)
		return KB_OK;
	digits = id_digits(trust->id);
	len = strspn(digits, "0123456789abcdefABCDEF");
	if (digits[len] != '\0' || len < ID_DIGITS_MIN || len > KB_SHA256_HEX)
		return kb_fail(err, KB_EINPUT,
		               "%s: is no id; give sha256: and at least the first %d of its 64 hex digits", trust->id,
		               ID_DIGITS_MIN);
	return KB_OK;
}

static kb_status check_trust(kb_check *check, kb_bundle *self, const kb_trust *trust, kb_error *err)
{
	const char *digits = trust->id != NULL ? id_digits(trust->id) : NULL;
	const kb_pubkey *key = trust->key;

	if (digits != NULL && strncasecmp(digits, id_digits(self->id), strlen(digits)) != 0)
		return kb_fail(err, KB_ETRUST, "has the id %s, not the expected %s", self->id, trust->id);
	/* A key's id is a label that anyone can copy, so the keys themselves are compared. */
	if (key != NULL && memcmp(key->key, self->signer.key, sizeof key->key) != 0)
		return kb_fail(err, KB_ETRUST, "is signed by key %s (%s), not by the expected %s (%s)", self->signer.id,
		               self->signer.base64, key->id, key->base64);
	self->vouched = digits != NULL || key != NULL;
	if (!self->vouched)
		report(check, KB_CHECK_NONE, "nobody: no id or key was given");
	else
		report(check, KB_CHECK_PASSED, "the %s%s%s that you gave", digits != NULL ? "id" : "",
		       digits != NULL && key != NULL ? " and the " : "", key != NULL ? "key" : "");
	return KB_OK;
}

/* `rc` is how reading the files ended. */
static kb_status check_bag(kb_audit *audit, kb_bundle *self, const kb_trust *trust, kb_status rc, kb_error *err)
{
	kb_fileset *files = &self->files;
	kb_check *checks = audit->checks;

	kb_bag_id(self->id, files);
	kb_bag_id(audit->id, files);
	if (files->ignored > 0)
		snprintf(audit->note, sizeof audit->note, "ignored %zu macOS file%s, such as %s", files->ignored,
		         kb_plural(files->ignored), files->first_ignored);
	KB_PASS(enter(&checks[CONTENTS], rc == KB_OK ? kb_bag_check_contents(files, false, err) : rc, err));
	report(&checks[CONTENTS], KB_CHECK_PASSED, "%zu files, as the manifests list them", files->count);
	KB_PASS(enter(&checks[SIGNATURE], kb_bag_check_signature(&self->signer, files, err), err));
	report(&checks[SIGNATURE], KB_CHECK_PASSED, "made by key %s", self->signer.id);
	KB_PASS(enter(&checks[VOUCHED], check_trust(&checks[VOUCHED], self, trust, err), err));
	audit->vouched = self->vouched;
	return KB_OK;
}

/* `supplied` says that a clone has proven the files that are pinned by reference. */
static void report_proof(kb_check *check, kb_proof proof, const json_t *pins, bool supplied)
{
	size_t proven = proof.proven + (supplied ? proof.referenced : 0), stated = supplied ? 0 : proof.referenced,
	       commits = 0, i;
	kb_buf text = {0};
	char where[64] = "";
	json_t *pin;

	json_array_foreach (pins, i, pin)
		if (json_object_get(pin, "commit") != NULL && commits++ == 0)
			snprintf(where, sizeof where, "commit %s", kb_json_text(pin, "commit"));
	if (commits > 1)
		snprintf(where, sizeof where, "the commits of %zu repositories", commits);
	if (proven > 0)
		kb_buf_printf(&text, "%zu file%s in %s", proven, kb_plural(proven), where);
	if (proven > proof.proven)
		kb_buf_printf(&text, ", %zu of them supplied by the clone", proof.referenced);
	if (stated > 0)
		kb_buf_printf(
		        &text,
		        "%sthe pin is stated but not proven: %zu file%s left out, by reference to %s; give a clone with --repo",
		        proven > 0 ? "; " : "", stated, kb_plural(stated), proven > 0 ? "a commit" : where);
	if (proof.unproven > 0 && text.len > 0)
		kb_buf_printf(&text, "; %zu more declared unproven", proof.unproven);
	else if (proof.unproven > 0)
		kb_buf_printf(&text, "%zu file%s, all declared unproven", proof.unproven, kb_plural(proof.unproven));
	report(check,
	       proven == 0                   ? KB_CHECK_NONE
	       : stated + proof.unproven > 0 ? KB_CHECK_PARTIAL
	                                     : KB_CHECK_PASSED,
	       "%s", text.len > 0 ? text.data : "there are no sources");
	kb_buf_dispose(&text);
}

static kb_status check_proof(kb_check *check, kb_proof *proof, const kb_result *result, const kb_fileset *files,
                             const char *const *clones, kb_error *err)
{
	const json_t *pins = json_object_get(result->meta, "pins"),
	             *executable = json_object_get(result->meta, "executable");
	bool supplied = clones != NULL && *clones != NULL;

	KB_PASS(kb_proof_check(proof, files, pins, executable, err));
	KB_PASS(kb_result_check_sources(result, files, err));
	if (supplied)
		KB_PASS(kb_references_supply(pins, executable, clones, NULL, err));
	report_proof(check, *proof, pins, supplied);
	return KB_OK;
}

static void report_description(kb_check *check, const kb_result *result)
{
	bool passed = kb_text_equal(kb_result_status(result), "passed");

	if (json_is_true(json_object_get(result->meta, "builtOnly"))) {
		report(check, KB_CHECK_PASSED, "only built, for %s; nothing was run, and the output is unchecked",
		       kb_json_text(kb_result_device(result), "architecture"));
		return;
	}

	report(check, KB_CHECK_PASSED, "%s %s on %s%s; %s %s%s", kb_json_text(result->meta, "origin"),
	       kb_json_text(result->meta, "kind"), kb_result_on_cpu(result) ? "the CPU " : "",
	       kb_json_text(kb_result_device(result), "name"), passed ? "output" : "the run ended in",
	       passed ? kb_result_correctness(result) : kb_result_status(result),
	       kb_json_at(result->meta, "inferred.sources") != NULL ? "; its link to the sources is inferred" : "");
}

static void report_statistics(kb_check *check, const kb_result *result)
{
	const kb_samples *samples = &result->samples;

	if (samples->launches > 0)
		report(check, KB_CHECK_PASSED, "recomputed from %zu sample%s in %zu launch%s", samples->count,
		       kb_plural(samples->count), samples->launches, samples->launches == 1 ? "" : "es");
	else if (kb_json_at(result->record, "run.spec.timing") != NULL)
		report(check, KB_CHECK_NONE, "only a summary is stored, with no samples to check it against");
	else
		report(check, KB_CHECK_NONE, "there is no timing");
}

static kb_status check_run(kb_audit *audit, kb_bundle *self, const char *const *clones, kb_error *err)
{
	const kb_fileset *files = &self->files;
	kb_result *result = &self->result;
	kb_check *checks = audit->checks;
	const char *verdict;
	size_t digests;

	KB_PASS(enter(&checks[DESCRIPTION], kb_result_load(result, files, KB_PAYLOAD, err), err));
	KB_PASS(enter(&checks[DESCRIPTION], kb_code_check(result->meta, files, err), err));
	report_description(&checks[DESCRIPTION], result);
	audit->count += kb_json_is(result->meta, "kind", "attestation");
	KB_PASS(enter(&checks[PROOF], check_proof(&checks[PROOF], &self->proof, result, files, clones, err), err));
	KB_PASS(enter(&checks[DIGESTS], kb_result_check_record(&digests, result, files, err), err));
	report(&checks[DIGESTS], KB_CHECK_PASSED, "%zu recomputed; the run is %s", digests, result->run_digest);
	KB_PASS(enter(&checks[STATISTICS], kb_result_check_statistics(result, err), err));
	report_statistics(&checks[STATISTICS], result);
	if (audit->count == VERDICT)
		return KB_OK;
	KB_PASS(enter(&checks[VERDICT], kb_attestation_check(self, err), err));
	verdict = kb_json_text(result->meta, "verdict.result");
	report(&checks[VERDICT], KB_CHECK_PASSED, "recomputed as %s, for %s",
	       verdict[0] != '\0' ? verdict : "none, since the rerun failed", kb_json_text(result->meta, "subject.id"));
	return KB_OK;
}

static void report_members(kb_check *checks, const kb_bundle *self, bool supplied)
{
	size_t passed = 0, sampled = 0, proven = 0, partly = 0, count = self->member_count;

	for (size_t i = 0; i < count; i++) {
		const kb_bundle *member = &self->members[i];
		size_t found = member->proof.proven + (supplied ? member->proof.referenced : 0);

		passed += kb_text_equal(member->info.status, "passed");
		sampled += member->result.samples.launches > 0;
		proven +=
		        found > 0 && found == member->proof.proven + member->proof.unproven + member->proof.referenced;
		partly += found > 0;
	}
	report(&checks[MEMBERS], KB_CHECK_PASSED, "%zu, each checked as a bundle; %zu passed, and %zu have samples",
	       count, passed, sampled);
	report(&checks[MEMBERS_PROOF],
	       proven == count ? KB_CHECK_PASSED
	       : partly > 0    ? KB_CHECK_PARTIAL
	                       : KB_CHECK_NONE,
	       "%zu of %zu members have all their sources proven", proven, count);
}

static kb_status check_collection(kb_audit *audit, kb_bundle *self, const char *const *clones, kb_error *err)
{
	static const char *const names[] = {"members", "git proof", KB_TABLE, "claims"};
	kb_check *checks = audit->checks;

	for (audit->count = MEMBERS; audit->count <= CLAIMS; audit->count++)
		checks[audit->count].name = names[audit->count - MEMBERS];
	KB_PASS(enter(&checks[MEMBERS], kb_collection_open_members(self, clones, err), err));
	self->info = kb_collection_info(self);
	report(&checks[DESCRIPTION], KB_CHECK_PASSED, "%s%s, on %s%s",
	       self->info.subject[0] != '\0' ? "attestation of " : "collection", self->info.subject,
	       self->info.on_cpu ? "the CPU " : "", self->info.device);
	report_members(checks, self, clones != NULL && *clones != NULL);
	KB_PASS(enter(&checks[TABLE], kb_collection_check_table(self, err), err));
	report(&checks[TABLE], KB_CHECK_PASSED, "written again from the members");
	KB_PASS(enter(&checks[CLAIMS], kb_collection_check_claims(self, err), err));
	if (self->info.claims > 0)
		report(&checks[CLAIMS], KB_CHECK_PASSED, "%zu recomputed", self->info.claims);
	else
		report(&checks[CLAIMS], KB_CHECK_NONE, "there are none");
	return KB_OK;
}

static kb_info info_of(const kb_bundle *self)
{
	const kb_result *result = &self->result;
	const char *verdict = kb_json_text(result->meta, "verdict.result");
	bool has_sources = self->proof.proven + self->proof.unproven > 0 && self->proof.referenced == 0;

	return (kb_info){
	        .id = self->id,
	        .kind = kb_json_text(result->meta, "kind"),
	        .name = kb_json_text(result->meta, "name"),
	        .title = kb_result_title(result),
	        .status = kb_result_status(result),
	        .correctness = kb_result_correctness(result),
	        .evidence = has_sources && result->samples.launches > 0 && kb_result_is_measured(result)
	                            ? "reproducible"
	                            : "reported",
	        .run_digest = result->run_digest,
	        .device = kb_json_text(kb_result_device(result), "name"),
	        .on_cpu = kb_result_on_cpu(result),
	        .figures = kb_result_figures(result),
	        .collection = self->collection != NULL ? self->collection->id : "",
	        .has_code = json_array_size(json_object_get(result->meta, "code")) > 0,
	        .verdict = json_object_get(result->meta, "verdict") == NULL ? ""
	                   : verdict[0] != '\0'                             ? verdict
	                                                                    : "failed",
	        .subject = kb_json_text(result->meta, "subject.id"),
	        .calibration = kb_result_calibration(result),
	        .has_impossible_calibration =
	                kb_peaks_rule_out(NULL, kb_result_calibration(result), kb_result_device(result)),
	        .outruns_memory_bus = kb_peaks_bus_is_outrun(NULL, result),
	};
}

static kb_status check_payload(kb_audit *audit, kb_bundle *self, const char *const *clones, kb_error *err)
{
	bool is_collection;

	KB_PASS(enter(&audit->checks[DESCRIPTION], kb_collection_load(&is_collection, self, err), err));
	if (is_collection)
		return check_collection(audit, self, clones, err);
	KB_PASS(check_run(audit, self, clones, err));
	self->info = info_of(self);
	return KB_OK;
}

kb_status kb_payload_check(kb_result *out, const kb_fileset *files, kb_error *err)
{
	kb_bundle borrowed = {.path = strdup(""), .files = *files};
	kb_audit audit;
	kb_status rc;

	audit_start(&audit);
	rc = borrowed.path != NULL ? check_payload(&audit, &borrowed, NULL, err) : kb_fail_memory(err);
	*out = borrowed.result;
	borrowed.result = (kb_result){0};
	borrowed.files = (kb_fileset){0};
	kb_bundle_dispose(&borrowed);
	return rc;
}

static kb_status check_all(kb_bundle *self, kb_audit *audit, const kb_trust *trust, kb_status read, kb_error *err)
{
	KB_PASS(check_bag(audit, self, trust, read, err));
	KB_PASS(check_payload(audit, self, trust->clones, err));
	kb_payload_mark_executable(&self->files, self->result.meta);
	return KB_OK;
}

kb_status kb_bundle_check(kb_bundle *self, const kb_trust *trust, kb_error *err)
{
	kb_audit unused;

	audit_start(&unused);
	return check_all(self, &unused, trust, KB_OK, err);
}

kb_status kb_bundle_open(kb_bundle **out, kb_audit *audit, const char *path, const kb_trust *trust, kb_error *err)
{
	kb_bundle *self = calloc(1, sizeof *self);
	kb_audit unused;
	kb_status rc;

	*out = NULL;
	if (audit == NULL)
		audit = &unused;
	audit_start(audit);
	if (self == NULL || (self->path = strdup(path)) == NULL)
		KB_TRY(kb_fail_memory(err));
	self->files.want = kb_result_want;
	KB_TRY(kb_trust_check(trust, err));
	KB_TRY(check_all(self, audit, trust != NULL ? trust : &(kb_trust){0}, kb_fileset_read(&self->files, path, err),
	                 err));
	*out = self;
	return KB_OK;
done:
	kb_bundle_free(self);
	return kb_within(rc, err, "%s", path);
}

const kb_info *kb_bundle_info(const kb_bundle *bundle)
{
	return &bundle->info;
}

void kb_bundle_dispose(kb_bundle *self)
{
	for (size_t i = 0; i < self->member_count; i++)
		kb_bundle_dispose(&self->members[i]);
	free(self->members);
	free(self->claims);
	json_decref(self->subject);
	kb_result_dispose(&self->result);
	kb_fileset_dispose(&self->files);
	free(self->path);
}

void kb_bundle_free(kb_bundle *bundle)
{
	if (bundle != NULL)
		kb_bundle_dispose(bundle);
	free(bundle);
}
