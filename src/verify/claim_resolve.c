/* From the names in a claim to the members of its cases. */
#include "base/canonical.h"
#include "base/index.h"
#include "compare/comparability.h"
#include "model/expression.h"
#include "verify/bundle.h"
#include "verify/claim.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

static const char *const role_names[KB_ROLES] = {"implementation", "baseline"};

typedef struct {
	kb_stated_claim *claim;
	const kb_bundle *const *members;
	size_t count;
	kb_arena *arena;
	kb_claim_cases found; /* either member may be KB_NO_MEMBER */
	kb_index work;        /* the expressions that the claim has so far */
	kb_index places;      /* in `found`, by the case's key */
} resolver;

/* A parameter is text even where it looks like a number, and so matches both. An axis matches only a number. */
static bool is_value(const json_t *wanted, const char *value, bool is_number)
{
	kb_buf text = {0};
	bool same;

	for (size_t i = 0; i < json_array_size(wanted); i++)
		if (is_value(json_array_get(wanted, i), value, is_number))
			return true;
	kb_json_write(&text, wanted, KB_JSON_CANONICAL);
	same = kb_text_equal(kb_buf_text(&text), value) ||
	       (!is_number && kb_text_equal(json_string_value(wanted), value));
	kb_buf_dispose(&text);
	return same;
}

static bool has_value(const kb_bundle *member, const char *name, const json_t *wanted)
{
	const char *value = kb_pairs_find(&member->identity.axes, name);

	return value != NULL && is_value(wanted, value,
	                                 kb_axes_find(&member->result.plan.workload.axes, name) != NULL &&
	                                         !isalpha((unsigned char)value[0]));
}

static bool is_in_scope(const kb_stated_claim *claim, const kb_bundle *member)
{
	const char *name;
	json_t *wanted;

	json_object_foreach (claim->axes, name, wanted)
		if (!has_value(member, name, wanted))
			return false;
	return member->result.kind == KB_KIND_RUN &&
	       kb_text_matches(kb_text_or(claim->workload, "*"), member->identity.workload) &&
	       kb_text_matches(kb_text_or(claim->device, "*"), member->info.device);
}

static bool is_named(const char *pattern, const kb_bundle *member)
{
	return kb_text_matches(pattern, member->identity.implementation) || kb_text_matches(pattern, member->info.name);
}

static kb_status enter(resolver *self, size_t index, kb_role role, kb_error *err)
{
	const kb_bundle *member = self->members[index];
	char key[KB_ID_SIZE];
	size_t *place;

	KB_PASS(kb_result_case_key(key, &member->result, err));
	if (!kb_index_has(&self->places, key)) {
		KB_PASS(kb_index_set(&self->places, key, self->found.count, err));
		KB_PUSH(self->arena, &self->found, (kb_claim_case){{KB_NO_MEMBER, KB_NO_MEMBER}});
	}
	if (self->arena->failed || self->found.items == NULL)
		return kb_fail_memory(err);
	place = &self->found.items[kb_index_get(&self->places, key)].members[role];
	if (*place != KB_NO_MEMBER)
		return kb_fail(err, KB_EINPUT,
		               "%s: both %s-%.12s and %s-%.12s time one case; collect only one, or name it",
		               role_names[role], self->members[*place]->info.name, self->members[*place]->id + 7,
		               member->info.name, member->id + 7);
	*place = index;
	return KB_OK;
}

/* The end of a message, if the claim's axes alone show why they select nothing. */
static const char *find_slip(const resolver *self)
{
	const char *name;
	json_t *wanted;

	json_object_foreach (self->claim->axes, name, wanted) {
		bool is_known = false;

		for (size_t i = 0; i < self->count; i++) {
			const char *value = kb_pairs_find(&self->members[i]->identity.axes, name);

			if (value != NULL && is_value(wanted, value, false) &&
			    !has_value(self->members[i], name, wanted))
				return kb_arena_printf(self->arena, "; write the value of \"%.60s\" without quotes",
				                       name);
			is_known |= value != NULL;
		}
		if (!is_known)
			return kb_arena_printf(self->arena, "; none has an axis \"%.60s\"", name);
	}
	return NULL;
}

