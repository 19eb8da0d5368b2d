#include "verify/collection.h"

#include "archive/fileset.h"
#include "archive/layout.h"
#include "base/buf.h"
#include "base/digest.h"
#include "base/error.h"
#include "base/fields.h"
#include "base/platform.h"
#include "base/text.h"
#include "model/record.h"
#include "model/result.h"
#include "spec/spec.h"
#include "stats/calibration.h"
#include "verify/attestation.h"
#include "verify/bundle.h"
#include "verify/store.h"
#include "verify/table.h"

#include <float.h>
#include <stdlib.h>

#define FIGURE(name) \
	{ \
		.key = (name), .type = KB_FIELD_NUMBER, .high = DBL_MAX \
	}
#define COMMON_FIELDS \
	{.key = "kind", .type = KB_FIELD_TEXT, .required = true, .choices = "collection, attestation"}, \
	        {.key = "name", .type = KB_FIELD_TEXT, .required = true}, {.key = "title", .type = KB_FIELD_TEXT}, \
	        {.key = "authors", .type = KB_FIELD_TEXTS}, {.key = "license", .type = KB_FIELD_TEXT}, \
	{ \
		.key = "members", .type = KB_FIELD_OBJECTS, .required = true, .fields = kb_member_fields \
	}

static const kb_field collection_fields[] = {
        COMMON_FIELDS,
        {.key = "claims", .type = KB_FIELD_OBJECTS, .fallback = "[]", .fields = kb_claim_fields},
        {0},
};

static const kb_field subject_fields[] = {{.key = "id", .type = KB_FIELD_TEXT, .required = true}, {0}};

static const kb_field outcome_fields[] = {
        {.key = "label", .type = KB_FIELD_TEXT, .required = true},
        {.key = "outcome", .type = KB_FIELD_TEXT, .required = true},
        FIGURE("value"),
        FIGURE("low"),
        FIGURE("high"),
        {0},
};

static const kb_field attestation_fields[] = {
        COMMON_FIELDS,
        {.key = "subject", .type = KB_FIELD_OBJECT, .required = true, .fields = subject_fields},
        {.key = "claims", .type = KB_FIELD_OBJECTS, .fallback = "[]", .fields = outcome_fields},
        {0},
};

static kb_status read_meta(json_t **out, const json_t *document, const kb_field *fields, const char *folder,
                           kb_error *err)
{
	kb_status rc;

	KB_TRY(kb_meta_check_version(document, err));
	KB_TRY(kb_fields_read(out, document, fields, KB_UNKNOWN_IGNORE, err));
	rc = kb_bundle_name_check(kb_json_text(*out, "name"), err);
done:
	rc = kb_error_blame(rc, KB_ECLAIM, err);
	return kb_within(rc, err, "%s" KB_DESCRIPTION, folder);
}

kb_status kb_collection_load(bool *found, kb_bundle *self, kb_error *err)
{
	json_t *document = NULL;
	kb_status rc = KB_OK;

	*found = false;
	if (kb_fileset_find(&self->files, KB_PAYLOAD KB_RECORD) != NULL)
		return KB_OK;
	KB_PASS(kb_document_load(&document, &self->files, KB_PAYLOAD, KB_DESCRIPTION, err));
	*found = json_object_get(document, "members") != NULL;
	if (*found && self->collection != NULL)
		rc = kb_fail(err, KB_ECLAIM, "is itself a collection");
	else if (*found)
		rc = read_meta(&self->result.meta, document,
		               kb_json_is(document, "kind", "attestation") ? attestation_fields : collection_fields,
		               KB_PAYLOAD, err);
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
	kb_status rc;

	member->collection = collection;
	member->entry = json_array_get(json_object_get(collection->result.meta, "members"), index);
	if (asprintf(&member->path, "%s: %s", collection->path, kb_json_text(member->entry, "name")) < 0) {
		member->path = NULL;
		return kb_fail_memory(err);
	}
	KB_TRY(kb_cancel_check(err));
	KB_TRY(kb_store_read(&member->files, &collection->files, member->entry, err));
	KB_TRY(kb_bundle_check(member, &self->trust, err));
	member->vouched = collection->vouched;
	if (!kb_json_is(member->entry, "name", member->info.name))
		rc = kb_fail(err, KB_ECLAIM, "is really called %s", member->info.name);
done:
	kb_fileset_dispose(&member->files);
	return kb_within(rc, err, "member %s", kb_json_text(member->entry, "name"));
}

/* An object from each id to its member's number. */
static kb_status index_members(json_t *out, const json_t *meta, kb_error *err)
{
	json_t *entry;
	size_t i;

	json_array_foreach (json_object_get(meta, "members"), i, entry) {
		if (json_object_get(out, kb_json_text(entry, "id")) != NULL)
			return kb_fail(err, KB_ECLAIM, "member %s: is listed twice", kb_json_text(entry, "name"));
		KB_PASS(kb_json_set(out, kb_json_text(entry, "id"), json_integer((json_int_t)i), err));
	}
	return KB_OK;
}

