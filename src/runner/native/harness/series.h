/*
 * Timing method 3, and the short series by which it checks the other methods. They leave series.json, which
 * runner/series.c describes and judges. This is a header so that the harness's compiler command, which every bundle
 * records, stays as it is.
 */
#ifndef KBUNDLE_SERIES_H
#define KBUNDLE_SERIES_H

#include "launch.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

enum { RANDOM_CALLS = 2, FASTEST = RANDOM_CALLS, KEPT_CALLS, ROUND_CALLS = 3, ROUNDS_MAX = 6 };

typedef struct {
	char *data;
	size_t size;
} pool;

typedef struct {
	int64_t content; /* 0 while there is none */
	void *outputs[ITEMS_MAX];
} kept_call;

typedef struct {
	launch *of;
	pool fresh[ITEMS_MAX], stored[ITEMS_MAX];
	kept_call kept[KEPT_CALLS];
	int64_t calls;
	uint64_t fastest_ns;
	FILE *dice, *report;
} series;

static inline uint64_t *new_times(int64_t count)
{
	uint64_t *ns = calloc((size_t)count, sizeof *ns);

	if (ns == NULL)
		harness_fail("out of memory for the samples");
	return ns;
}

static inline void series_open(series *self, launch *of)
{
	self->of = of;
	self->dice = open_file("/dev", "urandom", "", "rb");
	self->report = open_file(of->output_folder, "series", ".json", "w");
	fputs("{\"rounds\": [", self->report);
	for (int i = 0; i < of->input_count; i++)
		if (!of->fixed[i])
			self->fresh[i].data = load_pool(&self->fresh[i].size, of, i);
	for (int slot = 0; slot < KEPT_CALLS; slot++)
		for (int i = 0; i < of->output_count; i++)
			self->kept[slot].outputs[i] = backend_allocate_spare(size_of(&of->outputs[i]));
}

static inline void renew_inputs(const launch *of, const pool *pools, int64_t content)
{
	for (int i = 0; i < of->input_count; i++) {
		size_t size = size_of(&of->inputs[i]), start, head;

		if (of->fixed[i])
			continue;
		start = window_start(of, i, content, pools[i].size);
		head = pools[i].size - start < size ? pools[i].size - start : size;
		backend_copy(content_place(of, i), pools[i].data + start, head);
		if (head < size)
			backend_copy((char *)content_place(of, i) + head, pools[i].data, size - head);
	}
	backend_finish("renewing the inputs");
}

static inline void keep_outputs(kept_call *out, const launch *of, int64_t content)
{
	out->content = content;
	for (int i = of->output_count; i-- > 0;)
		backend_copy(out->outputs[i], of->outputs[i].data, size_of(&of->outputs[i]));
}

/* Linux's RUSAGE_THREAD, which this harness is compiled without. */
enum { OWN_THREAD = 1 };

typedef struct {
	struct rusage usage;
	struct timespec busy;
} thread_state;

static inline thread_state read_thread(void)
{
	thread_state now = {0};

	getrusage(OWN_THREAD, &now.usage);
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now.busy);
	return now;
}

/* On a busy CPU every one of a few calls may be preempted. One that never waited for anything took its CPU time. */
static inline uint64_t undisturbed_call_ns(launch *of)
{
	thread_state before = read_thread();
	uint64_t ns = call_timed_ns(of);
	thread_state after = read_thread();
	uint64_t busy_ns = (uint64_t)((after.busy.tv_sec - before.busy.tv_sec) * 1000000000 + after.busy.tv_nsec -
	                              before.busy.tv_nsec);

	return !backend_is_gpu && after.usage.ru_nvcsw == before.usage.ru_nvcsw &&
	                       after.usage.ru_nivcsw > before.usage.ru_nivcsw && busy_ns < ns
	               ? busy_ns
	               : ns;
}

/* One call of method 3. Whether its output is kept is decided only when it has returned. */
static inline uint64_t series_call_ns(series *self, uint64_t (*time_call_ns)(launch *of))
{
	launch *of = self->of;
	/* No two calls of a run have the same number, and the audit has the lowest. */
	int64_t content = ((of->number + 1) << 32) + self->calls;
	uint64_t ns, draw;

	poison_outputs(of, false);
	renew_inputs(of, self->fresh, content);
	ns = time_call_ns(of);
	if (fread(&draw, sizeof draw, 1, self->dice) != 1)
		harness_fail("cannot read /dev/urandom");
	if (self->calls == 0 || ns < self->fastest_ns) {
		self->fastest_ns = ns;
		keep_outputs(&self->kept[FASTEST], of, content);
	}
	/* Reservoir sampling, so that each call is as likely to stay as any other. */
	draw = self->calls < RANDOM_CALLS ? (uint64_t)self->calls : draw % (uint64_t)(self->calls + 1);
	if (draw < RANDOM_CALLS)
		keep_outputs(&self->kept[draw], of, content);
	self->calls++;
	return ns;
}