static kb_status explain_absence(const resolver *self, kb_role role, kb_error *err)
{
	enum { SHOWN = 12 };
	kb_texts names = {0};
	kb_buf text = {0};

	for (size_t i = 0; i < self->count && names.count < SHOWN; i++) {
		const char *name = self->members[i]->identity.implementation;

		if (is_in_scope(self->claim, self->members[i]) && !kb_texts_have(&names, name)) {
			kb_buf_printf(&text, "%s%s", names.count > 0 ? ", " : "", name);
			KB_PUSH(self->arena, &names, name);
		}
	}
	if (text.len == 0)
		return kb_fail(
		        err, KB_EINPUT,
		        "no member has that workload, device and axes; the first has %s, and kbundle list shows all%s",
		        self->count > 0 ? kb_text_or(self->members[0]->identity.axes_text, "no axes") : "none",
		        kb_text_or(find_slip(self), ""));
	return kb_fail(err, KB_EINPUT, "%s: there is no \"%s\" among %s", role_names[role], self->claim->names[role],
	               kb_arena_take(self->arena, &text));
}

/* A member that both names fit is the baseline, so that "*" can stand for all the rest. */
static kb_status find_cases(resolver *self, kb_error *err)
{
	const char *const *names = self->claim->names;
	size_t found[KB_ROLES] = {0};

	for (size_t i = 0; i < self->count; i++) {
		kb_role role = !kb_claim_is_absolute(self->claim) && is_named(names[KB_BASELINE], self->members[i])
		                       ? KB_BASELINE
		                       : KB_IMPLEMENTATION;

		if (!is_named(names[role], self->members[i]) || !is_in_scope(self->claim, self->members[i]))
			continue;
		KB_PASS(enter(self, i, role, err));
		found[role]++;
	}
	if (found[KB_IMPLEMENTATION] == 0 && kb_text_equal(names[KB_IMPLEMENTATION], names[KB_BASELINE]))
		return kb_fail(err, KB_EINPUT, "the implementation and the baseline are the same");
	for (kb_role role = KB_IMPLEMENTATION; role < kb_claim_roles(self->claim); role++)
		if (found[role] == 0)
			return explain_absence(self, role, err);
	return KB_OK;
}

static kb_status check_comparable(const kb_bundle *member, const kb_bundle *baseline, kb_error *err)
{
	kb_comparison found = {0};
	kb_status rc = kb_differences_of_runs(&found, &baseline->result, &member->result, err);

	for (size_t i = 0; rc == KB_OK && i < found.difference_count; i++)
		if (found.differences[i].blocks)
			rc = kb_fail(err, KB_EINPUT, "%s and %s are not comparable: %s is %s and %s", member->info.name,
			             baseline->info.name, found.differences[i].field, found.differences[i].new_value,
			             found.differences[i].old_value);
	free(found.differences);
	return rc;
}

/* An implementation whose reference is a copy of its input would be very fast, and pass. */
static kb_status check_reference(const kb_bundle *member, const kb_bundle *baseline, kb_error *err)
{
	const kb_reference_id *own = &member->reference, *other = &baseline->reference;

	if (own->key[0] == '\0' || other->key[0] == '\0' || kb_text_equal(own->key, other->key) ||
	    (kb_text_equal(own->words, other->words) &&
	     kb_text_equal(member->result.record.tree_digest, baseline->result.record.tree_digest) &&
	     kb_text_equal(member->result.plan.recipe.folder, baseline->result.plan.recipe.folder)))
		return KB_OK;
	return kb_fail(err, KB_EINPUT, "%s is checked against %s, but %s against %s%s; give both the same reference",
	               member->info.name, own->words, baseline->info.name,
	               kb_text_equal(own->words, other->words) ? "another version of " : "", other->words);
}

static kb_status explain_gap(const resolver *self, kb_claim_case one, kb_role missing, kb_error *err)
{
	const kb_bundle *other = self->members[one.members[missing == KB_BASELINE ? KB_IMPLEMENTATION : KB_BASELINE]];

	return kb_fail(
	        err, KB_EINPUT,
	        "has no run of the %s \"%s\" for %s, to compare with %s; run that case, or narrow the claim's \"axes\"",
	        role_names[missing], self->claim->names[missing],
	        kb_text_or(other->identity.axes_text, other->identity.workload), other->info.name);
}

