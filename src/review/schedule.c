#include "review/schedule.h"

#include "base/index.h"
#include "job/rerun.h"
#include "verify/bundle.h"

#include <stdlib.h>

typedef struct {
	kb_schedule *out;
	const kb_bundle *collection;
	const char *label, *const *only;
	kb_index numbers; /* of the tasks, by the key of their case */
	struct place {
		size_t number; /* of its task, plus 1; 0 while it is in no claim */
		bool is_taken;
	} * places;
} planner;

static bool is_picked(const planner *self, size_t index)
{
	return kb_run_is_picked(&self->collection->members[index], self->only);
}

static kb_status take(planner *self, size_t index, kb_error *err)
{
	const kb_result *result = &self->collection->members[index].result;
	size_t number = self->places[index].number > 0 ? self->places[index].number - 1 : index, at = self->out->count,
	       *members;
	kb_schedule *out = self->out;
	kb_task *task;

	if (self->places[index].is_taken)
		return KB_OK;
	self->places[index].is_taken = true;
	while (at > 0 && out->tasks[at - 1].number != number)
		at--;
	if (at == 0) {
		if ((task = kb_array_reserve(out->tasks, &out->capacity, out->count + 1, sizeof *task)) == NULL)
			return kb_fail_memory(err);
		out->tasks = task;
		out->tasks[out->count] = (kb_task){.number = number};
		at = ++out->count;
	}
	task = &out->tasks[at - 1];
	if ((members = kb_array_reserve(task->members, &task->capacity, task->count + 1, sizeof *members)) == NULL)
		return kb_fail_memory(err);
	task->members = members;
	task->members[task->count++] = index;
	task->seconds += result->build_s.value + result->run_s.value;
	return KB_OK;
}

/* A task has the number of the first member that any claim names in its case. */
static kb_status place(planner *self, size_t index, kb_error *err)
{
	char key[KB_ID_SIZE];

	KB_PASS(kb_result_case_key(key, &self->collection->members[index].result, err));
	if (!kb_index_has(&self->numbers, key))
		KB_PASS(kb_index_set(&self->numbers, key, index, err));
	self->places[index].number = kb_index_get(&self->numbers, key) + 1;
	return KB_OK;
}

static kb_status plan_claim(bool *asked, planner *self, const kb_stated_claim *claim, kb_error *err)
{
	*asked = self->label == NULL || kb_text_equal(claim->label, self->label);
	KB_EACH (one, claim->cases)
		for (kb_role role = KB_IMPLEMENTATION; role < kb_claim_roles(claim); role++) {
			KB_PASS(place(self, one->members[role], err));
			*asked &= is_picked(self, one->members[role]);
		}
	KB_EACH (one, claim->cases)
		for (kb_role role = KB_IMPLEMENTATION; *asked && role < kb_claim_roles(claim); role++)
			KB_PASS(take(self, one->members[role], err));
	return KB_OK;
}

static kb_status plan_others(planner *self, kb_error *err)
{
	for (size_t i = 0; i < self->collection->member_count; i++) {
		const kb_bundle *member = &self->collection->members[i];

		if (self->places[i].is_taken || !is_picked(self, i))
			continue;
		if (kb_bundle_is_runnable(member) && kb_bundle_has_passed(member) && !kb_member_attests_another(member))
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

	if (self->label == NULL)
		return kb_fail(err, KB_EINPUT, "%s",
		               self->out->passed_over > 0 ? "no member has a timing and sources to run"
		                                          : "--only picks none of its members");
	for (size_t i = 0; i < collection->info.claims; i++)
		kb_buf_printf(&labels, "%s\"%s\"", i > 0 ? ", " : "", collection->claims[i].label);
	kb_error_format(err, KB_EINPUT, "--claim %s: no claim has this label; the labels are %s", self->label,
	                labels.len > 0 ? labels.data : "none");
	kb_buf_dispose(&labels);
	return KB_EINPUT;
}

kb_status kb_schedule_make(kb_schedule *out, const kb_bundle *collection, const char *label, const char *const *only,
                           kb_error *err)
{
	planner self = {out, collection, label, only, {0}, calloc(collection->member_count, sizeof(struct place))};
	const kb_stated_claims *claims = &collection->listing.claims;
	kb_status rc = KB_OK;

	out->is_whole = label == NULL && (only == NULL || *only == NULL);
	if ((out->claims = calloc(claims->count + 1, sizeof *out->claims)) == NULL || self.places == NULL)
		KB_TRY(kb_fail_memory(err));
	for (size_t i = 0; i < claims->count; i++)
		KB_TRY(plan_claim(&out->claims[i], &self, &claims->items[i], err));
	if (label == NULL)
		KB_TRY(plan_others(&self, err));
	if (out->count == 0)
		rc = explain_emptiness(&self, err);
done:
	kb_index_dispose(&self.numbers);
	free(self.places);
	return rc;
}

void kb_schedule_dispose(kb_schedule *schedule)
{
	for (size_t i = 0; i < schedule->count; i++)
		free(schedule->tasks[i].members);
	free(schedule->tasks);
	free(schedule->claims);
}
