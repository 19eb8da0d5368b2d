/* The checks of a collection, or of an attestation of one, whose members are then attestations of that one's. */
#include "archive/layout.h"
#include "base/index.h"
#include "base/platform.h"
#include "model/paths.h"
#include "stats/calibration.h"
#include "verify/attestation.h"
#include "verify/bundle.h"
#include "verify/checks.h"
#include "verify/claim.h"
#include "verify/contents.h"
#include "verify/derived.h"
#include "verify/readme.h"
#include "verify/table.h"

#include <stdio.h>

/* Set `*found`, and if the bundle is a collection, its listing. */
static kb_status load_listing(bool *found, kb_bundle *self, kb_error *err)
{
	json_t *document = NULL;
	kb_status rc = KB_OK;

	*found = false;
	if (kb_fileset_find(&self->files, KB_PAYLOAD KB_RECORD) != NULL)
		return KB_OK;
	KB_PASS(kb_document_load(&document, &self->files, KB_PAYLOAD, KB_DESCRIPTION, err));
	if ((*found = json_object_get(document, "members") != NULL))
		rc = self->collection != NULL ? kb_fail(err, KB_ECLAIM, "is itself a collection")
		                              : kb_collection_read(&self->listing, document, KB_PAYLOAD, err);
	json_decref(document);
	return rc;
}

typedef struct {
	kb_bundle *collection;
	kb_trust trust;
} opening;

/* Its list of files is dropped afterwards, since a thousand members may each list the same thousands of sources. */
static kb_status open_member(size_t index, void *context, kb_error *err)
{
	const opening *self = context;
	const kb_bundle *collection = self->collection;
	kb_bundle *member = &collection->members[index];
	bool is_collection;
	kb_audit unused;
	kb_status rc;

	member->collection = collection;
	member->entry = &collection->listing.members.items[index];
	if (asprintf(&member->path, "%s: %s", collection->path, member->entry->name) < 0) {
		member->path = NULL;
		return kb_fail_memory(err);
	}
	KB_TRY(kb_cancel_check(err));
	KB_TRY(kb_checklist_run(&unused, 0, kb_bag_checks, member, &self->trust, err));
	KB_TRY(load_listing(&is_collection, member, err));
	KB_TRY(kb_check_run(&unused, member, &self->trust, err));
	member->vouched = collection->vouched;
	if (!kb_text_equal(member->entry->name, member->info.name))
		rc = kb_fail(err, KB_ECLAIM, "is really called %s", member->info.name);
done:
	kb_fileset_dispose(&member->files);
	return kb_within(rc, err, "member %s", member->entry->name);
}

/* From each id to its member's number. */
static kb_status index_members(kb_index *out, const kb_collection *listing, kb_error *err)
{
	KB_EACH (entry, listing->members) {
		if (kb_index_has(out, entry->id))
			return kb_fail(err, KB_ECLAIM, "member %s: is listed twice", entry->name);
		KB_PASS(kb_index_set(out, entry->id, (size_t)(entry - listing->members.items), err));
	}
	return KB_OK;
}

static kb_status open_members(kb_bundle *self, const kb_trust *trust, kb_error *err)
{
	size_t count = self->listing.members.count;
	opening all = {self, {.clones = trust->clones}};
	kb_index ids = {0};
	kb_status rc = index_members(&ids, &self->listing, err);

	kb_index_dispose(&ids);
	KB_PASS(rc);
	if ((self->members = kb_arena_alloc(&self->listing.arena, count, sizeof *self->members)) == NULL)
		return kb_fail_memory(err);
	self->member_count = count;
	if (!kb_trust_has_clones(trust))
		return kb_parallel(count, open_member, &all, err);
	/* Opening a clone sets options that all of libgit2 shares. */
	for (size_t i = 0; i < count; i++)
		KB_PASS(open_member(i, &all, err));
	return KB_OK;
}

static const char *describe_noise(kb_bundle *self)
{
	size_t noisy = 0, untold = 0;
	kb_buf words = {0};

	for (const kb_bundle *member = self->members; member < self->members + self->member_count; member++) {
		noisy += member->info.is_too_noisy;
		untold += !member->info.is_too_noisy && member->info.evidence_caution[0] != '\0';
	}
	if (noisy > 0)
		kb_buf_printf(&words, "%zu of %zu runs too noisy for their margin", noisy, self->member_count);
	if (untold > 0)
		kb_buf_printf(&words, "%s%zu of %zu runs with too few launches to tell their noise",
		              noisy > 0 ? ", and " : "", untold, self->member_count);
	return kb_text_or(kb_arena_take(&self->listing.arena, &words), "");
}