/* A score counts a case that is incomplete or failed against it. A speedup may not pass over one. */
static kb_status take_case(resolver *self, kb_claim_case one, kb_error *err)
{
	bool is_score = self->claim->fast_p.is_set;
	const kb_bundle *pair[KB_ROLES], *own;

	for (kb_role role = KB_IMPLEMENTATION; role < KB_ROLES; role++)
		if (one.members[role] == KB_NO_MEMBER)
			return is_score ? KB_OK : explain_gap(self, one, role, err);
	for (kb_role role = KB_IMPLEMENTATION; role < KB_ROLES; role++)
		if (!kb_bundle_has_passed(pair[role] = self->members[one.members[role]]))
			return is_score ? KB_OK
			                : kb_fail(err, KB_ECLAIM, "%s ended in %s", pair[role]->info.name,
			                          pair[role]->info.status);
	own = pair[KB_IMPLEMENTATION];
	if (is_score && kb_result_correctness(&own->result) == KB_OUTPUT_UNCHECKED)
		return kb_fail(err, KB_EINPUT, "a score counts correct outputs, and that of %s is unchecked",
		               own->info.name);
	KB_PASS(check_reference(own, pair[KB_BASELINE], err));
	KB_PASS(check_comparable(own, pair[KB_BASELINE], err));
	self->claim->margin = fmin(self->claim->margin, own->result.plan.protocol.margin);
	KB_PUSH(self->arena, &self->claim->cases, one);
	return kb_arena_check(self->arena, err);
}

static kb_status take_work(resolver *self, const kb_bundle *run, kb_error *err)
{
	kb_quantity rate = self->claim->measure.quantity;
	const char *expression = kb_work_expression(&run->result.plan.workload, rate);
	double unused;
	kb_status rc;

	if (expression == NULL)
		return kb_fail(
		        err, KB_EINPUT,
		        "%s has no rate in %s, since its workload states no \"%s\"; add that to the spec and run it "
		        "again, or claim a time",
		        run->info.name, self->claim->measure.name, kb_quantity_names[rate]);
	rc = kb_expression_value(&unused, expression, &run->result.plan.workload.axes, err);
	KB_PASS(kb_within(rc, err, "%s: workload: %s", run->info.name, kb_quantity_names[rate]));
	if (!kb_index_has(&self->work, expression))
		KB_PUSH(self->arena, &self->claim->work, expression);
	return kb_index_set(&self->work, expression, 0, err);
}

/* A time or a rate belongs to one device, and may not pass over a case that failed. */
static kb_status take_absolute_case(resolver *self, kb_claim_case one, kb_error *err)
{
	const kb_bundle *run = self->members[one.members[KB_IMPLEMENTATION]],
	                *first = self->members[self->found.items[0].members[KB_IMPLEMENTATION]];
	kb_stated_claim *claim = self->claim;

	if (!kb_devices_match(kb_result_device(&first->result), kb_result_device(&run->result)))
		return kb_fail(
		        err, KB_EINPUT,
		        "a time or a rate is claimed for one device, but there are runs on %s and on %s; choose one "
		        "with \"device\"",
		        first->info.device, run->info.device);
	if (!kb_bundle_has_passed(run))
		return kb_fail(err, KB_ECLAIM, "%s ended in %s", run->info.name, run->info.status);
	if (kb_quantity_is_rate(claim->measure.quantity))
		KB_PASS(take_work(self, run, err));
	if (claim->hardware == NULL)
		claim->hardware =
		        kb_arena_printf(self->arena, "%s%s", run->info.on_cpu ? "the CPU " : "", run->info.device);
	claim->margin = fmin(claim->margin, run->result.plan.protocol.margin);
	KB_PUSH(self->arena, &claim->cases, one);
	return kb_arena_check(self->arena, err);
}

static bool is_timed(const resolver *self, const char *name, const json_t *wanted)
{
	KB_EACH (one, self->found)
		for (kb_role role = KB_IMPLEMENTATION; role < KB_ROLES; role++)
			if (one->members[role] != KB_NO_MEMBER &&
			    is_value(wanted, kb_pairs_find(&self->members[one->members[role]]->identity.axes, name),
			             false))
				return true;
	return false;
}

/* The claim's statement names each value, so it must not pass over one in silence. */
static const char *find_untimed(const resolver *self)
{
	const char *name;
	json_t *wanted;

	json_object_foreach (self->claim->axes, name, wanted)
		for (size_t i = 0; i < json_array_size(wanted); i++)
			if (!is_timed(self, name, json_array_get(wanted, i)))
				return kb_arena_printf(self->arena, "%s=%.50s", name,
				                       kb_json_as_text(self->arena, json_array_get(wanted, i)));
	return NULL;
}

/* What a run was timed on: its device and workload, and the names of its axes, perhaps with their values. */
static const char *place_of(const kb_bundle *run, bool with_values, kb_arena *arena)
{
	kb_buf key = {0};

	kb_buf_printf(&key, "%s\n%s\n", run->info.device, run->identity.workload);
	KB_EACH (axis, run->identity.axes)
		kb_buf_printf(&key, "%s=%s\n", axis->name, with_values ? axis->value : "");
	return kb_text_or(kb_arena_take(arena, &key), "");
}

