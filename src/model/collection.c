#include "model/collection.h"

#include "archive/name.h"
#include "base/error.h"
#include "base/text.h"
#include "model/paths.h"

#define CLAIM_KINDS "claim-kinds"

static const kb_field member_fields[] = {
        KB_FIELD(kb_member_entry, name, "name", .required = true),
        KB_FIELD(kb_member_entry, id, "id", .required = true),
        KB_FIELD(kb_member_entry, signature, "signature", .required = true),
        KB_FIELD(kb_member_entry, manifest, "manifest", .required = true),
        {0},
};

static const kb_field credit_fields[] = {
        KB_FIELD(kb_collection, title, "title"),
        KB_FIELD(kb_collection, authors, "authors"),
        KB_FIELD(kb_collection, license, "license"),
        {0},
};

static const kb_field common_fields[] = {
        KB_FIELD(kb_collection, kind, "kind", .required = true, .choices = kb_kind_names),
        KB_FIELD(kb_collection, requirements, "requires"),
        KB_FIELD(kb_collection, name, "name", .required = true),
        KB_ALSO(credit_fields),
        {0},
};

static const kb_field collection_fields[] = {
        KB_ALSO(common_fields),
        KB_OBJECTS(kb_collection, claims, kb_claim_fields, "claims", .fallback = "[]"),
        KB_OBJECTS(kb_collection, members, member_fields, "members", .required = true),
        {0},
};

static const kb_field subject_fields[] = {KB_FIELD(kb_collection, subject, "id", .required = true), {0}};

static const kb_field attestation_fields[] = {
        KB_ALSO(common_fields),
        KB_SECTION(subject_fields, "subject", .required = true),
        KB_OBJECTS(kb_collection, claims, kb_claim_outcome_fields, "claims", .fallback = "[]"),
        KB_OBJECTS(kb_collection, members, member_fields, "members", .required = true),
        {0},
};

static const kb_field claims_file_fields[] = {
        KB_FIELD(kb_collection, name, "name"),
        KB_ALSO(credit_fields),
        KB_OBJECTS(kb_collection, claims, kb_written_claim_fields, "claims"),
        {0},
};

kb_texts kb_claims_requirements(const kb_stated_claims *claims)
{
	static const char *entries[] = {CLAIM_KINDS};

	KB_EACH (claim, *claims)
		if (kb_claim_is_absolute(claim) || kb_claim_is_extreme(claim))
			return (kb_texts){entries, KB_COUNT(entries), 0};
	return (kb_texts){0};
}

/* The entry for claims is known to a reader of collections only, and any other is left to the check of all bundles. */
static kb_status check_version(const json_t *document, kb_arena *arena, kb_error *err)
{
	json_t *requirements = json_object_get(document, "requires"), *rest, *others, *entry;
	size_t i;

	if (!json_is_array(requirements))
		return kb_document_check_version(document, arena, err);
	rest = kb_arena_keep(arena, json_copy((json_t *)document));
	KB_PASS(kb_json_set(rest, "requires", others = json_array(), err));
	json_array_foreach (requirements, i, entry)
		if (!kb_text_equal(json_string_value(entry), CLAIM_KINDS))
			KB_PASS(kb_json_append(others, json_incref(entry), err));
	return kb_document_check_version(rest, arena, err);
}

static kb_status check_claims(kb_stated_claims *claims, kb_error *err)
{
	KB_EACH (claim, *claims)
		KB_PASS(kb_claim_check_form(claim, err));
	return KB_OK;
}

kb_status kb_collection_read(kb_collection *out, const json_t *document, const char *folder, kb_error *err)
{
	bool is_attestation = kb_json_is(document, "kind", kb_kind_names[KB_KIND_ATTESTATION]);
	kb_status rc;

	KB_TRY(check_version(document, &out->arena, err));
	KB_TRY(kb_fields_read(out, document, is_attestation ? attestation_fields : collection_fields,
	                      (kb_reader){&out->arena, KB_UNKNOWN_IGNORE}, err));
	if (out->kind == KB_KIND_RUN)
		KB_TRY(kb_fail(err, KB_EINPUT, "a run has a " KB_RECORD ", and no \"members\""));
	if (!is_attestation)
		KB_TRY(check_claims(&out->claims, err));
	rc = kb_bundle_name_check(out->name, err);
done:
	rc = kb_error_blame(rc, KB_ECLAIM, err);
	return kb_within(rc, err, "%s" KB_DESCRIPTION, folder);
}

json_t *kb_collection_document(const kb_collection *collection)
{
	const kb_field *fields = collection->kind == KB_KIND_ATTESTATION ? attestation_fields : collection_fields;

	return collection->arena.failed ? NULL : kb_fields_write(collection, fields);
}

kb_status kb_claims_file_read(kb_collection *out, const json_t *document, kb_error *err)
{
	json_t *copy = json_deep_copy(document), *claim;
	size_t i;

	if (json_object_get(copy, "implementation") != NULL)
		copy = json_pack("[o]", copy);
	copy = kb_arena_keep(&out->arena, json_is_array(copy) ? json_pack("{so}", "claims", copy) : copy);
	KB_PASS(kb_arena_check(&out->arena, err));
	json_array_foreach (json_object_get(copy, "claims"), i, claim) {
		kb_status rc = kb_claim_split_bound(claim, err);

		KB_PASS(kb_within(rc, err, "%s", kb_text_or(kb_json_text(claim, "label"), "claims")));
	}
	KB_PASS(kb_fields_read(out, copy, claims_file_fields, (kb_reader){&out->arena, KB_UNKNOWN_REFUSE}, err));
	KB_PASS(check_claims(&out->claims, err));
	out->requirements = kb_claims_requirements(&out->claims);
	return out->name != NULL ? kb_bundle_name_check(out->name, err) : KB_OK;
}
