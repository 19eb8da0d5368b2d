/* From the names in a claim to pairs of members. */
#include "base/buf.h"
#include "base/canonical.h"
#include "base/error.h"
#include "base/fields.h"
#include "base/json.h"
#include "base/text.h"
#include "compare/comparability.h"
#include "verify/bundle.h"
#include "verify/claim.h"
#include "verify/identity.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#define WRITTEN_FIELDS \
	{.key = "label", .type = KB_FIELD_TEXT, .required = true}, \
	        {.key = "implementation", .type = KB_FIELD_TEXT, .required = true}, \
	        {.key = "baseline", .type = KB_FIELD_TEXT, .required = true}, \
	        {.key = "workload", .type = KB_FIELD_TEXT}, {.key = "device", .type = KB_FIELD_TEXT}, \
	        {.key = "axes", .type = KB_FIELD_OBJECT}, {.key = "fastP", .type = KB_FIELD_NUMBER, .high = 1e9}, \
	        {.key = "problems", .type = KB_FIELD_WHOLE, .low = 1, .high = 1e9}, \
	{ \
		.key = "atLeast", .type = KB_FIELD_NUMBER, .required = true, .low = 0.0001, .high = 1e9 \
	}
#define FIGURE(name) \
	{ \
		.key = (name), .type = KB_FIELD_NUMBER, .high = DBL_MAX \
	}

const kb_field kb_claim_spec_fields[] = {WRITTEN_FIELDS, {0}};

const kb_field kb_claim_fields[] = {
        WRITTEN_FIELDS,
        {.key = "cases", .type = KB_FIELD_ANY, .required = true},
        {.key = "margin", .type = KB_FIELD_NUMBER, .required = true, .high = 1},
        FIGURE("value"),
        FIGURE("low"),
        FIGURE("high"),
        {0},
};

static const char *const sides[] = {"implementation", "baseline"};

typedef struct {
	json_t *claim;
	const kb_bundle *const *members;
	size_t count;
	json_t *cases; /* by key: the members found for each side so far */
} resolver;

/* A parameter is text even where it looks like a number. */
static bool is_value(const json_t *wanted, const json_t *value)
{
	kb_buf text = {0};
	bool same;

	for (size_t i = 0; i < json_array_size(wanted); i++)
		if (is_value(json_array_get(wanted, i), value))
			return true;
	kb_json_write(&text, wanted, KB_JSON_CANONICAL);
	same = kb_json_equal(wanted, value) ||
	       (json_is_string(value) && kb_text_equal(json_string_value(value), kb_buf_text(&text)));
	kb_buf_dispose(&text);
	return same;
}

static bool is_in_scope(const json_t *claim, const kb_bundle *member)
{
	json_t *axes = kb_result_axes(&member->result), *wanted;
	bool fits = kb_json_is(member->result.meta, "kind", "run");
	const char *name;

	json_object_foreach (json_object_get(claim, "axes"), name, wanted)
		fits &= is_value(wanted, json_object_get(axes, name));
	json_decref(axes);
	return fits &&
	       (kb_json_is(claim, "workload", "") ||
	        kb_text_matches(kb_json_text(claim, "workload"), kb_result_workload(&member->result))) &&
	       (kb_json_is(claim, "device", "") || kb_text_matches(kb_json_text(claim, "device"), member->info.device));
}

static bool is_named(const char *pattern, const kb_bundle *member)
{
	char label[KB_LABEL_SIZE];

	return kb_text_matches(pattern, kb_result_implementation(label, &member->result)) ||
	       kb_text_matches(pattern, member->info.name);
}

static kb_status enter(resolver *self, size_t index, const char *side, kb_error *err)
{
	const kb_bundle *member = self->members[index];
	char key[KB_ID_SIZE];
	json_t *found;

	KB_PASS(kb_result_case_key(key, &member->result, err));
	if (json_object_get(self->cases, key) == NULL)
		KB_PASS(kb_json_set(self->cases, key, json_object(), err));
	found = json_object_get(self->cases, key);
	if (json_object_get(found, side) != NULL) {
		const kb_bundle *other = self->members[json_integer_value(json_object_get(found, side))];

		return kb_fail(err, KB_EINPUT,
		               "%s: both %s-%.12s and %s-%.12s time one case; collect only one, or name it", side,
		               other->info.name, other->id + 7, member->info.name, member->id + 7);
	}
	return kb_json_set(found, side, json_integer((json_int_t)index), err);
}

static kb_status explain_absence(const resolver *self, const char *side, kb_error *err)
{
	enum { SHOWN = 12 };
	char label[KB_LABEL_SIZE];
	kb_list names = {0};
	kb_buf text = {0};

	for (size_t i = 0; i < self->count && names.count < SHOWN; i++) {
		const char *name = kb_result_implementation(label, &self->members[i]->result);

		if (is_in_scope(self->claim, self->members[i]) && !kb_list_has(&names, name)) {
			kb_buf_printf(&text, "%s%s", names.count > 0 ? ", " : "", name);
			kb_list_add(&names, name);
		}
	}
	if (names.count > 0)
		kb_error_format(err, KB_EINPUT, "%s: there is no \"%s\" among %s", side,
		                kb_json_text(self->claim, side), kb_buf_text(&text));
	else
		kb_error_format(err, KB_EINPUT,
		                "no member has that workload, device and axes; kbundle list shows them");
	kb_list_dispose(&names);
	kb_buf_dispose(&text);
	return KB_EINPUT;
}