kb_status kb_collection_open_members(kb_bundle *self, const char *const *clones, kb_error *err)
{
	size_t count = json_array_size(json_object_get(self->result.meta, "members"));
	opening all = {self, {.clones = clones}};
	json_t *ids = json_object();
	kb_status rc = index_members(ids, self->result.meta, err);

	json_decref(ids);
	KB_PASS(rc);
	if ((self->members = calloc(count, sizeof *self->members)) == NULL)
		return kb_fail_memory(err);
	self->member_count = count;
	if (clones == NULL)
		return kb_parallel(count, open_member, &all, err);
	/* Opening a clone sets options that all of libgit2 shares. */
	for (size_t i = 0; i < count; i++)
		KB_PASS(open_member(i, &all, err));
	return KB_OK;
}

kb_status kb_collection_check_table(const kb_bundle *self, kb_error *err)
{
	const kb_file *stored = kb_fileset_find(&self->files, KB_PAYLOAD KB_TABLE);
	char sha256[KB_SHA256_HEX + 1];
	kb_buf table = {0};
	kb_status rc;

	kb_table_write_header(&table);
	for (size_t i = 0; i < self->member_count; i++)
		kb_table_write_row(&table, &self->members[i]);
	KB_TRY(kb_buf_check(&table, err));
	KB_TRY(kb_sha256(sha256, table.data, table.len, err));
	if (stored == NULL || !kb_text_equal(stored->sha256, sha256))
		rc = kb_fail(err, KB_ECLAIM, KB_PAYLOAD KB_TABLE ": does not follow from the members");
done:
	kb_buf_dispose(&table);
	return rc;
}

static kb_status check_claim(kb_claim *out, const json_t *stated, const kb_bundle *const *members, size_t count,
                             kb_error *err)
{
	static const char *const derived[] = {"cases", "margin", "problems"};
	json_t *computed;
	kb_status rc;

	KB_PASS(kb_error_blame(kb_claim_resolve(&computed, stated, members, count, err), KB_ECLAIM, err));
	kb_claim_present(out, computed, NULL);
	KB_TRY(kb_estimate_check(stated, out->stored, err));
	for (size_t i = 0; i < KB_COUNT(derived); i++)
		if (!kb_json_equal(json_object_get(stated, derived[i]), json_object_get(computed, derived[i])))
			KB_TRY(kb_fail(err, KB_ECLAIM, "\"%s\" does not follow from the members", derived[i]));
done:
	json_decref(computed);
	return kb_within(rc, err, "%s", out->label);
}

/* Only the subject's own check ties its cases to its names, but they must at least be its members. */
static bool has_valid_cases(const json_t *claim, size_t count)
{
	const json_t *cases = json_object_get(claim, "cases");

	for (size_t i = 0; i < 2 * json_array_size(cases); i++)
		if (!kb_json_is_whole(json_array_get(json_array_get(cases, i / 2), i % 2), 0, (double)count - 1))
			return false;
	return json_array_size(cases) > 0;
}

json_t *kb_claim_attest(const json_t *claim, const kb_claim_test *test)
{
	json_t *entry = json_pack("{sO ss}", "label", json_object_get(claim, "label"), "outcome",
	                          kb_claim_outcome_name(test->outcome));
	kb_error ignored;

	if (kb_estimate_store(entry, test->estimate, &ignored) == KB_OK)
		return entry;
	json_decref(entry);
	return NULL;
}

static kb_status check_outcome(kb_claim *out, const json_t *stated, const json_t *claim, const kb_bundle *const *reruns,
                               size_t count, kb_error *err)
{
	kb_claim_test test;
	kb_status rc;

	if (!has_valid_cases(claim, count) || !kb_json_is(stated, "label", kb_json_text(claim, "label")))
		KB_TRY(kb_fail(err, KB_ECLAIM, "is not the subject's claim"));
	KB_TRY(kb_claim_evaluate(&test, claim, reruns, err));
	kb_claim_present(out, claim, &test);
	if (!kb_json_is(stated, "outcome", kb_claim_outcome_name(test.outcome)))
		KB_TRY(kb_fail(err, KB_ECLAIM, "the stated outcome is false: the reruns give \"%s\"",
		               kb_claim_outcome_name(test.outcome)));
	rc = kb_estimate_check(stated, test.estimate, err);
done:
	return kb_within(rc, err, "%s", kb_json_text(stated, "label"));
}

