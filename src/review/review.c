/* Rerunning a collection: what is done already, what runs here or under Slurm, and what the budget leaves. */
#include "base/options.h"
#include "job/replay.h"
#include "job/rerun.h"
#include "review/batch.h"
#include "review/executor.h"
#include "review/slurm.h"
#include "review/tally.h"
#include "verify/bundle.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
	const kb_bundle *collection;
	kb_settings settings;
	kb_schedule schedule;
	kb_checkpoint checkpoint;
	kb_batch batch;
	kb_executor executor;
	kb_tally tally;
	double deadline;
	const kb_task **pending;
	size_t pending_count;
} review;

static kb_status parse_budget(double *seconds, const char *text, kb_error *err)
{
	static const struct {
		const char *unit;
		double seconds;
	} units[] = {{"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}};
	double amount = NAN;
	const char *rest = text != NULL ? kb_decimal_parse(&amount, text) : "";

	*seconds = INFINITY;
	for (size_t i = 0; i < KB_COUNT(units); i++)
		if (kb_text_equal(rest, units[i].unit) && amount > 0)
			*seconds = amount * units[i].seconds;
	return text == NULL || isfinite(*seconds)
	               ? KB_OK
	               : kb_fail(err, KB_EINPUT, "--budget %s: expected a time with s, m or h, such as 90m", text);
}

static kb_status open_review(review *self, const kb_options *options, bool lasts, kb_error *err)
{
	const kb_bundle *collection = self->collection;
	kb_job_options job = kb_job_options_of(options);
	kb_limits limits;

	if (!kb_bundle_is_collection(collection) || collection->listing.subject != NULL)
		return kb_fail(err, KB_EINPUT, "%s",
		               collection->listing.subject != NULL
		                       ? "is the attestation of a collection; rerun that collection"
		                       : "is one run; --claim, --only, --budget and --slurm are for a collection");
	KB_PASS(kb_replay_check_vouched(collection, err));
	KB_PASS(kb_rerun_settings(&self->settings, options->protocol, options->settings, err));
	/* A slip in an option is told once, and not for each member. */
	KB_PASS(kb_limits_read(&limits, job.sandbox.limits, "/", err));
	KB_PASS(parse_budget(&self->deadline, options->budget, err));
	self->deadline += kb_clock_s();
	KB_PASS(kb_schedule_make(&self->schedule, collection, options->label, options->only, err));
	KB_PASS(kb_checkpoint_open(&self->checkpoint, collection, &self->settings, &job, lasts, err));
	self->batch = (kb_batch){.given = options, .total = self->schedule.count};
	KB_PASS(kb_batch_open(&self->batch, err));
	job.listener = kb_listener_of(&self->batch.options);
	self->executor = (kb_executor){.collection = collection,
	                               .options = job,
	                               .compression = options->compression,
	                               .settings = &self->settings,
	                               .checkpoint = &self->checkpoint};
	return KB_OK;
}

static void close_review(review *self, bool keeps_checkpoint)
{
	kb_tally_dispose(&self->tally);
	kb_executor_dispose(&self->executor);
	kb_batch_dispose(&self->batch);
	kb_checkpoint_close(&self->checkpoint, keeps_checkpoint);
	kb_schedule_dispose(&self->schedule);
	kb_settings_dispose(&self->settings);
	free((void *)self->pending);
}

static const char *name_of(const review *self, const kb_task *task)
{
	return self->collection->members[task->members[0]].info.name;
}

static kb_status take(review *self, const kb_task *task, kb_error *err)
{
	self->batch.done++;
	return kb_tally_take(&self->tally, &self->checkpoint, task, err);
}

/* A task in which some member could not run is done again, whole, so that its launches still alternate. */
static kb_status sort_tasks(review *self, kb_error *err)
{
	if ((self->pending = calloc(self->schedule.count, sizeof(const kb_task *))) == NULL)
		return kb_fail_memory(err);
	for (size_t i = 0; i < self->schedule.count; i++)
		if (kb_checkpoint_has_all(&self->checkpoint, &self->schedule.tasks[i]))
			KB_PASS(take(self, &self->schedule.tasks[i], err));
		else
			self->pending[self->pending_count++] = &self->schedule.tasks[i];
	if (self->batch.done > 0)
		kb_notify(self->executor.options.listener, KB_NOTICE_PROGRESS,
		          "%zu of %zu tasks were done before, and are kept in %s", self->batch.done,
		          self->schedule.count, self->checkpoint.top);
	return KB_OK;
}

/* Tell what cannot run here before anything is compiled, and drop the tasks that leaves empty. */
static kb_status try_all(review *self, kb_error *err)
{
	size_t kept = 0;

	for (size_t i = 0; i < self->pending_count; i++) {
		const kb_task *task = self->pending[i];
		bool any_runs = false;

		for (size_t j = 0; j < task->count; j++) {
			kb_refusal refusal;

			KB_PASS(kb_executor_try(&refusal, &self->executor, task->members[j], err));
			any_runs |= refusal.error.status == KB_OK;
			if (refusal.error.status != KB_OK)
				kb_tally_refuse(&self->tally, task->members[j], &refusal);
		}
		if (any_runs)
			self->pending[kept++] = task;
		self->batch.done += !any_runs;
	}
	self->pending_count = kept;
	return KB_OK;
}

/* The first task runs whatever the budget, so that every invocation gets further. */
static kb_status run_here(review *self, kb_error *err)
{
	KB_PASS(try_all(self, err));
	for (size_t i = 0; i < self->pending_count; i++) {
		if (!kb_executor_has_entered(&self->executor, self->pending[i])) {
			if (i > 0 && kb_clock_s() + self->pending[i]->seconds > self->deadline)
				continue;
			kb_batch_announce(&self->batch, name_of(self, self->pending[i]));
			KB_PASS(kb_executor_run(&self->executor, self->pending + i, self->pending_count - i, err));
		}
		KB_PASS(take(self, self->pending[i], err));
	}
	return KB_OK;
}

static kb_status take_finished(review *self, kb_error *err)
{
	size_t kept = 0;

	for (size_t i = 0; i < self->pending_count; i++)
		if (kb_checkpoint_has(&self->checkpoint, self->pending[i]))
			KB_PASS(take(self, self->pending[i], err));
		else
			self->pending[kept++] = self->pending[i];
	if (kept > 0 && kept < self->pending_count)
		kb_batch_announce(&self->batch, name_of(self, self->pending[0]));
	self->pending_count = kept;
	return KB_OK;
}

/* `*active` stays set if the budget ran out first. */
static kb_status await_array(bool *active, review *self, kb_slurm *slurm, kb_error *err)
{
	kb_batch_announce(&self->batch, name_of(self, self->pending[0]));
	for (*active = true; *active && self->pending_count > 0 && kb_clock_s() < self->deadline;) {
		KB_PASS(kb_slurm_poll(active, slurm, err));
		KB_PASS(take_finished(self, err));
	}
	/* A network file system may show the last tasks late. */
	if (!*active && self->pending_count > 0) {
		KB_PASS(kb_slurm_poll(active, slurm, err));
		KB_PASS(take_finished(self, err));
	}
	return KB_OK;
}

static kb_status submit_and_await(review *self, kb_slurm *slurm, kb_error *err)
{
	char path[PATH_MAX];
	bool active;

	KB_PASS(kb_slurm_adopt(&active, slurm, err));
	if (active) {
		kb_notify(slurm->listener, KB_NOTICE_PROGRESS, "waiting for Slurm job %s, which was submitted before",
		          slurm->id);
		KB_PASS(await_array(&active, self, slurm, err));
	}
	if (!active && self->pending_count > 0) {
		for (size_t i = 0; i < self->pending_count; i++) {
			KB_PASS(kb_checkpoint_task_path(path, &self->checkpoint, self->pending[i], err));
			kb_folder_remove(path);
		}
		KB_PASS(kb_slurm_submit(slurm, self->pending, self->pending_count, err));
		KB_PASS(await_array(&active, self, slurm, err));
	}
	if (active && self->pending_count > 0)
		kb_notify(slurm->listener, KB_NOTICE_PROGRESS,
		          "the budget is spent; Slurm job %s goes on, and the same command gathers it", slurm->id);
	for (size_t i = 0; !active && i < self->pending_count; i++) {
		KB_PASS(kb_checkpoint_task_path(path, &self->checkpoint, self->pending[i], err));
		kb_notify(slurm->listener, KB_NOTICE_WARNING,
		          "lost: the job for %s ended with no result; any log is %s.log",
		          name_of(self, self->pending[i]), path);
	}
	return KB_OK;
}

static kb_status run_under_slurm(review *self, kb_error *err)
{
	kb_slurm slurm = {&self->checkpoint, self->batch.options.worker, self->batch.options.sbatch,
	                  .listener = self->executor.options.listener};
	kb_status rc = self->pending_count > 0 ? submit_and_await(self, &slurm, err) : KB_OK;

	if (rc == KB_ECANCELLED)
		kb_slurm_cancel(&slurm);
	return rc;
}

kb_status kb_review_run(kb_review **out, const kb_bundle *collection, const kb_options *given, kb_member_fn each,
                        void *context, kb_error *err)
{
	const kb_options options = kb_options_complete(given);
	review self = {.collection = collection, .tally = {.collection = collection, .each = each, .context = context}};
	kb_status rc;

	*out = NULL;
	self.checkpoint.role = options.worker != NULL ? KB_GATHERS : KB_DOES_ALL;
	if (options.worker != NULL && options.key == NULL)
		KB_TRY(kb_fail(err, KB_EINPUT, "--slurm needs -o, with a folder that the nodes share"));
	KB_TRY(open_review(&self, &options, options.key != NULL, err));
	KB_TRY(kb_tally_open(&self.tally, err));
	KB_TRY(sort_tasks(&self, err));
	KB_TRY(options.worker != NULL ? run_under_slurm(&self, err) : run_here(&self, err));
	rc = kb_tally_conclude(out, &self.tally, &self.schedule, kb_destination_of(&options), err);
done:
	close_review(&self,
	             *out == NULL || !self.schedule.is_whole || (*out)->left + (*out)->blocked + (*out)->refused > 0);
	return kb_within(rc, err, "%s", collection->path);
}

kb_status kb_review_part(const kb_bundle *collection, const char *task, const kb_options *given, kb_error *err)
{
	const kb_options options = kb_options_complete(given);
	review self = {.collection = collection, .checkpoint.role = KB_DOES_PART};
	char number[32];
	size_t i = 0;
	kb_status rc;

	KB_TRY(open_review(&self, &options, true, err));
	for (; i < self.schedule.count; i++) {
		snprintf(number, sizeof number, "%zu", self.schedule.tasks[i].number);
		if (kb_text_equal(number, task))
			break;
	}
	if (i == self.schedule.count)
		KB_TRY(kb_fail(err, KB_EINPUT, "--part %s: there is no such task", task));
	if (!kb_checkpoint_has_all(&self.checkpoint, &self.schedule.tasks[i]))
		rc = kb_executor_run(&self.executor, &(const kb_task *){&self.schedule.tasks[i]}, 1, err);
done:
	close_review(&self, true);
	return kb_within(rc, err, "%s", collection->path);
}