static kb_info info_of(kb_bundle *self)
{
	const kb_collection *listing = &self->listing;
	kb_correctness worst = KB_OUTPUT_PASSED;
	kb_info info = self->members[0].info;

	for (const kb_bundle *member = self->members; member < self->members + self->member_count; member++) {
		if (kb_result_correctness(&member->result) > worst)
			worst = kb_result_correctness(&member->result);
		info.on_cpu |= member->info.on_cpu;
		info.is_self_timed |= member->info.is_self_timed;
		info.is_self_checked |= member->info.is_self_checked;
		if (!kb_text_equal(info.overrides, member->info.overrides))
			info.overrides = "not the same in all members";
		info.has_code |= member->info.has_code;
		info.has_impossible_calibration |= member->info.has_impossible_calibration;
		info.has_excessive_speedup |= member->info.has_excessive_speedup;
		info.outruns_memory_bus |= member->info.outruns_memory_bus;
		info.is_too_noisy |= member->info.is_too_noisy;
		if (kb_text_equal(info.status, kb_run_status_names[KB_RUN_PASSED]))
			info.status = member->info.status;
		if (kb_text_equal(member->info.evidence, "reported"))
			info.evidence = member->info.evidence;
		if (!kb_text_equal(info.device, member->info.device))
			info.device = "several";
	}
	info.id = self->id;
	info.kind = kb_kind_names[listing->kind];
	info.name = listing->name;
	info.title = kb_text_or(listing->title, listing->name);
	info.correctness = kb_correctness_names[worst];
	info.run_digest = info.collection = info.verdict = info.rates = "";
	info.evidence_caution = describe_noise(self);
	info.figures = KB_NO_FIGURES;
	info.time_ns = info.flops_per_second = info.bytes_per_second = NAN;
	info.is_authors_own = listing->subject != NULL && kb_subject_has_signer(&self->files);
	info.calibration = KB_CALIBRATION_NONE;
	info.members = self->member_count;
	info.claims = listing->claims.count;
	info.subject = kb_text_or(listing->subject, "");
	return info;
}

static kb_status check_members(kb_check *line, kb_bundle *self, const kb_trust *trust, kb_error *err)
{
	size_t passed = 0, sampled = 0;

	KB_PASS(open_members(self, trust, err));
	self->info = info_of(self);
	self->authors = self->listing.authors;
	self->license = self->listing.license;
	for (size_t i = 0; i < self->member_count; i++) {
		passed += kb_bundle_has_passed(&self->members[i]);
		sampled += self->members[i].result.samples.launches > 0;
	}
	/* The line before, the description, names the members' device. */
	kb_check_report(line - 1, KB_CHECK_PASSED, "%s%s, on %s%s",
	                self->listing.subject != NULL ? "attestation of " : "collection", self->info.subject,
	                self->info.on_cpu ? "the CPU " : "", self->info.device);
	kb_check_report(line, KB_CHECK_PASSED, "%zu, each checked as a bundle; %zu passed, and %zu have samples",
	                self->member_count, passed, sampled);
	return kb_arena_check(&self->listing.arena, err);
}

/* Each member's own check has made the proof. */
static kb_status count_proofs(kb_check *line, kb_bundle *self, const kb_trust *trust, kb_error *err)
{
	size_t proven = 0, partly = 0;

	(void)err;
	for (size_t i = 0; i < self->member_count; i++) {
		kb_proof proof = self->members[i].proof;
		size_t found = proof.proven + (kb_trust_has_clones(trust) ? proof.referenced : 0);

		proven += found > 0 && found == proof.proven + proof.unproven + proof.referenced;
		partly += found > 0;
	}
	kb_check_report(line,
	                proven == self->member_count ? KB_CHECK_PASSED
	                : partly > 0                 ? KB_CHECK_PARTIAL
	                                             : KB_CHECK_NONE,
	                "%zu of %zu members have all their sources proven", proven, self->member_count);
	return KB_OK;
}

static kb_status check_table(kb_check *line, kb_bundle *self, const kb_trust *trust, kb_error *err)
{
	kb_buf table = {0};
	kb_status rc;

	(void)trust;
	kb_table_write_header(&table);
	for (size_t i = 0; i < self->member_count; i++)
		kb_table_write_row(&table, &self->members[i]);
	KB_TRY(kb_derived_check_text(&self->files, KB_PAYLOAD KB_TABLE, &table, "the members", err));
	kb_check_report(line, KB_CHECK_PASSED, "written again from the members");
done:
	kb_buf_dispose(&table);
	return rc;
}

