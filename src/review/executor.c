#include "review/executor.h"

#include "base/output.h"
#include "job/rerun.h"
#include "verify/bundle.h"

#include <stdlib.h>

/* One member of a task. */
typedef struct {
	const kb_bundle *bundle;
	kb_job job;
	kb_refusal refusal;
} member_run;

/* One member's error does not stop the others, but an interruption does. */
static kb_status absorb(kb_refusal *refusal, kb_status rc, kb_error *err)
{
	if (rc != KB_OK && rc != KB_ECANCELLED)
		refusal->error = *err;
	return rc == KB_ECANCELLED ? rc : KB_OK;
}

static kb_status admit(member_run *self, kb_executor *executor, size_t member, kb_error *err)
{
	kb_comparison *blocked = NULL;
	kb_status rc;

	self->bundle = &executor->collection->members[member];
	self->job = (kb_job){.options = executor->options, .run.device.probe = &executor->probe};
	rc = kb_rerun_admit(&blocked, &self->job, self->bundle, executor->settings, err);
	self->refusal.is_blocked = rc == KB_OK && blocked != NULL;
	if (self->refusal.is_blocked)
		rc = kb_fail(err, KB_ETOOL, "not comparable: timed on %s, and this is %s%s; %s", blocked->old_device,
		             blocked->new_on_cpu ? "the CPU " : "", blocked->new_device, blocked->reason);
	kb_comparison_free(blocked);
	return absorb(&self->refusal, rc, err);
}

kb_status kb_executor_try(kb_refusal *out, kb_executor *executor, size_t member, kb_error *err)
{
	member_run *trial = calloc(1, sizeof *trial);
	kb_status rc;

	if (trial == NULL)
		return kb_fail_memory(err);
	rc = admit(trial, executor, member, err);
	*out = trial->refusal;
	kb_job_dispose(&trial->job);
	free(trial);
	return rc;
}

static kb_status reserve_caches(kb_executor *executor, size_t count, kb_error *err)
{
	kb_cache *grown =
	        count > executor->cache_count ? reallocarray(executor->caches, count, sizeof *grown) : executor->caches;

	if (grown == NULL)
		return kb_fail_memory(err);
	executor->caches = grown;
	while (executor->cache_count < count) {
		grown[executor->cache_count] = (kb_cache){0};
		KB_PASS(kb_cache_open(&grown[executor->cache_count++], err));
	}
	return KB_OK;
}

static bool is_admitted(const member_run *self)
{
	return self->refusal.error.status == KB_OK;
}

static kb_status time_in_turn(member_run *runs, kb_executor *executor, const kb_task *task, kb_error *err)
{
	int64_t launches = 0;

	for (size_t i = 0; i < task->count; i++) {
		KB_PASS(admit(&runs[i], executor, task->members[i], err));
		runs[i].job.cache = &executor->caches[i];
		runs[i].job.shared_reading = &executor->reading;
		runs[i].job.run.python.neighbours = task->count - 1;
		if (is_admitted(&runs[i]))
			KB_PASS(absorb(&runs[i].refusal,
			               kb_rerun_begin(&runs[i].job, runs[i].bundle, executor->settings, err), err));
		if (runs[i].job.run.result.plan.protocol.launches > launches)
			launches = runs[i].job.run.result.plan.protocol.launches;
	}
	for (int launch = 0; launch < launches; launch++)
		for (size_t i = 0; i < task->count; i++)
			if (is_admitted(&runs[i]))
				KB_PASS(absorb(&runs[i].refusal, kb_job_launch(&runs[i].job, launch, err), err));
	return KB_OK;
}

static kb_status enter(member_run *self, const char *folder, size_t member, kb_destination destination, kb_error *err)
{
	kb_comparison *comparison = NULL;
	char own[PATH_MAX];
	kb_status rc;

	KB_PASS(kb_checkpoint_member_path(own, folder, member, err));
	destination.output_folder = own;
	rc = is_admitted(self) ? absorb(&self->refusal,
	                                kb_rerun_end(&comparison, &self->job, self->bundle, destination, err), err)
	                       : KB_OK;
	kb_comparison_free(comparison);
	return rc != KB_OK || is_admitted(self) ? rc : kb_checkpoint_refuse(folder, member, &self->refusal, err);
}

/* The reviewer's own key signs only the whole, and so need not reach the machines that do the tasks. */
kb_status kb_executor_run(kb_executor *executor, const kb_task *task, kb_error *err)
{
	member_run *runs = calloc(task->count, sizeof *runs);
	kb_output output = KB_OUTPUT_INIT;
	kb_seckey *key = NULL;
	char path[PATH_MAX];
	kb_status rc;

	if (runs == NULL)
		return kb_fail_memory(err);
	KB_TRY(kb_seckey_generate(&key, err));
	KB_TRY(kb_checkpoint_task_path(path, executor->checkpoint, task, err));
	KB_TRY(reserve_caches(executor, task->count, err));
	KB_TRY(time_in_turn(runs, executor, task, err));
	kb_folder_remove(path);
	KB_TRY(kb_output_folder(&output, path, err));
	for (size_t i = 0; i < task->count; i++)
		KB_TRY(enter(&runs[i], output.temporary, task->members[i],
		             (kb_destination){key, .compression = executor->compression}, err));
	rc = kb_output_commit(&output, false, err);
done:
	for (size_t i = 0; i < task->count; i++)
		kb_job_dispose(&runs[i].job);
	free(runs);
	kb_output_dispose(&output);
	kb_seckey_free(key);
	return rc;
}

void kb_executor_dispose(kb_executor *executor)
{
	for (size_t i = 0; i < executor->cache_count; i++)
		kb_cache_dispose(&executor->caches[i]);
	free(executor->caches);
}
