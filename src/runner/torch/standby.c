#include "runner/torch/standby.h"

#include "base/platform.h"
#include "process/memory.h"
#include "process/ticker.h"

#include <stdio.h>
#include <stdlib.h>

/* The bytes that pass between kbundle and harness/kbundle_torch/turn.py. */
enum { TELL_LOAD = 'L', TELL_GO = 'G' };
enum { SAYS_IMPORTED = 'I', SAYS_LOADED = 'R', SAYS_HOLDS_GPU = 'X' };

static const struct {
	char code;
	const char *text;
} phases[] = {
        {SAYS_LOADED, "taking its turn"},
        {'p', "loading the problem"},
        {'i', "making the inputs"},
        {'m', "loading the model"},
        {'c', "compiling and calling the model"},
        {'t', "calling the model"},
        {'s', "warming up and taking samples"},
        {'a', "auditing"},
};

/* A process is taken to need this much until one has been measured. */
#define PROCESS_BYTES_MIN (1024.0 * KB_MIB)
#define SPARE_MEMORY_SHARE 0.8

/* Its place in the list gives its slot in the sandbox. */
typedef struct {
	kb_torch_task task;
	kb_process process; /* the place is empty while this has no keeper */
	bool loads;         /* it has been told to */
	bool is_paused;
} waiter;

struct kb_standby {
	kb_execution *run;
	waiter waiters[KB_PROCESSES_MAX];
	double budget_bytes; /* for all of them together */
	double peak_bytes;   /* of one that has run the problem */
	bool starts_alone, loads_alone;
	kb_torch_task current;
	kb_ticker ticker; /* since work on that task began */
};

kb_standby *kb_standby_new(kb_execution *run)
{
	kb_standby *self = calloc(1, sizeof *self);

	if (self == NULL)
		return NULL;
	self->run = run;
	self->budget_bytes = fmin(SPARE_MEMORY_SHARE * kb_memory_spare_bytes() / (double)(run->python.neighbours + 1),
	                          (double)run->space.sandbox.limits.memory_bytes);
	self->starts_alone = kb_core_count() < 2;
	self->ticker = kb_ticker_start();
	return self;
}

static void turn_to(kb_standby *self, kb_torch_task task)
{
	if (!kb_torch_task_equal(self->current, task))
		self->ticker = kb_ticker_start();
	self->current = task;
}

static bool is_taken(const waiter *place)
{
	return place->process.keeper != 0;
}

static waiter *find(kb_standby *self, kb_torch_task task)
{
	for (size_t i = 0; i < KB_COUNT(self->waiters); i++)
		if (is_taken(&self->waiters[i]) && kb_torch_task_equal(self->waiters[i].task, task))
			return &self->waiters[i];
	return NULL;
}

static size_t headcount(const kb_standby *self)
{
	size_t count = 0;

	for (size_t i = 0; i < KB_COUNT(self->waiters); i++)
		count += is_taken(&self->waiters[i]);
	return count;
}

static int slot_of(const kb_standby *self, const waiter *one)
{
	return (int)(one - self->waiters) + 1;
}

/* There is always an empty place, since room_for leaves one. */
static kb_status start(waiter **out, kb_standby *self, kb_torch_task task, kb_error *err)
{
	waiter *place = self->waiters;

	while (is_taken(place))
		place++;
	*place = (waiter){.task = task};
	*out = place;
	return kb_torch_task_start(&place->process, self->run, task, slot_of(self, place), err);
}

static void dismiss(waiter *one)
{
	kb_exit ending = {0};
	kb_error ignored;

	if (is_taken(one))
		kb_process_finish(&ending, &one->process, KB_OK, &ignored);
	kb_exit_dispose(&ending);
}

static void dismiss_all_but(kb_standby *self, const waiter *kept)
{
	for (size_t i = 0; i < KB_COUNT(self->waiters); i++)
		if (&self->waiters[i] != kept)
			dismiss(&self->waiters[i]);
}

/* How many may be alive at once. The one whose turn it is counts twice, since an audit draws inputs again. */
static size_t room_for(const kb_standby *self)
{
	double fit = floor(self->budget_bytes / fmax(self->peak_bytes, PROCESS_BYTES_MIN)) - 1;

	return self->starts_alone || fit < 2 ? 0 : (size_t)fmin(fit, KB_PROCESSES_MAX - 1);
}

/* Make way if they hold too much together. `active` is the one whose turn it is, or NULL. */
static void keep_to_budget(kb_standby *self, const waiter *active)
{
	double held = 0;

	for (size_t i = 0; i < KB_COUNT(self->waiters); i++)
		held += fmax((double)self->waiters[i].process.watch.memory_bytes,
		             &self->waiters[i] == active ? self->peak_bytes : 0);
	if (held <= self->budget_bytes)
		return;
	dismiss_all_but(self, active);
	self->starts_alone = true;
}