/* A member that both names fit is the baseline, so that "*" can stand for all the rest. */
static kb_status find_cases(resolver *self, kb_error *err)
{
	size_t found[KB_COUNT(sides)] = {0};

	for (size_t i = 0; i < self->count; i++) {
		size_t side = is_named(kb_json_text(self->claim, "baseline"), self->members[i]);

		if (!is_named(kb_json_text(self->claim, sides[side]), self->members[i]) ||
		    !is_in_scope(self->claim, self->members[i]))
			continue;
		KB_PASS(enter(self, i, sides[side], err));
		found[side]++;
	}
	if (found[0] == 0 && kb_json_is(self->claim, "implementation", kb_json_text(self->claim, "baseline")))
		return kb_fail(err, KB_EINPUT, "the implementation and the baseline are the same");
	for (size_t side = 0; side < KB_COUNT(sides); side++)
		if (found[side] == 0)
			return explain_absence(self, sides[side], err);
	return KB_OK;
}

static kb_status check_comparable(const kb_bundle *member, const kb_bundle *baseline, kb_error *err)
{
	kb_comparison gate = {0};
	kb_status rc = kb_differences_of_runs(&gate, &baseline->result, &member->result, err);

	for (size_t i = 0; rc == KB_OK && i < gate.difference_count; i++)
		if (gate.differences[i].blocks)
			rc = kb_fail(err, KB_EINPUT, "%s and %s are not comparable: %s is %s and %s", member->info.name,
			             baseline->info.name, gate.differences[i].field, gate.differences[i].new_value,
			             gate.differences[i].old_value);
	free(gate.differences);
	return rc;
}

/* A score counts a case that is incomplete or failed against it. A speedup may not pass over one. */
static kb_status take_case(resolver *self, const json_t *found, kb_error *err)
{
	json_t *indexes[] = {json_object_get(found, sides[0]), json_object_get(found, sides[1])};
	const kb_bundle *pair[] = {self->members[json_integer_value(indexes[0])],
	                           self->members[json_integer_value(indexes[1])]};
	bool is_score = json_object_get(self->claim, "fastP") != NULL;

	for (size_t side = 0; side < KB_COUNT(sides); side++)
		if (indexes[side] == NULL)
			return is_score
			               ? KB_OK
			               : kb_fail(err, KB_EINPUT,
			                         "%s has no %s beside it; collect one, or narrow the claim with \"axes\"",
			                         pair[!side]->info.name, sides[side]);
	for (size_t side = 0; side < KB_COUNT(sides); side++)
		if (!kb_text_equal(pair[side]->info.status, "passed"))
			return is_score ? KB_OK
			                : kb_fail(err, KB_ECLAIM, "%s ended in %s", pair[side]->info.name,
			                          pair[side]->info.status);
	if (is_score && kb_text_equal(pair[0]->info.correctness, "unchecked"))
		return kb_fail(err, KB_EINPUT, "a score counts correct outputs, and that of %s is unchecked",
		               pair[0]->info.name);
	KB_PASS(check_comparable(pair[0], pair[1], err));
	KB_PASS(kb_json_set(self->claim, "margin",
	                    json_real(fmin(kb_json_number(self->claim, "margin"),
	                                   kb_json_number(pair[0]->result.meta, "protocol.margin"))),
	                    err));
	return kb_json_append(json_object_get(self->claim, "cases"), json_pack("[OO]", indexes[0], indexes[1]), err);
}

static kb_status count_problems(const resolver *self, kb_error *err)
{
	double found = (double)json_object_size(self->cases);

	if (json_object_get(self->claim, "fastP") == NULL)
		return json_object_get(self->claim, "problems") == NULL
		               ? KB_OK
		               : kb_fail(err, KB_EINPUT, "\"problems\" goes with \"fastP\"; remove it");
	if (kb_json_number(self->claim, "atLeast") > 1)
		return kb_fail(err, KB_EINPUT, "atLeast: a score is a share, such as 0.3 for 30%%");
	if (kb_json_number(self->claim, "problems") < found)
		return kb_fail(err, KB_ECLAIM, "problems: the members have %.0f", found);
	return kb_json_set(self->claim, "problems", json_real(fmax(kb_json_number(self->claim, "problems"), found)),
	                   err);
}

static kb_status measure(const resolver *self, kb_error *err)
{
	double claimed = kb_json_number(self->claim, "atLeast");
	kb_claim_test test;

	KB_PASS(kb_claim_evaluate(&test, self->claim, self->members, err));
	if (isnan(test.estimate.value))
		return kb_fail(err, KB_EINPUT, "a member that it names has no timing");
	/* With room for the rounding of logarithms. */
	if (test.estimate.value < claimed * (1 - 1e-9))
		return kb_fail(err, KB_ECLAIM, "claims at least %g, but the samples give %.4g", claimed,
		               test.estimate.value);
	return kb_estimate_store(self->claim, test.estimate, err);
}

kb_status kb_claim_resolve(json_t **out, const json_t *written, const kb_bundle *const *members, size_t count,
                           kb_error *err)
{
	resolver self = {NULL, members, count, json_object()};
	const char *key;
	json_t *found;
	kb_status rc;

	*out = NULL;
	KB_TRY(kb_fields_read(&self.claim, written, kb_claim_spec_fields, KB_UNKNOWN_IGNORE, err));
	KB_TRY(find_cases(&self, err));
	KB_TRY(count_problems(&self, err));
	KB_TRY(kb_json_set(self.claim, "cases", json_array(), err));
	KB_TRY(kb_json_set(self.claim, "margin", json_real(1), err));
	json_object_foreach (self.cases, key, found)
		KB_TRY(take_case(&self, found, err));
	KB_TRY(measure(&self, err));
	*out = json_incref(self.claim);
done:
	json_decref(self.claim);
	json_decref(self.cases);
	return kb_within(rc, err, "%s", kb_json_text(written, "label"));
}
