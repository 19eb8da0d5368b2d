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
	char program[KB_ID_SIZE]; /* as kb_rerun_program_key gives it */
	bool is_shared;           /* an earlier member's launches report its case too, so it has none */
	kb_result ended;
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

/* The first of `runs` whose launches report the case of a bundle with this program key, or NULL. */
static member_run *find_program(member_run *runs, size_t count, const char *program)
{
	for (size_t i = 0; i < count && program[0] != '\0'; i++)
		if (kb_text_equal(runs[i].program, program))
			return &runs[i];
	return NULL;
}

static bool is_launched(const member_run *self)
{
	return is_admitted(self) && !self->is_shared;
}

static kb_status time_in_turn(member_run *runs, kb_executor *executor, const kb_task *task, kb_error *err)
{
	int64_t launches = 0;

	for (size_t i = 0; i < task->count; i++) {
		KB_PASS(admit(&runs[i], executor, task->members[i], err));
		KB_PASS(kb_rerun_program_key(runs[i].program, runs[i].bundle, err));
		runs[i].is_shared = find_program(runs, i, runs[i].program) != NULL;
		runs[i].job.cache = &executor->caches[i];
		runs[i].job.shared_reading = &executor->reading;
		runs[i].job.run.python.neighbours = task->count - 1;
		if (is_launched(&runs[i]))
			KB_PASS(absorb(&runs[i].refusal,
			               kb_rerun_begin(&runs[i].job, runs[i].bundle, executor->settings, err), err));
		if (runs[i].job.run.result.plan.protocol.launches > launches)
			launches = runs[i].job.run.result.plan.protocol.launches;
	}
	for (int launch = 0; launch < launches; launch++)
		for (size_t i = 0; i < task->count; i++)
			if (is_launched(&runs[i]))
				KB_PASS(absorb(&runs[i].refusal, kb_job_launch(&runs[i].job, launch, err), err));
	for (size_t i = 0; i < task->count; i++)
		if (is_launched(&runs[i]))
			KB_PASS(absorb(&runs[i].refusal, kb_rerun_end(&runs[i].ended, &runs[i].job, true, err), err));
	return KB_OK;
}

static kb_status enter_member(member_run *source, const kb_bundle *bundle, const char *folder, size_t member,
                              kb_destination destination, kb_error *err)
{
	kb_refusal refusal = source->refusal;
	kb_comparison *comparison = NULL;
	char own[PATH_MAX];
	kb_status rc = KB_OK;

	KB_PASS(kb_checkpoint_member_path(own, folder, member, err));
	destination.output_folder = own;
	if (is_admitted(source))
		rc = absorb(&refusal,
		            kb_rerun_judge(&comparison, &source->job, &source->ended, bundle, destination, err), err);
	kb_comparison_free(comparison);
	return rc != KB_OK || refusal.error.status == KB_OK ? rc : kb_checkpoint_refuse(folder, member, &refusal, err);
}

/* The members of one task, once they have been timed. */
typedef struct {
	const kb_task *task;
	member_run *runs;
	kb_destination destination;
} timed_task;

/* Which of them has the samples for a member of any task, or NULL. */
static kb_status find_source(member_run **out, const timed_task *timed, const kb_bundle *bundle, kb_error *err)
{
	char program[KB_ID_SIZE];

	KB_PASS(kb_rerun_program_key(program, bundle, err));
	*out = find_program(timed->runs, timed->task->count, program);
	for (size_t i = 0; i < timed->task->count && *out == NULL; i++)
		if (timed->runs[i].bundle == bundle)
			*out = &timed->runs[i];
	return KB_OK;
}

/* Only a task that is served whole is entered, so that the launches of its members have alternated. */
static kb_status enter_task(kb_executor *executor, const timed_task *timed, const kb_task *task, kb_error *err)
{
	const kb_bundle *members = executor->collection->members;
	kb_output output = KB_OUTPUT_INIT;
	char path[PATH_MAX];
	member_run *source;
	kb_status rc;

	for (size_t i = 0; i < task->count; i++) {
		KB_PASS(find_source(&source, timed, &members[task->members[i]], err));
		if (source == NULL)
			return KB_OK;
	}
	KB_PASS(kb_checkpoint_task_path(path, executor->checkpoint, task, err));
	kb_folder_remove(path);
	KB_TRY(kb_output_folder(&output, path, err));
	for (size_t i = 0; i < task->count; i++) {
		KB_TRY(find_source(&source, timed, &members[task->members[i]], err));
		KB_TRY(enter_member(source, &members[task->members[i]], output.temporary, task->members[i],
		                    timed->destination, err));
	}
	KB_TRY(kb_output_commit(&output, false, err));
	rc = kb_index_set(&executor->entered, path, 0, err);
done:
	kb_output_dispose(&output);
	return rc;
}

bool kb_executor_has_entered(const kb_executor *executor, const kb_task *task)
{
	char path[PATH_MAX];
	kb_error ignored;

	return kb_checkpoint_task_path(path, executor->checkpoint, task, &ignored) == KB_OK &&
	       kb_index_has(&executor->entered, path);
}

/* The reviewer's own key signs only the whole, and so need not reach the machines that do the tasks. */
kb_status kb_executor_run(kb_executor *executor, const kb_task *const *tasks, size_t count, kb_error *err)
{
	timed_task timed = {
	        tasks[0], calloc(tasks[0]->count, sizeof *timed.runs), {.compression = executor->compression}};
	bool reports_cases = false;
	kb_seckey *key = NULL;
	kb_status rc;

	if (timed.runs == NULL)
		return kb_fail_memory(err);
	KB_TRY(kb_seckey_generate(&key, err));
	timed.destination.key = key;
	KB_TRY(reserve_caches(executor, timed.task->count, err));
	KB_TRY(time_in_turn(timed.runs, executor, timed.task, err));
	for (size_t i = 0; i < timed.task->count; i++)
		reports_cases |= timed.runs[i].program[0] != '\0';
	for (size_t i = 0; i < (reports_cases ? count : 1); i++)
		if (!kb_executor_has_entered(executor, tasks[i]))
			KB_TRY(enter_task(executor, &timed, tasks[i], err));
done:
	for (size_t i = 0; i < timed.task->count; i++)
		kb_job_dispose(&timed.runs[i].job);
	free(timed.runs);
	kb_seckey_free(key);
	return rc;
}

void kb_executor_dispose(kb_executor *executor)
{
	for (size_t i = 0; i < executor->cache_count; i++)
		kb_cache_dispose(&executor->caches[i]);
	free(executor->caches);
	kb_index_dispose(&executor->entered);
}