static char last_word(const waiter *one)
{
	const kb_buf *said = &one->process.exit.out;

	return kb_buf_text(said)[said->len > 0 ? said->len - 1 : 0];
}

/* The text is kbundle's own, because the case's code can write to the same socket. */
static void show_progress(kb_standby *self, const waiter *one, bool is_ahead)
{
	const char *phase = one->process.exit.out.len == 0 ? "importing PyTorch" : NULL;
	char name[KB_TASK_NAME_SIZE], step[2 * KB_TASK_NAME_SIZE];

	for (size_t i = 0; i < KB_COUNT(phases); i++)
		if (phases[i].code == last_word(one))
			phase = phases[i].text;
	kb_torch_task_name(name, one->task);
	snprintf(step, sizeof step, "%s%s%s", is_ahead ? "getting " : "", name, is_ahead ? " ready" : "");
	kb_ticker_tick(&self->ticker, self->run->listener, step, phase);
}

/* Pause one that has got as far as it was told to, and dismiss one that cannot get there. */
static kb_status tend(kb_standby *self, waiter *one, kb_error *err)
{
	kb_status rc = kb_process_check(&one->process, err);

	if (rc == KB_ECANCELLED)
		return rc;
	if (rc != KB_OK || !kb_process_is_running(&one->process) || last_word(one) == SAYS_HOLDS_GPU) {
		self->loads_alone = true;
		self->starts_alone |= !one->loads;
		dismiss(one);
	} else if (last_word(one) == (one->loads ? SAYS_LOADED : SAYS_IMPORTED)) {
		kb_process_pause(&one->process);
		one->is_paused = true;
	}
	return KB_OK;
}

static kb_status wait_for_all(kb_standby *self, kb_error *err)
{
	for (;;) {
		kb_process *processes[KB_PROCESSES_MAX];
		waiter *busy[KB_PROCESSES_MAX];
		size_t count = 0;

		for (size_t i = 0; i < KB_COUNT(self->waiters); i++)
			if (is_taken(&self->waiters[i]) && !self->waiters[i].is_paused) {
				busy[count] = &self->waiters[i];
				processes[count++] = &self->waiters[i].process;
			}
		if (count == 0)
			return KB_OK;
		show_progress(self, busy[0], busy[0]->task.kind == KB_TASK_LAUNCH);
		kb_process_listen(processes, count);
		for (size_t i = 0; i < count; i++)
			KB_PASS(tend(self, busy[i], err));
		keep_to_budget(self, NULL);
	}
}

static void tell_to_load(waiter *one)
{
	if (one->is_paused)
		kb_process_resume(&one->process);
	kb_process_tell(&one->process, TELL_LOAD);
	one->is_paused = false;
	one->loads = true;
}

kb_status kb_standby_ready(kb_standby *self, kb_torch_task task, kb_error *err)
{
	size_t room, started = 0;
	waiter *one;
	bool loads;

	turn_to(self, task);
	room = room_for(self);
	/* By the time of the first launch a process has shown whether loading is safe, and has filled the caches. */
	loads = task.kind == KB_TASK_LAUNCH && !self->loads_alone;
	if ((one = find(self, task)) != NULL && (one->loads || !loads))
		return KB_OK;
	/* The reference stops early if its outputs grow large, and then the check has other trials than were foreseen.
	 */
	for (size_t i = 0; one == NULL && i < KB_COUNT(self->waiters); i++)
		if (self->waiters[i].task.kind == KB_TASK_CHECK)
			dismiss(&self->waiters[i]);
	for (size_t ahead = 0; ahead < room; ahead++) {
		if ((one = find(self, task)) == NULL) {
			if (started++ == kb_core_count() || headcount(self) >= room)
				break;
			KB_PASS(start(&one, self, task, err));
		}
		if (loads && !one->loads)
			tell_to_load(one);
		if (!kb_torch_task_advance(&task, self->run->result.plan.protocol.launches))
			break;
	}
	return wait_for_all(self, err);
}

kb_status kb_standby_run(kb_standby *self, kb_torch_task task, kb_error *err)
{
	kb_status rc = KB_OK;
	waiter *one;

	turn_to(self, task);
	if ((one = find(self, task)) != NULL)
		kb_process_resume(&one->process);
	else
		KB_PASS(start(&one, self, task, err));
	kb_process_tell(&one->process, TELL_GO);
	while (rc == KB_OK && kb_process_is_running(&one->process)) {
		keep_to_budget(self, one);
		show_progress(self, one, false);
		rc = kb_process_advance(&one->process, err);
	}
	return kb_torch_task_finish(self->run, task, slot_of(self, one), &one->process, rc, err);
}

void kb_standby_learn(kb_standby *self, double peak_bytes, bool loads_alone)
{
	self->peak_bytes = fmax(self->peak_bytes, peak_bytes);
	self->loads_alone |= loads_alone;
}

void kb_standby_free(kb_standby *self)
{
	if (self != NULL)
		dismiss_all_but(self, NULL);
	free(self);
}