/* A call that the kernel cannot tell from a sample of method 1, after as much copying as method 3 does. */
static inline uint64_t reloaded_call_ns(const series *self, kept_call *scratch)
{
	launch *of = self->of;

	keep_outputs(scratch, of, STORED);
	for (int i = 0; i < of->output_count; i++)
		backend_copy(of->outputs[i].data, scratch->outputs[i], size_of(&of->outputs[i]));
	renew_inputs(of, self->stored, STORED);
	return call_timed_ns(of);
}

static inline int by_time(const void *a, const void *b)
{
	return (*(const uint64_t *)a > *(const uint64_t *)b) - (*(const uint64_t *)a < *(const uint64_t *)b);
}

/* The median, or the mean if that is less. This sorts them. */
static inline double typical_ns(uint64_t *ns, int64_t count)
{
	int64_t middle = count / 2;
	double sum = 0;

	qsort(ns, (size_t)count, sizeof *ns, by_time);
	for (int64_t i = 0; i < count; i++)
		sum += (double)ns[i];
	return fmin((double)ns[middle], sum / (double)count);
}

/* The first round goes on from the samples, and a later one takes them again. True if new content was no slower. */
static inline bool take_round(series *self, kept_call *scratch, int number, double sample_ns)
{
	launch *of = self->of;
	int64_t count = number == 0 || of->samples < ROUND_CALLS ? ROUND_CALLS : of->samples;
	uint64_t *ns = new_times(count);
	double repeated_ns, reloaded_ns, fresh_ns = INFINITY;

	if (number > 0)
		renew_inputs(of, self->stored, STORED);
	for (int64_t i = 0; number > 0 && i < of->warmup; i++)
		call_untimed(of, of->function, of->name);
	for (int64_t i = 0; i < count; i++)
		ns[i] = call_timed_ns(of);
	repeated_ns = typical_ns(ns, count);
	for (int i = 0; i < ROUND_CALLS; i++)
		ns[i] = reloaded_call_ns(self, scratch);
	reloaded_ns = typical_ns(ns, ROUND_CALLS);
	for (int i = 0; i < ROUND_CALLS; i++)
		fresh_ns = fmin(fresh_ns, (double)series_call_ns(self, undisturbed_call_ns));
	fprintf(self->report, "%s{\"repeatedNs\": %.0f, \"reloadedNs\": %.0f, \"freshNs\": %.0f}",
	        number > 0 ? ", " : "", repeated_ns, reloaded_ns, fresh_ns);
	free(ns);
	return fresh_ns <= 1.1 * fmax(sample_ns, fmax(repeated_ns, reloaded_ns));
}

/* After the samples `ns` of method 1 or 2, whose order this changes. */
static inline void series_cross_check(series *self, uint64_t *ns)
{
	static kept_call scratch;
	launch *of = self->of;
	double sample_ns = typical_ns(ns, of->samples);

	for (int i = 0; i < of->input_count; i++)
		if (!of->fixed[i]) {
			size_t size = size_of(&of->inputs[i]);

			self->stored[i] = (pool){backend_allocate_spare(size), size};
			backend_copy(self->stored[i].data, content_place(of, i), size);
		}
	for (int i = 0; i < of->output_count; i++)
		scratch.outputs[i] = backend_allocate_spare(size_of(&of->outputs[i]));
	for (int round = 0; round < ROUNDS_MAX && !take_round(self, &scratch, round, sample_ns); round++)
		continue;
}

static inline void series_close(series *self)
{
	const char *comma = "";

	backend_finish("keeping the outputs");
	fputs("], \"kept\": [", self->report);
	for (int slot = KEPT_CALLS; slot-- > 0;) {
		const kept_call *call = &self->kept[slot];

		if (call->content == 0 || (slot != FASTEST && call->content == self->kept[FASTEST].content))
			continue;
		save_outputs(self->of, call->content, call->outputs);
		fprintf(self->report, "%s{\"content\": %" PRId64 "}", comma, call->content);
		comma = ", ";
	}
	fputs("]}\n", self->report);
	close_file(self->report, "the series");
}

#endif
