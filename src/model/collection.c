#include "model/collection.h"

#include "archive/name.h"
#include "base/error.h"
#include "model/paths.h"

static kb_status read_cases(void *member, const json_t *value, kb_arena *arena, kb_error *err)
{
	json_t *pair;
	size_t i;

	json_array_foreach (value, i, pair) {
		const json_t *first = json_array_get(pair, 0), *second = json_array_get(pair, 1);

		if (json_array_size(pair) != KB_ROLES || !kb_json_is_whole(first, 0, 1e9) ||
		    !kb_json_is_whole(second, 0, 1e9))
			return kb_fail(err, KB_EINPUT, "case %zu is not the numbers of two members", i + 1);
		KB_PUSH(arena, (kb_claim_cases *)member,
		        (kb_claim_case){{(size_t)json_number_value(first), (size_t)json_number_value(second)}});
	}
	return json_is_array(value) ? KB_OK : kb_fail(err, KB_EINPUT, "expected a list");
}

static json_t *write_cases(const void *member)
{
	json_t *out = json_array();
	int failed = 0;

	KB_EACH (pair, *(const kb_claim_cases *)member)
		failed |= json_array_append_new(out, json_pack("[II]", (json_int_t)pair->members[KB_IMPLEMENTATION],
		                                               (json_int_t)pair->members[KB_BASELINE]));
	return kb_json_unless(failed, out);
}

static const kb_conversion cases_conversion = {read_cases, write_cases};

static const kb_field written_claim_fields[] = {
        KB_FIELD(kb_stated_claim, label, "label", .required = true),
        KB_FIELD(kb_stated_claim, names[KB_IMPLEMENTATION], "implementation", .required = true),
        KB_FIELD(kb_stated_claim, names[KB_BASELINE], "baseline", .required = true),
        KB_FIELD(kb_stated_claim, workload, "workload"),
        KB_FIELD(kb_stated_claim, device, "device"),
        KB_FIELD(kb_stated_claim, axes, "axes", .is_object = true),
        KB_FIELD(kb_stated_claim, fast_p, "fastP", .high = 1e9),
        KB_FIELD(kb_stated_claim, claimed_problems, "problems", .low = 1, .high = 1e9),
        KB_FIELD(kb_stated_claim, at_least, "atLeast", .required = true, .low = 0.0001, .high = 1e9),
        {0},
};

static const kb_field figure_fields[] = {
        KB_FIELD(kb_stated_estimate, value, "value", .high = DBL_MAX),
        KB_FIELD(kb_stated_estimate, low, "low", .high = DBL_MAX),
        KB_FIELD(kb_stated_estimate, high, "high", .high = DBL_MAX),
        {0},
};

static const kb_field claim_fields[] = {
        KB_ALSO(written_claim_fields),
        /* The key comes here unless the author wrote it. */
        KB_FIELD(kb_stated_claim, problems, "problems", .low = 1, .high = 1e9),
        KB_CUSTOM(kb_stated_claim, cases, cases_conversion, "cases", .required = true),
        KB_FIELD(kb_stated_claim, margin, "margin", .required = true, .high = 1),
        KB_INLINE(kb_stated_claim, figure, figure_fields),
        {0},
};

static const kb_field outcome_fields[] = {
        KB_FIELD(kb_stated_claim, label, "label", .required = true),
        KB_FIELD(kb_stated_claim, outcome, "outcome", .required = true),
        KB_INLINE(kb_stated_claim, figure, figure_fields),
        {0},
};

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
        KB_FIELD(kb_collection, name, "name", .required = true),
        KB_ALSO(credit_fields),
        {0},
};

static const kb_field collection_fields[] = {
        KB_ALSO(common_fields),
        KB_OBJECTS(kb_collection, claims, claim_fields, "claims", .fallback = "[]"),
        KB_OBJECTS(kb_collection, members, member_fields, "members", .required = true),
        {0},
};

static const kb_field subject_fields[] = {KB_FIELD(kb_collection, subject, "id", .required = true), {0}};

static const kb_field attestation_fields[] = {
        KB_ALSO(common_fields),
        KB_SECTION(subject_fields, "subject", .required = true),
        KB_OBJECTS(kb_collection, claims, outcome_fields, "claims", .fallback = "[]"),
        KB_OBJECTS(kb_collection, members, member_fields, "members", .required = true),
        {0},
};

static const kb_field claims_file_fields[] = {
        KB_FIELD(kb_collection, name, "name"),
        KB_ALSO(credit_fields),
        KB_OBJECTS(kb_collection, claims, written_claim_fields, "claims"),
        {0},
};

kb_status kb_collection_read(kb_collection *out, const json_t *document, const char *folder, kb_error *err)
{
	bool is_attestation = kb_json_is(document, "kind", kb_kind_names[KB_KIND_ATTESTATION]);
	kb_status rc;

	KB_TRY(kb_document_check_version(document, &out->arena, err));
	KB_TRY(kb_fields_read(out, document, is_attestation ? attestation_fields : collection_fields,
	                      (kb_reader){&out->arena, KB_UNKNOWN_IGNORE}, err));
	if (out->kind == KB_KIND_RUN)
		KB_TRY(kb_fail(err, KB_EINPUT, "a run has a " KB_RECORD ", and no \"members\""));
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
	if (json_is_array(document))
		document = kb_arena_keep(&out->arena, json_pack("{sO}", "claims", document));
	KB_PASS(kb_fields_read(out, document, claims_file_fields, (kb_reader){&out->arena, KB_UNKNOWN_REFUSE}, err));
	return out->name != NULL ? kb_bundle_name_check(out->name, err) : KB_OK;
}
