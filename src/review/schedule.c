#include "review/schedule.h"

#include "base/buf.h"
#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "job/rerun.h"
#include "verify/bundle.h"
#include "verify/claim.h"
#include "verify/identity.h"

#include <stdlib.h>

typedef struct {
	kb_schedule *out;
	const kb_bundle *collection;
	const kb_options *options;
	json_t *numbers; /* of the parts, by the key of their case */
	struct place {
		size_t number; /* of its part, plus 1; 0 while it is in no claim */
		bool is_taken;
	} * places;
} planner;

static bool is_picked(const planner *self, size_t index)
{
	return kb_bundle_is_picked(&self->collection->members[index], self->options);
}

static kb_status take(planner *self, size_t index, kb_error *err)
{
	const json_t *meta = self->collection->members[index].result.meta;
	size_t number = self->places[index].number > 0 ? self->places[index].number - 1 : index, at = self->out->count,
	       *members;
	kb_schedule *out = self->out;
	kb_task *part;

	if (self->places[index].is_taken)
		return KB_OK;
	self->places[index].is_taken = true;
	while (at > 0 && out->parts[at - 1].number != number)
		at--;
	if (at == 0) {
		if ((part = kb_array_reserve(out->parts, &out->capacity, out->count + 1, sizeof *part)) == NULL)
			return kb_fail_memory(err);
		out->parts = part;
		out->parts[out->count] = (kb_task){.number = number};
		at = ++out->count;
	}
	part = &out->parts[at - 1];
	if ((members = kb_array_reserve(part->members, &part->capacity, part->count + 1, sizeof *members)) == NULL)
		return kb_fail_memory(err);
	part->members = members;
	part->members[part->count++] = index;
	part->seconds += json_number_value(kb_json_at(meta, "seconds.build")) +
	                 json_number_value(kb_json_at(meta, "seconds.run"));
	return KB_OK;
}

/* A part has the number of the first member that any claim names in its case. */
static kb_status place(planner *self, size_t index, kb_error *err)
{
	char key[KB_ID_SIZE];

	KB_PASS(kb_result_case_key(key, &self->collection->members[index].result, err));
	if (json_object_get(self->numbers, key) == NULL)
		KB_PASS(kb_json_set(self->numbers, key, json_integer((json_int_t)index), err));
	self->places[index].number = (size_t)json_integer_value(json_object_get(self->numbers, key)) + 1;
	return KB_OK;
}

static kb_status plan_claim(bool *asked, planner *self, const json_t *claim, kb_error *err)
{
	size_t sides = 2 * json_array_size(json_object_get(claim, "cases"));

	*asked = self->options->label == NULL || kb_json_is(claim, "label", self->options->label);
	for (size_t i = 0; i < sides; i++) {
		KB_PASS(place(self, kb_claim_member(claim, i / 2, i % 2), err));
		*asked &= is_picked(self, kb_claim_member(claim, i / 2, i % 2));
	}
	for (size_t i = 0; *asked && i < sides; i++)
		KB_PASS(take(self, kb_claim_member(claim, i / 2, i % 2), err));
	return KB_OK;
}

static kb_status plan_others(planner *self, kb_error *err)
{
	for (size_t i = 0; i < self->collection->member_count; i++) {
		const kb_bundle *member = &self->collection->members[i];

		if (self->places[i].is_taken || !is_picked(self, i))
			continue;
		if (kb_bundle_is_runnable(member) && kb_text_equal(member->info.status, "passed"))
			KB_PASS(take(self, i, err));
		else
			self->out->passed_over++;
	}
	return KB_OK;
}

static kb_status explain_emptiness(const planner *self, kb_error *err)
{
	const kb_bundle *collection = self->collection;
	kb_buf labels = {0};

	if (self->options->label == NULL)
		return kb_fail(err, KB_EINPUT, "%s",
		               self->out->passed_over > 0 ? "no member has a timing and sources to run"
		                                          : "--only picks none of its members");
	for (size_t i = 0; i < collection->info.claims; i++)
		kb_buf_printf(&labels, "%s\"%s\"", i > 0 ? ", " : "", collection->claims[i].label);
	kb_error_format(err, KB_EINPUT, "--claim %s: picks no claim; it has %s", self->options->label,
	                labels.len > 0 ? labels.data : "none");
	kb_buf_dispose(&labels);
	return KB_EINPUT;
}

kb_status kb_schedule_make(kb_schedule *out, const kb_bundle *collection, const kb_options *options, kb_error *err)
{
	planner self = {out, collection, options, json_object(),
	                calloc(collection->member_count, sizeof(struct place))};
	const json_t *claims = json_object_get(collection->result.meta, "claims");
	kb_status rc = KB_OK;

	out->is_whole = options->label == NULL && (options->only == NULL || *options->only == NULL);
	if ((out->claims = calloc(json_array_size(claims) + 1, sizeof *out->claims)) == NULL || self.places == NULL)
		KB_TRY(kb_fail_memory(err));
	for (size_t i = 0; i < json_array_size(claims); i++)
		KB_TRY(plan_claim(&out->claims[i], &self, json_array_get(claims, i), err));
	if (options->label == NULL)
		KB_TRY(plan_others(&self, err));
	if (out->count == 0)
		rc = explain_emptiness(&self, err);
done:
	json_decref(self.numbers);
	free(self.places);
	return rc;
}

void kb_schedule_dispose(kb_schedule *schedule)
{
	for (size_t i = 0; i < schedule->count; i++)
		free(schedule->parts[i].members);
	free(schedule->parts);
	free(schedule->claims);
}
