#include "model/claim.h"

#include "base/error.h"
#include "base/text.h"

const char *const kb_over_names[] = {NULL, "geomean", "best", "every", NULL};

static kb_status read_cases(void *member, const json_t *value, kb_arena *arena, kb_error *err)
{
	json_t *numbers;
	size_t i;

	json_array_foreach (value, i, numbers) {
		const json_t *first = json_array_get(numbers, 0), *second = json_array_get(numbers, 1);

		if (json_array_size(numbers) > KB_ROLES || !kb_json_is_whole(first, 0, 1e9) ||
		    (second != NULL && !kb_json_is_whole(second, 0, 1e9)))
			return kb_fail(err, KB_EINPUT, "case %zu is not the numbers of one or two members", i + 1);
		KB_PUSH(arena, (kb_claim_cases *)member,
		        (kb_claim_case){{(size_t)json_number_value(first),
		                         second != NULL ? (size_t)json_number_value(second) : KB_NO_MEMBER}});
	}
	return json_is_array(value) ? KB_OK : kb_fail(err, KB_EINPUT, "expected a list");
}

static json_t *write_cases(const void *member)
{
	json_t *out = json_array();
	int failed = 0;

	KB_EACH (one, *(const kb_claim_cases *)member) {
		json_int_t own = (json_int_t)one->members[KB_IMPLEMENTATION];

		failed |= json_array_append_new(
		        out, one->members[KB_BASELINE] == KB_NO_MEMBER
		                     ? json_pack("[I]", own)
		                     : json_pack("[II]", own, (json_int_t)one->members[KB_BASELINE]));
	}
	return kb_json_unless(failed, out);
}

static const kb_conversion cases_conversion = {read_cases, write_cases};

const kb_field kb_written_claim_fields[] = {
        KB_FIELD(kb_stated_claim, label, "label", .required = true),
        KB_FIELD(kb_stated_claim, names[KB_IMPLEMENTATION], "implementation", .required = true),
        KB_FIELD(kb_stated_claim, names[KB_BASELINE], "baseline"),
        KB_FIELD(kb_stated_claim, workload, "workload"),
        KB_FIELD(kb_stated_claim, device, "device"),
        KB_FIELD(kb_stated_claim, axes, "axes", .is_object = true),
        KB_FIELD(kb_stated_claim, fast_p, "fastP", .high = 1e9),
        KB_FIELD(kb_stated_claim, claimed_problems, "problems", .low = 1, .high = 1e9),
        KB_FIELD(kb_stated_claim, at_least, "atLeast", .low = 0.0001, .high = 1e9),
        KB_FIELD(kb_stated_claim, at_most, "atMost", .low = 0.0001, .high = 1e9),
        KB_FIELD(kb_stated_claim, unit, "unit"),
        KB_FIELD(kb_stated_claim, over, "over", .choices = kb_over_names),
        {0},
};

static const kb_field figure_fields[] = {
        KB_FIELD(kb_stated_estimate, value, "value", .high = DBL_MAX),
        KB_FIELD(kb_stated_estimate, low, "low", .high = DBL_MAX),
        KB_FIELD(kb_stated_estimate, high, "high", .high = DBL_MAX),
        {0},
};

const kb_field kb_claim_fields[] = {
        KB_ALSO(kb_written_claim_fields),
        /* The key comes here unless the author wrote it. */
        KB_FIELD(kb_stated_claim, problems, "problems", .low = 1, .high = 1e9),
        KB_CUSTOM(kb_stated_claim, cases, cases_conversion, "cases", .required = true),
        KB_FIELD(kb_stated_claim, margin, "margin", .required = true, .high = 1),
        KB_FIELD(kb_stated_claim, hardware, "hardware"),
        KB_FIELD(kb_stated_claim, work, "work"),
        KB_INLINE(kb_stated_claim, figure, figure_fields),
        {0},
};

const kb_field kb_claim_outcome_fields[] = {
        KB_FIELD(kb_stated_claim, label, "label", .required = true),
        KB_FIELD(kb_stated_claim, outcome, "outcome", .required = true),
        KB_INLINE(kb_stated_claim, figure, figure_fields),
        {0},
};

static kb_status split_bound(json_t *written, const char *key, kb_error *err)
{
	const char *text = json_string_value(json_object_get(written, key)), *unit;
	json_t *number = NULL;
	size_t len;

	if (text == NULL)
		return KB_OK;
	if (json_object_get(written, "unit") != NULL)
		return kb_fail(err, KB_EINPUT, "%s: beside \"unit\", expected a number without quotes", key);
	len = strspn(text, "0123456789.e+-");
	unit = text + len + strspn(text + len, " ");
	if (strchr("0123456789,x", unit[0]) == NULL)
		number = json_loadb(text, len, JSON_DECODE_ANY, NULL);
	if (number == NULL)
		return kb_fail(err, KB_EINPUT,
		               "%s: expected a number such as 1.8, or text such as \"600 TFLOP/s\" or \"40 us\"", key);
	/* In this order, since `unit` points into the text that the number replaces. */
	if (json_object_set_new(written, "unit", json_string(unit)) == 0)
		return kb_json_set(written, key, number, err);
	json_decref(number);
	return kb_fail_memory(err);
}

kb_status kb_claim_split_bound(json_t *written, kb_error *err)
{
	KB_PASS(split_bound(written, "atLeast", err));
	return split_bound(written, "atMost", err);
}

static const char *fault_of(const kb_stated_claim *claim)
{
	bool is_time = claim->measure.quantity == KB_TIME;

	if ((claim->at_least > 0) == (claim->at_most > 0))
		return "give either \"atLeast\", for a speedup, a score or a rate, or \"atMost\", for a time";
	if (is_time != (claim->at_most > 0))
		return is_time ? "a time is claimed with \"atMost\""
		               : "\"atMost\" takes a time, such as \"40 us\"; claim anything else with \"atLeast\"";
	if (!kb_claim_is_absolute(claim) && kb_text_is_empty(claim->names[KB_BASELINE]))
		return "\"baseline\" is missing; name one, or claim a rate such as \"atLeast\": \"600 TFLOP/s\"";
	if (kb_claim_is_absolute(claim) && (claim->names[KB_BASELINE] != NULL || claim->fast_p.is_set))
		return "a time or a rate has no \"baseline\" or \"fastP\"; make the comparison a claim of its own";
	if (claim->fast_p.is_set && claim->over != KB_OVER_UNSET)
		return "a score counts its cases one by one; remove \"over\"";
	return NULL;
}

kb_status kb_claim_check_form(kb_stated_claim *claim, kb_error *err)
{
	kb_status rc = kb_claim_is_absolute(claim) ? kb_measure_parse(&claim->measure, claim->unit, err) : KB_OK;

	if (rc == KB_OK && fault_of(claim) != NULL)
		rc = kb_fail(err, KB_EINPUT, "%s", fault_of(claim));
	return kb_within(rc, err, "%s", claim->label);
}

double kb_claim_threshold(const kb_stated_claim *claim)
{
	if (claim->at_most > 0)
		return claim->at_most * (1 + claim->margin);
	return (claim->fast_p.is_set ? claim->fast_p.value : claim->at_least) / (1 + claim->margin);
}