static kb_status check_claim(kb_claim *out, const kb_stated_claim *stated, const kb_bundle *const *members,
                             kb_collection *listing, kb_error *err)
{
	static const kb_field named[] = {KB_FIELD(kb_stated_claim, hardware, "hardware"),
	                                 KB_FIELD(kb_stated_claim, work, "work")};
	kb_stated_claim found = *stated;
	const char *wrong;
	kb_status rc;

	KB_PASS(kb_error_blame(kb_claim_resolve(&found, members, listing->members.count, &listing->arena, err),
	                       KB_ECLAIM, err));
	kb_claim_present(out, &found, NULL);
	KB_TRY(kb_estimate_check(stated->figure, "value", out->stored, err));
	wrong = found.margin != stated->margin ? "margin" : found.problems != stated->problems ? "problems" : NULL;
	for (size_t i = 0; i < KB_COUNT(named); i++)
		if (!kb_field_equal(&found, stated, &named[i]))
			wrong = named[i].key;
	if (found.cases.count != stated->cases.count ||
	    (found.cases.count > 0 &&
	     memcmp(found.cases.items, stated->cases.items, found.cases.count * sizeof *found.cases.items) != 0))
		wrong = "cases";
	if (wrong != NULL)
		rc = kb_fail(err, KB_ECLAIM, "\"%s\" does not follow from the members", wrong);
done:
	return kb_within(rc, err, "%s", out->label);
}

/* Only the subject's own check ties its cases to its names, but they must at least be its members. */
static bool has_valid_cases(const kb_stated_claim *claim, size_t count)
{
	KB_EACH (one, claim->cases)
		for (kb_role role = KB_IMPLEMENTATION; role < kb_claim_roles(claim); role++)
			if (one->members[role] >= count)
				return false;
	return claim->cases.count > 0;
}

static kb_status check_outcome(kb_claim *out, const kb_stated_claim *stated, const kb_stated_claim *claim,
                               const kb_bundle *const *reruns, size_t count, kb_error *err)
{
	kb_claim_test test;
	kb_status rc;

	if (!has_valid_cases(claim, count) || !kb_text_equal(stated->label, claim->label))
		KB_TRY(kb_fail(err, KB_ECLAIM, "is not the subject's claim"));
	KB_TRY(kb_claim_evaluate(&test, claim, reruns, err));
	kb_claim_present(out, claim, &test);
	if (!kb_text_equal(stated->outcome, kb_claim_outcome_name(test.outcome)))
		KB_TRY(kb_fail(err, KB_ECLAIM, "the stated outcome is false: the reruns give \"%s\"",
		               kb_claim_outcome_name(test.outcome)));
	rc = kb_estimate_check(stated->figure, "value", test.estimate, err);
done:
	return kb_within(rc, err, "%s", stated->label);
}

static kb_status load_subject(kb_bundle *self, kb_error *err)
{
	json_t *document;
	kb_status rc;

	KB_PASS(kb_subject_check(self->listing.subject, &self->files, err));
	KB_PASS(kb_document_load(&document, &self->files, KB_SUBJECT, KB_DESCRIPTION, err));
	rc = kb_collection_read(&self->subject, document, KB_SUBJECT, err);
	json_decref(document);
	KB_PASS(rc);
	if (self->subject.kind != KB_KIND_COLLECTION || self->subject.claims.count != self->listing.claims.count)
		return kb_fail(err, KB_ECLAIM, "the claims are not the subject's");
	return KB_OK;
}

/* Put each rerun in the place of the member that it is about. */
static kb_status place_reruns(const kb_bundle **places, const kb_bundle *self, kb_error *err)
{
	kb_index ids = {0};
	kb_status rc;

	KB_TRY(index_members(&ids, &self->subject, err));
	for (const kb_bundle *rerun = self->members; rerun < self->members + self->member_count; rerun++) {
		size_t place = kb_index_get(&ids, rerun->info.subject);

		if (!kb_index_has(&ids, rerun->info.subject) || places[place] != NULL)
			KB_TRY(kb_fail(err, KB_ECLAIM, "member %s: is not the one rerun of a member of the subject",
			               rerun->info.name));
		places[place] = rerun;
	}
done:
	kb_index_dispose(&ids);
	return rc;
}