static kb_status load_subject(kb_bundle *self, kb_error *err)
{
	json_t *document;
	kb_status rc;

	KB_PASS(kb_subject_check(kb_json_text(self->result.meta, "subject.id"), &self->files, err));
	KB_PASS(kb_document_load(&document, &self->files, KB_SUBJECT, KB_DESCRIPTION, err));
	rc = read_meta(&self->subject, document, collection_fields, KB_SUBJECT, err);
	json_decref(document);
	KB_PASS(rc);
	if (!kb_json_is(self->subject, "kind", "collection") ||
	    json_array_size(json_object_get(self->subject, "claims")) !=
	            json_array_size(json_object_get(self->result.meta, "claims")))
		return kb_fail(err, KB_ECLAIM, "the claims are not the subject's");
	return KB_OK;
}

/* Put each rerun in the place of the member that it is about. */
static kb_status place_reruns(const kb_bundle **places, const kb_bundle *self, kb_error *err)
{
	json_t *ids = json_object();
	kb_status rc;

	KB_TRY(index_members(ids, self->subject, err));
	for (size_t i = 0; i < self->member_count; i++) {
		const json_t *place = json_object_get(ids, self->members[i].info.subject);

		if (place == NULL || places[json_integer_value(place)] != NULL)
			KB_TRY(kb_fail(err, KB_ECLAIM, "member %s: is not the one rerun of a member of the subject",
			               self->members[i].info.name));
		places[json_integer_value(place)] = &self->members[i];
	}
done:
	json_decref(ids);
	return rc;
}

kb_status kb_collection_check_claims(kb_bundle *self, kb_error *err)
{
	const json_t *claims = json_object_get(self->result.meta, "claims");
	const kb_bundle **runs = NULL;
	kb_status rc = KB_OK;
	size_t count;

	if (kb_json_is(self->result.meta, "kind", "attestation"))
		KB_PASS(load_subject(self, err));
	count = json_array_size(json_object_get(self->subject != NULL ? self->subject : self->result.meta, "members"));
	self->claims = calloc(json_array_size(claims) + 1, sizeof *self->claims);
	if (self->claims == NULL || (runs = calloc(count + 1, sizeof(const kb_bundle *))) == NULL)
		return kb_fail_memory(err);
	if (self->subject != NULL)
		KB_TRY(place_reruns(runs, self, err));
	for (size_t i = 0; self->subject == NULL && i < count; i++)
		runs[i] = &self->members[i];
	for (size_t i = 0; i < json_array_size(claims); i++)
		KB_TRY(self->subject != NULL
		               ? check_outcome(&self->claims[i], json_array_get(claims, i),
		                               json_array_get(json_object_get(self->subject, "claims"), i), runs, count,
		                               err)
		               : check_claim(&self->claims[i], json_array_get(claims, i), runs, count, err));
done:
	free((void *)runs);
	return rc;
}

const char *kb_correctness_worst(const char *a, const char *b)
{
	static const char *const order[] = {"failed", "vacuous", "unchecked"};

	for (size_t i = 0; i < KB_COUNT(order); i++)
		if (kb_text_equal(a, order[i]) || kb_text_equal(b, order[i]))
			return order[i];
	return "passed";
}

kb_info kb_collection_info(const kb_bundle *self)
{
	const json_t *meta = self->result.meta;
	kb_info info = self->members[0].info;

	for (size_t i = 1; i < self->member_count; i++) {
		const kb_info *member = &self->members[i].info;

		info.correctness = kb_correctness_worst(info.correctness, member->correctness);
		info.on_cpu |= member->on_cpu;
		info.has_code |= member->has_code;
		info.has_impossible_calibration |= member->has_impossible_calibration;
		info.outruns_memory_bus |= member->outruns_memory_bus;
		if (kb_text_equal(info.status, "passed"))
			info.status = member->status;
		if (kb_text_equal(member->evidence, "reported"))
			info.evidence = member->evidence;
		if (!kb_text_equal(info.device, member->device))
			info.device = "several";
	}
	info.id = self->id;
	info.kind = kb_json_text(meta, "kind");
	info.name = kb_json_text(meta, "name");
	info.title = kb_result_title(&self->result);
	info.run_digest = info.collection = info.verdict = "";
	info.figures = kb_record_figures(NULL);
	info.calibration = kb_calibration_read(NULL);
	info.members = self->member_count;
	info.claims = json_array_size(json_object_get(meta, "claims"));
	info.subject = kb_json_text(meta, "subject.id");
	return info;
}

const kb_bundle *kb_bundle_member(const kb_bundle *bundle, size_t index)
{
	return index < bundle->member_count ? &bundle->members[index] : NULL;
}

const kb_claim *kb_bundle_claim(const kb_bundle *bundle, size_t index)
{
	return index < bundle->info.claims ? &bundle->claims[index] : NULL;
}

kb_status kb_bundle_check_single(const kb_bundle *bundle, kb_error *err)
{
	return kb_bundle_is_collection(bundle)
	               ? kb_fail(err, KB_EINPUT, "%s: is a collection; give one of its members", bundle->path)
	               : KB_OK;
}