/*
 * A program leaves no bundle for a case that it skipped, as when it ran out of memory. With no baseline, only another
 * implementation's run shows that there is such a case.
 */
static kb_status find_skipped(const resolver *self, kb_error *err)
{
	kb_stated_claim *claim = self->claim;
	kb_index shapes = {0}, cases = {0};
	kb_arena arena = {0};
	kb_status rc = KB_OK;

	KB_EACH (one, self->found) {
		const kb_bundle *run = self->members[one->members[KB_IMPLEMENTATION]];

		KB_TRY(kb_index_set(&shapes, place_of(run, false, &arena), 0, err));
		KB_TRY(kb_index_set(&cases, place_of(run, true, &arena), 0, err));
	}
	for (size_t i = 0; i < self->count && claim->skipped == NULL; i++) {
		const kb_bundle *other = self->members[i];

		if (is_in_scope(claim, other) && kb_index_has(&shapes, place_of(other, false, &arena)) &&
		    !kb_index_has(&cases, place_of(other, true, &arena)))
			claim->skipped = kb_arena_printf(self->arena, "%.60s has no run at %.100s, where %.60s has one",
			                                 claim->names[KB_IMPLEMENTATION], other->identity.axes_text,
			                                 other->identity.implementation);
	}
	rc = kb_arena_check(&arena, err);
done:
	kb_index_dispose(&shapes);
	kb_index_dispose(&cases);
	kb_arena_dispose(&arena);
	return rc;
}

static kb_status count_problems(kb_stated_claim *claim, int64_t found, kb_error *err)
{
	claim->problems = 0;
	if (!claim->fast_p.is_set)
		return claim->claimed_problems == 0
		               ? KB_OK
		               : kb_fail(err, KB_EINPUT, "\"problems\" goes with \"fastP\"; remove it");
	if (claim->at_least > 1)
		return kb_fail(err, KB_EINPUT, "atLeast: a score is a share, such as 0.3 for 30%%");
	claim->problems = claim->claimed_problems > 0 ? claim->claimed_problems : found;
	return claim->problems < found ? kb_fail(err, KB_ECLAIM, "problems: the members have %" PRId64, found) : KB_OK;
}

static kb_status measure(kb_stated_claim *claim, const kb_bundle *const *members, kb_error *err)
{
	kb_claim_test test;

	KB_PASS(kb_claim_evaluate(&test, claim, members, err));
	if (isnan(test.estimate.value))
		return kb_fail(err, KB_EINPUT, "a member that it names has no timing");
	/* With room for the rounding of logarithms. */
	if (test.estimate.value < claim->at_least * (1 - 1e-9) ||
	    (claim->at_most > 0 && test.estimate.value > claim->at_most * (1 + 1e-9)))
		return kb_fail(err, KB_ECLAIM, "claims at %s %g%s%s, but the samples give %.*g%s%s",
		               claim->at_most > 0 ? "most" : "least", kb_claim_bound(claim),
		               claim->unit != NULL ? " " : "", kb_text_or(claim->unit, ""), claim->unit != NULL ? 6 : 4,
		               test.estimate.value, test.extreme_case != NULL ? ", with " : "",
		               kb_text_or(test.extreme_case, ""));
	claim->extreme_case = test.extreme_case;
	claim->figure = kb_estimate_state(test.estimate);
	claim->weak_output = test.weak_output;
	return KB_OK;
}

kb_status kb_claim_resolve(kb_stated_claim *claim, const kb_bundle *const *members, size_t count, kb_arena *arena,
                           kb_error *err)
{
	resolver self = {.claim = claim, .members = members, .count = count, .arena = arena};
	kb_status rc;

	claim->cases = (kb_claim_cases){0};
	claim->margin = 1;
	claim->hardware = claim->skipped = NULL;
	claim->work = (kb_texts){0};
	KB_TRY(find_cases(&self, err));
	claim->untimed = find_untimed(&self);
	if (kb_claim_is_absolute(claim) && claim->over != KB_OVER_BEST)
		KB_TRY(find_skipped(&self, err));
	KB_TRY(count_problems(claim, (int64_t)self.found.count, err));
	KB_EACH (one, self.found)
		KB_TRY((kb_claim_is_absolute(claim) ? take_absolute_case : take_case)(&self, *one, err));
	rc = measure(claim, members, err);
done:
	kb_index_dispose(&self.places);
	kb_index_dispose(&self.work);
	return kb_within(rc, err, "%s", claim->label);
}