/* Without its entry, an older kbundle would judge "up to" as a geometric mean. */
static kb_status check_requirements(const kb_collection *listing, const kb_stated_claims *claims, kb_error *err)
{
	kb_texts needed = kb_claims_requirements(claims);

	KB_EACH (entry, needed)
		if (!kb_texts_have(&listing->requirements, *entry))
			return kb_fail(err, KB_ECLAIM, "\"requires\" lacks \"%s\", which these claims need", *entry);
	return listing->requirements.count == needed.count
	               ? KB_OK
	               : kb_fail(err, KB_ECLAIM, "\"requires\" has more than these claims need");
}

static kb_status check_claims(kb_check *line, kb_bundle *self, const kb_trust *trust, kb_error *err)
{
	kb_collection *listing = &self->listing;
	bool is_rerun = listing->kind == KB_KIND_ATTESTATION;
	const kb_bundle **runs;
	size_t count;

	(void)trust;
	if (is_rerun)
		KB_PASS(load_subject(self, err));
	KB_PASS(check_requirements(listing, &(is_rerun ? &self->subject : listing)->claims, err));
	count = (is_rerun ? &self->subject : listing)->members.count;
	self->claims = kb_arena_alloc(&listing->arena, listing->claims.count, sizeof *self->claims);
	if ((runs = kb_arena_alloc(&listing->arena, count, sizeof(const kb_bundle *))) == NULL || self->claims == NULL)
		return kb_fail_memory(err);
	if (is_rerun)
		KB_PASS(place_reruns(runs, self, err));
	for (size_t i = 0; !is_rerun && i < count; i++)
		runs[i] = &self->members[i];
	for (size_t i = 0; i < listing->claims.count; i++)
		KB_PASS(is_rerun ? check_outcome(&self->claims[i], &listing->claims.items[i],
		                                 &self->subject.claims.items[i], runs, count, err)
		                 : check_claim(&self->claims[i], &listing->claims.items[i], runs, listing, err));
	if (listing->claims.count > 0)
		kb_check_report(line, KB_CHECK_PASSED, "%zu recomputed", listing->claims.count);
	else
		kb_check_report(line, KB_CHECK_NONE, "there are none");
	return KB_OK;
}

static kb_status count_recipes(kb_check *line, kb_bundle *self, const kb_trust *trust, kb_error *err)
{
	size_t count = 0, stated = 0, overridden = 0;

	(void)trust, (void)err;
	for (const kb_bundle *member = self->members; member < self->members + self->member_count; member++) {
		count += member->result.plan.recipe.runner != NULL;
		stated += member->is_recipe_stated;
		overridden += member->info.overrides[0] != '\0';
	}
	kb_check_report(line,
	                stated == count ? KB_CHECK_NONE
	                : stated > 0    ? KB_CHECK_PARTIAL
	                                : KB_CHECK_PASSED,
	                "%zu of %zu follow from their specs, %zu with overrides%s", count - stated, count, overridden,
	                stated > 0 ? "; the others are only stated, so give a clone with --repo" : "");
	return KB_OK;
}

static kb_status check_files(kb_check *line, kb_bundle *self, const kb_trust *trust, kb_error *err)
{
	const kb_file *index = kb_fileset_find(&self->files, KB_INDEX); /* the first release wrote none */
	kb_buf readme = {0};
	kb_status rc;

	(void)trust;
	kb_readme_write_collection(&readme, &self->listing, index != NULL);
	KB_TRY(kb_derived_check_text(&self->files, KB_README, &readme, KB_DESCRIPTION, err));
	if (index != NULL)
		KB_TRY(kb_contents_check(index, &self->listing, &self->files, err));
	kb_check_report(line, KB_CHECK_PASSED, "README.txt%s written again", index != NULL ? " and index.txt" : "");
done:
	kb_buf_dispose(&readme);
	return rc;
}

static const kb_checker collection_checks[] = {
        {"members", check_members, NULL},
        {"git proof", count_proofs, NULL},
        {KB_TABLE, check_table, NULL},
        {"claims", check_claims, NULL},
        {"recipe", count_recipes, NULL},
        {"derived files", check_files, NULL},
        {0},
};

kb_status kb_check_payload(kb_audit *audit, kb_bundle *bundle, const kb_trust *trust, kb_error *err)
{
	bool is_collection;

	KB_PASS(kb_check_enter(&audit->checks[KB_BAG_CHECKS], load_listing(&is_collection, bundle, err), err));
	if (!is_collection)
		return kb_check_run(audit, bundle, trust, err);
	kb_checklist_name(audit, KB_BAG_CHECKS + 1, collection_checks, bundle);
	return kb_checklist_run(audit, KB_BAG_CHECKS + 1, collection_checks, bundle, trust, err);
}
